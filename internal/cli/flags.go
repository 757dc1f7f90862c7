package cli

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tabstep/tabstep/internal/agent"
	"github.com/tabstep/tabstep/internal/agent/llm"
)

// flagGroup is a set of flags that commands offer together, under one heading of their help.
type flagGroup struct {
	title  string
	define func(*settings, flagSet)
}

// The names of the groups, for bind.
const (
	agentFlags    = "Agent"
	modelFlags    = "Model"
	budgetFlags   = "Budget"
	approvalFlags = "Approval"
	policyFlags   = "Policy"
	browserFlags  = "Browser"
	guardFlags    = "Guard"
	checkFlags    = "Check"
	displayFlags  = "Display"
	outputFlags   = "Output"
)

const groupAnnotation = "group"

func flagGroups() []flagGroup {
	return []flagGroup{
		{agentFlags, (*settings).defineAgent},
		{approvalFlags, (*settings).defineApproval},
		{policyFlags, (*settings).definePolicy},
		{browserFlags, (*settings).defineBrowser},
		{modelFlags, (*settings).defineModel},
		{budgetFlags, (*settings).defineBudgets},
		{guardFlags, (*settings).defineGuards},
		{checkFlags, (*settings).defineChecks},
		{displayFlags, (*settings).defineDisplay},
		{outputFlags, (*settings).defineOutput},
	}
}

// bind makes cmd offer the named groups and single flags, or all flags if none
// is named. Before cmd runs, config.toml and the environment fill in the rest.
func (c configSource) bind(cmd *cobra.Command, s *settings, names ...string) {
	s.flags = pflag.NewFlagSet("", pflag.ContinueOnError)
	for _, group := range flagGroups() {
		defined := flagSet{pflag.NewFlagSet(group.title, pflag.ContinueOnError)}
		defined.SortFlags = false
		group.define(s, defined)
		defined.VisitAll(func(flag *pflag.Flag) {
			flag.Annotations = map[string][]string{groupAnnotation: {group.title}}
			s.flags.AddFlag(flag)
			if len(names) == 0 || slices.Contains(names, group.title) || slices.Contains(names, flag.Name) {
				cmd.Flags().AddFlag(flag)
			}
		})
	}
	cmd.PreRunE = func(*cobra.Command, []string) error { return badUsage(c.fillIn(s)) }
}

type flagSet struct{ *pflag.FlagSet }

func (f flagSet) setting(value setting, name, usage string) { f.Var(flagValue{value}, name, usage) }
func (f flagSet) text(value *string, name, usage string)    { f.StringVar(value, name, *value, usage) }
func (f flagSet) on(value *bool, name, usage string)        { f.BoolVar(value, name, *value, usage) }

// output is -o, for writeOutput.
func (f flagSet) output(path *string, usage string) {
	f.StringVarP(path, "output", "o", "", usage+"; - is standard output")
}

// names is a repeatable flag that also splits at commas.
func (f flagSet) names(value *[]string, name, usage string) {
	f.StringSliceVar(value, name, nil, usage+" (repeatable)")
}

// texts is a repeatable flag whose values may hold commas.
func (f flagSet) texts(value *[]string, name, usage string) {
	f.StringArrayVar(value, name, nil, usage+" (repeatable)")
}

func (s *agentSettings) defineAgent(f flagSet) {
	f.text(&s.URL, "url", "the `URL` to start at")
	f.text(&s.Model, "model", "the model, as `PROVIDER/NAME`: "+agent.ModelForms())
	f.text(&s.Script, "script", "take actions from a `FILE` instead of a model")
}

func (s *modelSettings) defineModel(f flagSet) {
	f.text(&s.BaseURL, "base-url", "the model server's `URL`, in place of the provider's")
	f.text(&s.SystemPrompt, "system-prompt", "a `FILE` with your own rules for the model")
	f.on(&s.Verify, "verify", "have a separate model call judge the page before done is accepted")
	f.setting(&s.MaxOutputTokens, "max-output-tokens", "cap each reply at `N` tokens")
	f.setting(&s.ReasoningEffort, "reasoning-effort", "the `LEVEL` of reasoning, for models that have it: "+either(llm.Efforts()))
	f.setting(&s.ModelTimeout, "model-timeout", "wait at most a `DURATION` for one reply of the model")
	f.setting(&s.Observe, "observe", "`WHAT` a model other than Claude sees: marks, tree, both (default) or pixels")
	f.setting(&s.Coords, "coords", "the `KIND` of coordinates it writes: pixels or normalized (default: by its name)")
	f.setting(&s.Toolset, "toolset", "the `TOOLSET`: native is the model's own computer-use interface; Claude also has browser (default) and computer")
	f.names(&s.EnableMember, "enable-member", "switch on the toolset's member `NAME`")
	f.names(&s.DisableMember, "disable-member", "switch off the toolset's member `NAME`")
	f.on(&s.NoBrowserState, "no-browser-state", "leave out the browser_state block, which some relays refuse")
	f.on(&s.AllowKeyboard, "allow-keyboard", "give the computer toolset its keyboard even with --approve none")
}

func (s *budgetSettings) defineBudgets(f flagSet) {
	f.setting(&s.MaxTokens, "max-tokens", "pause after `N` tokens in this run")
	f.setting(&s.MaxCost, "max-cost", "pause after `USD` in this run; needs a price in config.toml")
	f.setting(&s.MaxDayTokens, "max-day-tokens", "pause after `N` tokens today, over all runs")
	f.setting(&s.MaxDayCost, "max-day-cost", "pause after `USD` today, over all runs")
}

func (s *approvalSettings) defineApproval(f flagSet) {
	f.setting(&s.Approve, "approve", "`WHICH` steps wait for you: all, risky, writes (only what leaves the browser) or none")
	f.setting(&s.HoldWrites, "hold-writes", "hold POST, PUT, PATCH and DELETE for you (on unless --approve none; =false turns it off)")
	f.Lookup("hold-writes").NoOptDefVal = "true"
	f.on(&s.HoldMessages, "hold-messages", "hold WebSocket messages and beacons as well as writes; heartbeats pass")
	f.texts(&s.Break, "break", "wait at a `BREAKPOINT`: action:KIND, url:PATTERN, text:TEXT, step:N or error")
	f.text(&s.Notify, "notify", "run this shell `COMMAND` when something waits, the run pauses by itself or it ends; it gets the event as JSON on stdin")
	f.setting(&s.SlowMo, "slow-mo", "pause for a `DURATION` between steps, for watching")
}

func (s *policySettings) definePolicy(f flagSet) {
	f.names(&s.Allow, "allow", "let requests go only to this `HOST` and its subdomains; * alone is no list")
	f.names(&s.Deny, "deny", "never let a request go to this `HOST` or its subdomains")
	f.names(&s.Site, "site", "a `HOST` that may be visited without asking; * is any public host")
	f.names(&s.Secret, "secret", "type the environment variable `NAME` where the agent writes {{NAME}}")
	f.text(&s.UploadDir, "upload-dir", "allow uploads, of files in this `FOLDER`")
	f.on(&s.JavaScript, "javascript", "allow the agent to run JavaScript in the page")
}

func (s *browserSettings) defineBrowser(f flagSet) {
	f.setting(&s.Backend, "backend", "the `BACKEND` that drives the page: cdp, playwright-mcp, devtools-mcp or fake")
	f.text(&s.Browser, "browser", "the `PATH` of Chrome, Chromium or Edge (default: the first one found)")
	f.on(&s.Headful, "headful", "show the browser's window")
	f.text(&s.CDP, "cdp", "use the running browser at this `URL`, and never close it")
	f.text(&s.StorageState, "storage-state", "start with the cookies and storage in this Playwright `FILE`")
	f.text(&s.SaveStorage, "save-storage", "at the end, write the cookies and storage to this `FILE`, for --storage-state")
	f.setting(&s.Viewport, "viewport", "the page's size in pixels, as `WxH` (default 1280x720)")
	f.text(&s.Device, "device", "act as the phone or tablet `NAME`, such as \"iPhone X\": its viewport, scale, touch and user agent")
	f.text(&s.UserAgent, "user-agent", "the user agent `STRING` that pages and servers see")
	f.text(&s.Locale, "locale", "the browser's language and formats, as a `TAG` such as de-CH")
	f.text(&s.Timezone, "timezone", "the browser's time `ZONE`, such as Asia/Tokyo")
	f.names(&s.Grant, "grant", "give pages a `PERMISSION`: geolocation, notifications, camera, microphone, clipboard-read or midi")
	f.text(&s.Geolocation, "geolocation", "tell pages that the browser is at `LAT,LON`")
	f.text(&s.CACert, "ca-cert", "also trust the certificate or authority in this `FILE`")
	f.on(&s.NoSandbox, "no-sandbox", "turn off Chromium's sandbox, for containers where it cannot start")
	f.setting(&s.PageTimeout, "page-timeout", "give up on a hung page after a `DURATION`, and on a server after twice that")
	f.on(&s.NoTape, "no-tape", "keep no network responses; the run then cannot be rewound")
	f.setting(&s.MaxTapeMB, "max-tape-mb", "keep at most `N` MiB of responses; media is left out first")
}

func (s *guardSettings) defineGuards(f flagSet) {
	f.setting(&s.MaxSteps, "max-steps", "pause after `N` steps; 0 is no limit")
	f.setting(&s.MaxTime, "max-time", "pause after a `DURATION`, not counting waits for you")
	f.setting(&s.GuardRepeats, "guard-repeats", "the agent is stuck after the same action `N` times with no change; 0 is off")
	f.setting(&s.GuardStalls, "guard-stalls", "the agent is stuck after `N` steps with no change; 0 is off")
	f.setting(&s.GuardCycles, "guard-cycles", "the agent is stuck after `N` rounds of A-B-A-B; 0 is off")
	f.setting(&s.GuardPixels, "guard-pixels", "the `SHARE` of pixels up to which a page counts as unchanged")
}

func (s *checkSettings) defineChecks(f flagSet) {
	f.texts(&s.ExpectText, "expect-text", "the page must show this `TEXT`")
	f.texts(&s.ExpectURL, "expect-url", "the URL must contain this `TEXT`")
	f.texts(&s.ExpectJS, "expect-js", "this JavaScript `EXPRESSION` must be truthy")
}

func (s *displaySettings) defineDisplay(f flagSet) {
	f.setting(&s.Graphics, "graphics", "`HOW` to draw the page: auto, sixel, kitty, iterm2, blocks or none")
	f.setting(&s.KeepAlive, "keep-alive", "keep a run that has lost its terminal open to attach for a `DURATION`")
}

func (s *displaySettings) defineOutput(f flagSet) {
	f.on(&s.NoTUI, "no-tui", "print plain lines; implied without a terminal")
	f.on(&s.JSON, "json", "print JSON, one value a line")
}
