package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// Config describes a live run. Screen and Agent are required.
type Config struct {
	Screen Screen
	Agent  Agent
	// Recorder keeps the run; nil keeps it in memory.
	Recorder Recorder

	// Run gives the ID (see [NewRunID]), Task, URL, Agent, Backend, Width and
	// Height. An empty ID is filled in; a URL needs no scheme.
	Run Run
	// Past and ForkAt, in place of Run, go on from just before a stored step.
	// Policy applies as it is given: to keep the stored run's lists, copy them
	// from Past.Recording.
	Past   *Past
	ForkAt StepID
	// ForkAfter, in place of ForkAt, goes on after the last step of that branch.
	ForkAfter BranchID
	// ForkHint is an instruction for a fork's first turn. With ForkAfter it is the next task.
	ForkHint string
	// NewestCookies gives a fork the newest values of cookies that were replaced after its step.
	NewestCookies bool
	// Settings are the front end's own, kept with each branch for a fork to
	// inherit. The session masks them, and does not read them.
	Settings []string

	// Approval defaults to ApproveAll. With ApproveNone nobody is asked, and a
	// guard or limit ends the run instead of pausing it.
	Approval Approval
	// HoldWrites makes requests that change state wait for the operator, and
	// HoldMessages WebSocket messages and beacons too, from the first step on.
	// ApproveWrites and HoldMessages each imply HoldWrites.
	HoldWrites, HoldMessages bool

	Policy      Policy
	Breakpoints []Breakpoint
	// RiskyWords replaces [DefaultRiskyWords] if it is not nil.
	RiskyWords []string
	Secrets    []Secret
	Guards     Guards
	Limits     Limits
	// Checks are run after done. They are for the first task, not for follow-up tasks.
	Checks []Check
	SlowMo time.Duration

	// TapeLimit caps the tape's uncompressed bytes: 0 is 512 MiB, and a
	// negative limit keeps no tape. Media is left out from half the limit on.
	TapeLimit int64
	// Linger keeps a finished run live until Quit, so that it can be rewound or given another task.
	Linger bool

	// NoAgent makes a run that the operator drives alone. It stays paused, Agent is
	// never asked, and quitting ends it as done.
	NoAgent bool
	// ByHand makes steps of what a person does in the window of a [GestureSource].
	ByHand bool

	// Finish, if not nil, runs before the screen is closed, if the page was ever
	// seen. The screen is frozen by then.
	Finish func(ctx context.Context)
	// Prepare, if not nil, runs on the opened screen before the first frame, and
	// may return a task in place of Run.Task. It is no step: a rewind does not repeat it.
	Prepare func(ctx context.Context, screen Screen) (task string, err error)
	// NewAgent, if not nil, lets the operator switch to another model.
	NewAgent func(model string) (Agent, error)
	// SpentToday returns the usage of all runs today, this one included. The
	// daily limits need it.
	SpentToday func(ctx context.Context) (Usage, error)
	// Explain, if not nil, words a problem with a setting as the front end's
	// users know that setting. Its text goes into errors, results and notices.
	Explain func(*SettingError) string
}

const defaultTapeLimit = 512 << 20

func (c Config) withDefaults() Config {
	c.Approval = cmp.Or(c.Approval, ApproveAll)
	c.HoldWrites = c.HoldWrites || c.HoldMessages || c.Approval == ApproveWrites
	c.TapeLimit = cmp.Or(c.TapeLimit, defaultTapeLimit)
	if c.RiskyWords == nil {
		c.RiskyWords = DefaultRiskyWords()
	}
	if c.Recorder == nil {
		c.Recorder = newMemoryRecorder()
	}
	return c
}

func (c Config) validate() error {
	if c.Approval != ApproveAll && c.Approval != ApproveRisky && c.Approval != ApproveWrites && c.Approval != ApproveNone {
		return fmt.Errorf("unknown approval mode %q; use all, risky, writes or none", c.Approval)
	}
	for _, breakpoint := range c.Breakpoints {
		if _, err := ParseBreakpoint(string(breakpoint)); err != nil {
			return err
		}
	}
	if c.SpentToday == nil && (c.Limits.DayTokens > 0 || c.Limits.DayCost > 0) {
		return errors.New("a daily limit needs Config.SpentToday")
	}
	return errors.Join(validateSecrets(c.Secrets, c.Explain), validateUploadDir(c.Policy.UploadDir, c.Explain))
}

// Policy says where the browser may go and what the agent may do. Hosts are
// written as example.com (with its subdomains), an address, or either with a port.
type Policy struct {
	// Allow, if not nil, lists the only hosts that any request may go to. An
	// empty list refuses everything.
	Allow []string
	// Deny wins over everything else.
	Deny []string
	// Sites may be visited without asking; "*" is any public host.
	Sites []string
	// OwnPorts are loopback ports of this process, which no page may reach.
	OwnPorts []int
	// UploadDir enables file_upload, for files within it.
	UploadDir string
	// JavaScript enables javascript_exec.
	JavaScript bool
	// StartAtFirstSite makes the first URL that the agent opens the start site, in a run without a URL.
	StartAtFirstSite bool
}

// stamp notes in run what a fork must be able to inherit.
func (p Policy) stamp(run *Run) { run.Allow, run.Deny = p.Allow, p.Deny }

// Guards say when an agent counts as stuck. At a count the agent is told to
// try another way, and if it goes on the run pauses. Zero takes the default and
// a negative count turns that guard off.
type Guards struct {
	Repeats int // the same action with no change; default 3
	Stalls  int // any actions with no change; default 5
	Cycles  int // rounds of A-B that end on the same pages; default 2
	// NoChange is the share of pixels up to which a picture counts as
	// unchanged; default 0.0001.
	NoChange float64
}

// Limits pause a run at a step boundary; resuming grants as much again. Zero is no limit.
type Limits struct {
	Steps     int           `json:"steps,omitempty"`
	Time      time.Duration `json:"time_ns,omitempty"`
	Tokens    int           `json:"tokens,omitempty"`
	Cost      float64       `json:"cost_usd,omitempty"`
	DayTokens int           `json:"day_tokens,omitempty"`
	DayCost   float64       `json:"day_cost_usd,omitempty"`
}
