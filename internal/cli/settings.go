package cli

import (
	"reflect"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/tabstep/tabstep/internal/agent"
	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/internal/launch"
	"github.com/tabstep/tabstep/session"
)

// settings are the flags of run and its relatives. One with a TOML name can
// also be set in config.toml and as TABSTEP_NAME. Copy them to vary a run.
type settings struct {
	agentSettings
	modelSettings
	approvalSettings
	policySettings
	browserSettings
	guardSettings
	budgetSettings
	checkSettings
	displaySettings

	// flags holds every flag, also those that the command does not offer.
	flags *pflag.FlagSet
}

// agentSettings say who acts, and where it starts.
type agentSettings struct {
	URL    string `toml:"-"`
	Script string `toml:"-"`
	Model  string `toml:"model"`
}

// modelSettings say how a model is called.
type modelSettings struct {
	BaseURL         string                 `toml:"base_url"`
	SystemPrompt    string                 `toml:"system_prompt"`
	Verify          bool                   `toml:"verify"`
	MaxOutputTokens count                  `toml:"max_output_tokens"`
	ReasoningEffort choice                 `toml:"reasoning_effort"`
	ModelTimeout    duration               `toml:"model_timeout"`
	Observe         choice                 `toml:"observe"`
	Coords          choice                 `toml:"coords"`
	Toolset         choice                 `toml:"toolset"`
	EnableMember    []string               `toml:"enable_member"`
	DisableMember   []string               `toml:"disable_member"`
	NoBrowserState  bool                   `toml:"no_browser_state"`
	AllowKeyboard   bool                   `toml:"allow_keyboard"`
	Prices          map[string]agent.Price `toml:"prices"`

	// baseURLModel is the model that was set beside BaseURL, in config.toml or the environment.
	baseURLModel string
	// inheritedPrompt is the text of a forked run's system prompt, in place of SystemPrompt's.
	inheritedPrompt string
}

// approvalSettings say what waits for the operator.
type approvalSettings struct {
	Approve      choice   `toml:"approve"`
	HoldWrites   toggle   `toml:"hold_writes"`
	HoldMessages bool     `toml:"hold_messages"`
	Break        []string `toml:"break"`
	RiskyWords   []string `toml:"risky_words"`
	Notify       string   `toml:"notify"`
	SlowMo       duration `toml:"slow_mo"`
}

// policySettings say what a run may reach and use.
type policySettings struct {
	// Allow is nil when there is no list; an empty list refuses everything.
	Allow      []string `toml:"allow"`
	Deny       []string `toml:"deny"`
	Site       []string `toml:"site"`
	Secret     []string `toml:"secret"`
	UploadDir  string   `toml:"upload_dir"`
	JavaScript bool     `toml:"javascript"`
}

// browserSettings choose the browser and what it tells pages.
type browserSettings struct {
	Backend      choice   `toml:"backend"`
	Browser      string   `toml:"browser"`
	Headful      bool     `toml:"headful"`
	CDP          string   `toml:"cdp"`
	StorageState string   `toml:"storage_state"`
	SaveStorage  string   `toml:"-"`
	Viewport     viewport `toml:"viewport"`
	Device       string   `toml:"device"`
	UserAgent    string   `toml:"user_agent"`
	Locale       string   `toml:"locale"`
	Timezone     string   `toml:"timezone"`
	Grant        []string `toml:"grant"`
	Geolocation  string   `toml:"geolocation"`
	CACert       string   `toml:"ca_cert"`
	NoSandbox    bool     `toml:"no_sandbox"`
	PageTimeout  duration `toml:"page_timeout"`
	NoTape       bool     `toml:"no_tape"`
	MaxTapeMB    count    `toml:"max_tape_mb"`

	// forked, if not nil, stands in for the flags from Device to CACert.
	forked *session.BrowserSettings
}

// guardSettings say when a run pauses by itself.
type guardSettings struct {
	MaxSteps     count    `toml:"max_steps"`
	MaxTime      duration `toml:"max_time"`
	GuardRepeats count    `toml:"guard_repeats"`
	GuardStalls  count    `toml:"guard_stalls"`
	GuardCycles  count    `toml:"guard_cycles"`
	GuardPixels  share    `toml:"guard_pixels"`
}

// budgetSettings limit what models may cost.
type budgetSettings struct {
	MaxTokens    count  `toml:"max_tokens"`
	MaxCost      amount `toml:"max_cost"`
	MaxDayTokens count  `toml:"max_day_tokens"`
	MaxDayCost   amount `toml:"max_day_cost"`
}

// checkSettings say what the page must show at the end.
type checkSettings struct {
	ExpectText []string `toml:"-"`
	ExpectURL  []string `toml:"-"`
	ExpectJS   []string `toml:"-"`
}

// displaySettings say how a run is shown.
type displaySettings struct {
	Graphics  choice   `toml:"graphics"`
	NoTUI     bool     `toml:"no_tui"`
	JSON      bool     `toml:"-"`
	KeepAlive duration `toml:"keep_alive"`
}

// newSettings returns run's defaults. A command changes its own before it calls bind.
func newSettings() *settings {
	return &settings{
		modelSettings: modelSettings{
			ReasoningEffort: oneOf("", llm.Efforts()...),
			ModelTimeout:    duration(llm.DefaultTimeout),
			Observe:         oneOf("", "marks", "tree", "both", "pixels"),
			Coords:          oneOf("", "pixels", "normalized"),
			Toolset:         oneOf("", "browser", "computer", "native"),
		},
		approvalSettings: approvalSettings{Approve: oneOf("all", "all", "risky", "writes", "none")},
		browserSettings: browserSettings{
			Backend:     oneOf(launch.BackendCDP, launch.Backends()...),
			PageTimeout: duration(15 * time.Second),
			MaxTapeMB:   512,
		},
		guardSettings: guardSettings{MaxSteps: 50, GuardRepeats: 3, GuardStalls: 5, GuardCycles: 2, GuardPixels: 0.0001},
		displaySettings: displaySettings{
			Graphics:  oneOf("auto", "auto", "sixel", "kitty", "iterm2", "blocks", "none"),
			KeepAlive: duration(30 * time.Minute),
		},
	}
}

// given reports whether a flag was on the command line.
func (s *settings) given(flag string) bool { return s.flags.Changed(flag) }

// settingFields returns the fields of all the groups that a user can set, in order.
func settingFields() []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(reflect.TypeFor[settings]()), func(field reflect.StructField) bool { return !field.IsExported() })
}
