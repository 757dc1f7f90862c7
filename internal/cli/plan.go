package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tabstep/tabstep/internal/fakescreen"
	"github.com/tabstep/tabstep/internal/launch"
	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

// plan is a run that has not started, with how it is shown. A command may adjust it before start.
type plan struct {
	launch.Plan
	settings *settings
	// hint, if not nil, gives the UI's hint line.
	hint func(session.Snapshot) string
	// forkNotes tell the user what a fork inherits.
	forkNotes []string
}

// planner turns settings into agents and plans.
type planner struct {
	getenv func(name string) string
}

const defaultWidth, defaultHeight = 1280, 720

// plan turns settings into a run of the chosen agent.
func (pl planner) plan(s *settings, chosen launch.Agent, task string) (*plan, error) {
	browser, deviceSize, badBrowser := s.chosenBrowser(chosen.Device)
	size := cmp.Or(s.Viewport, deviceSize, viewport{chosen.Width, chosen.Height}, viewport{defaultWidth, defaultHeight})
	if s.Backend.word == launch.BackendFake {
		size = viewport{fakescreen.Width, fakescreen.Height}
	}
	secrets, badSecret := pl.secrets(s.Secret)
	breakpoints, badBreakpoint := parseBreakpoints(s.Break)
	if err := cmp.Or(badBrowser, badSecret, badBreakpoint, s.refuseUnaskedBreaks(), s.refuseUnheldWrites(), s.refuseEmptyChecks()); err != nil {
		return nil, badUsage(err)
	}
	if err := s.findBrowser(); err != nil {
		return nil, err
	}
	var hint func(session.Snapshot) string
	if chosen.Name == launch.DemoAgent {
		hint = demoHint
	}
	approval := session.Approval(s.Approve.word)
	var modelServer string
	if s.given("base-url") {
		modelServer = s.baseURLFor(chosen.Name)
	}
	return &plan{settings: s, hint: hint, Plan: launch.Plan{
		ModelServer: modelServer,
		Config: session.Config{
			Agent: chosen.Agent,
			Run: session.Run{
				Task: cmp.Or(task, chosen.Task), URL: cmp.Or(s.URL, chosen.URL), Agent: chosen.Name,
				Backend: s.Backend.word, Width: size.width, Height: size.height, Browser: browser,
			},
			Approval:     approval,
			HoldWrites:   s.HoldWrites.or(approval != session.ApproveNone),
			HoldMessages: s.HoldMessages,
			Policy:       session.Policy{Allow: s.allowList(), Deny: s.Deny, Sites: s.Site, UploadDir: s.UploadDir, JavaScript: s.JavaScript},
			Breakpoints:  breakpoints,
			RiskyWords:   s.RiskyWords,
			Secrets:      secrets,
			Guards:       s.guards(),
			Limits:       s.limits(),
			Checks:       s.checks(),
			SlowMo:       time.Duration(s.SlowMo),
			TapeLimit:    s.tapeLimit(),
			NewAgent:     func(model string) (session.Agent, error) { return pl.newModel(s, model) },
			Settings:     s.kept(),
			Explain:      explainSetting,
		},
		Browser: rodscreen.Options{
			Browser: s.Browser, Headful: s.Headful, NoSandbox: s.NoSandbox, CDP: s.CDP,
			StorageState: s.StorageState, Width: size.width, Height: size.height, PageTimeout: time.Duration(s.PageTimeout),
			Settings: browser,
		},
	}}, nil
}

// findBrowser reports a missing browser before a run is recorded for it.
func (s *browserSettings) findBrowser() error {
	if s.Backend.word == launch.BackendFake || s.CDP != "" {
		return nil
	}
	_, err := rodscreen.FindBrowser(s.Browser)
	if s.Browser != "" {
		return badUsage(err)
	}
	return err
}

func (s *settings) refuseUnaskedBreaks() error {
	if s.Approve.word == string(session.ApproveNone) && s.given("break") {
		return errors.New("--approve none never waits, so --break would have no effect; use --approve risky")
	}
	return nil
}

func (s *settings) refuseUnheldWrites() error {
	if s.given("hold-writes") && !s.HoldWrites.or(true) && (s.HoldMessages || s.Approve.word == string(session.ApproveWrites)) {
		return errors.New("--approve writes and --hold-messages work by holding writes; leave out --hold-writes=false")
	}
	return nil
}

// refuseEmptyChecks catches what an unset shell variable leaves: a check that cannot fail.
func (s *checkSettings) refuseEmptyChecks() error {
	for _, check := range s.checks() {
		if strings.TrimSpace(check.Want) == "" {
			return fmt.Errorf("--expect-%s is empty, so it would test nothing; give it a value, or leave it out", check.Kind)
		}
	}
	return nil
}

func (pl planner) secrets(names []string) ([]session.Secret, error) {
	var secrets []session.Secret
	for _, name := range names {
		if !isVariableName(name) {
			// The text is not repeated: it may be the secret itself.
			return nil, errors.New("--secret takes the name of an environment variable, not a value: export PASSWORD=…, then give --secret PASSWORD")
		}
		value := pl.getenv(name)
		if value == "" {
			return nil, fmt.Errorf("--secret %s: that environment variable is not set; export it first", name)
		}
		secrets = append(secrets, session.Secret{Name: name, Value: value})
	}
	return secrets, nil
}

func isVariableName(name string) bool {
	for i, c := range name {
		if letter := c == '_' || 'a' <= c|0x20 && c|0x20 <= 'z'; !letter && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	return name != ""
}

func parseBreakpoints(texts []string) ([]session.Breakpoint, error) {
	var breakpoints []session.Breakpoint
	for _, text := range texts {
		breakpoint, err := session.ParseBreakpoint(text)
		if err != nil {
			return nil, err
		}
		breakpoints = append(breakpoints, breakpoint)
	}
	return breakpoints, nil
}

// allowList reads a lone "*" as no list, which is how a flag lifts that of config.toml or a forked run.
func (s *policySettings) allowList() []string {
	if slices.Equal(s.Allow, []string{"*"}) {
		return nil
	}
	return s.Allow
}

// guards translates 0, which turns a guard off here and is a default to the session.
func (s *guardSettings) guards() session.Guards {
	return session.Guards{
		Repeats:  cmp.Or(int(s.GuardRepeats), -1),
		Stalls:   cmp.Or(int(s.GuardStalls), -1),
		Cycles:   cmp.Or(int(s.GuardCycles), -1),
		NoChange: cmp.Or(float64(s.GuardPixels), math.SmallestNonzeroFloat64),
	}
}

func (s *settings) limits() session.Limits {
	return session.Limits{
		Steps: int(s.MaxSteps), Time: time.Duration(s.MaxTime),
		Tokens: int(s.MaxTokens), Cost: float64(s.MaxCost),
		DayTokens: int(s.MaxDayTokens), DayCost: float64(s.MaxDayCost),
	}
}

func (s *browserSettings) tapeLimit() int64 {
	if s.NoTape || s.MaxTapeMB == 0 {
		return -1
	}
	return min(int64(s.MaxTapeMB), math.MaxInt64>>20) << 20
}

func (s *checkSettings) checks() []session.Check {
	var checks []session.Check
	add := func(kind session.CheckKind, wants []string) {
		for _, want := range wants {
			checks = append(checks, session.Check{Kind: kind, Want: want})
		}
	}
	add(session.CheckText, s.ExpectText)
	add(session.CheckURL, s.ExpectURL)
	add(session.CheckJS, s.ExpectJS)
	return checks
}
