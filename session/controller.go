package session

import (
	"context"
	"time"
)

// Controller is a run as a front end sees it, whether it is live in this
// process, live in another or on disk. It is safe for concurrent use.
//
// Controller will never gain a method: what is new is a [Verb], or a field of [Snapshot].
type Controller interface {
	Reader
	// Snapshot returns the present state, and a channel that closes at the next
	// change. It does no I/O.
	Snapshot() (Snapshot, <-chan struct{})
	// Send returns nil once the command is carried out and recorded. An error
	// says why not, in words for the operator.
	Send(ctx context.Context, command Command) error
	// Stop is the emergency stop. When it returns, no input event and no request leaves.
	Stop() error
}

// State says what a live run is doing.
type State string

// The states of a live run.
const (
	StateObserving State = "observing"
	StateThinking  State = "thinking"
	StateWaiting   State = "waiting"
	StateActing    State = "acting"
	StatePaused    State = "paused"
	StateStopped   State = "stopped"
	StateRewinding State = "rewinding"
	StateDone      State = "done"
	StateFailed    State = "failed"
)

// Approval says which steps wait for the operator.
type Approval string

// The approval modes.
const (
	ApproveAll   Approval = "all"
	ApproveRisky Approval = "risky"
	// ApproveWrites asks only about what leaves the browser: held writes, new sites, uploads and JavaScript.
	ApproveWrites Approval = "writes"
	ApproveNone   Approval = "none"
)

// Snapshot is a run at one moment. Treat all of it as read-only.
type Snapshot struct {
	Recording `json:"recording"`

	// Live is set while commands can steer the run. The fields below it are
	// zero in a replay.
	Live  bool  `json:"live"`
	State State `json:"state,omitempty"`
	// Since is when the run entered State.
	Since time.Time `json:"since,omitzero"`
	// Notice explains the state: why the run paused, or a model's back-off.
	Notice string `json:"notice,omitempty"`
	// Frame is the newest frame of the live page.
	Frame FrameID `json:"frame,omitempty"`
	// Queue is what waits for the operator: the step's own items first.
	Queue []Pending `json:"queue,omitempty"`
	// Rules are the operator's standing answers, oldest first.
	Rules []Rule `json:"rules,omitempty"`

	Approval    Approval     `json:"approval,omitempty"` // the mode in force now
	Pausing     bool         `json:"pausing,omitempty"`  // a pause waits for the step boundary
	Breakpoints []Breakpoint `json:"breakpoints,omitempty"`
	Checklist   string       `json:"checklist,omitempty"`
	Limits      Limits       `json:"limits,omitzero"`
	// Elapsed is the running time up to ElapsedAt, without waits for the
	// operator. ElapsedAt is zero while that clock stands still.
	Elapsed   time.Duration `json:"elapsed_ns,omitempty"`
	ElapsedAt time.Time     `json:"elapsed_at,omitzero"`
	// Rewind is the rewind under way, or the last one until the run goes on.
	Rewind *RewindProgress `json:"rewind,omitempty"`
}

// RewindProgress follows one rewind.
type RewindProgress struct {
	Step  StepID `json:"step"`
	Done  int    `json:"done"`
	Total int    `json:"total"`
	// Comparison is set at the end. Adopted is false if the old page was kept.
	Comparison Comparison `json:"comparison,omitzero"`
	Adopted    bool       `json:"adopted,omitempty"`
	// StaleCookies names the cookies of the adopted page that a server has since replaced.
	StaleCookies []string `json:"stale_cookies,omitempty"`
}

// PendingKind names what waits.
type PendingKind string

// The things that can wait for the operator.
const (
	PendingStep    PendingKind = "step"
	PendingRequest PendingKind = "request"
	PendingSite    PendingKind = "site"
	// PendingQuestion is the agent's own question, of an [Ask] step. It takes [Answer] or [Veto].
	PendingQuestion PendingKind = "question"
)

// Pending is one question to the operator. Its ID is answered once.
type Pending struct {
	ID      string      `json:"id"`
	Kind    PendingKind `json:"kind"`
	Step    StepID      `json:"step"`
	Summary string      `json:"summary"`
	// Detail is a request's whole decoded body, a site's full URL, or the lines that a step's typing changes.
	Detail string `json:"detail,omitempty"`
	// Write is set for a request.
	Write *HeldWrite `json:"write,omitempty"`
	// Background is set if no step is waiting for it.
	Background bool `json:"background,omitempty"`
	// YesOrNo is set for a question that asks for consent. [Approve] then means yes.
	YesOrNo bool `json:"yes_or_no,omitempty"`
	// Since is when it began to wait.
	Since time.Time `json:"since,omitzero"`
}

// Verb names a [Command].
type Verb string

// The verbs, each with the fields of [Command] that it reads.
const (
	Approve    Verb = "approve"  // ID; Always makes a Rule, for a site or a write
	Veto       Verb = "veto"     // ID, Text; Always makes a Rule, for a site or a write
	Edit       Verb = "edit"     // ID; Action runs in a step's place, Body is sent in a held body's
	AskAgain   Verb = "again"    // ID, Text, Model: withdraws the step and asks the agent anew
	Say        Verb = "say"      // Text: an instruction, or the next task of a run that has its outcome
	Answer     Verb = "answer"   // ID, Text, Secret: answers the agent's question
	Pause      Verb = "pause"    // at the next step boundary
	Resume     Verb = "resume"   // leaves a pause or a stop; after a stop every step waits
	Continue   Verb = "continue" // approves ID if given, and runs until something risky; or resumes
	Rewind     Verb = "rewind"   // Step, Text (a hint), Model, Cautious; leaves the run paused
	TakeOver   Verb = "do"       // Action: the operator's own step; leaves the run paused
	SetBreak   Verb = "break"    // Breakpoint
	ClearBreak Verb = "unbreak"  // Breakpoint
	Note       Verb = "note"     // Step, Text; works in a replay too
	Forget     Verb = "forget"   // ID: revokes that Rule
	// NewestCookies, after a rewind and before the run goes on, renews RewindProgress.StaleCookies.
	NewestCookies Verb = "newest-cookies"
	Quit          Verb = "quit"
)

// Command is an operator's order to a run.
type Command struct {
	Verb       Verb       `json:"verb"`
	ID         string     `json:"id,omitempty"`
	Step       StepID     `json:"step,omitempty"`
	Text       string     `json:"text,omitempty"`
	Action     *Action    `json:"action,omitempty"`
	Always     bool       `json:"always,omitempty"`
	Model      string     `json:"model,omitempty"` // switch to this model
	Breakpoint Breakpoint `json:"breakpoint,omitempty"`
	// Secret makes an answer a secret, of which the agent gets only a placeholder.
	Secret bool `json:"secret,omitempty"`
	// Body is an edited [HeldWrite.Body].
	Body *string `json:"body,omitempty"`
	// Cautious keeps the old page, and makes Send fail, if the rebuilt one diverges.
	Cautious bool `json:"cautious,omitempty"`
	// Seen, in an approval, is where the operator saw the target of a [Preview]. The
	// step runs only if the target is still there, and by default where it was proposed.
	Seen Box `json:"seen,omitzero"`
}

// Breakpoint makes a step wait. It is written action:KIND, url:PATTERN (a
// substring, with * for anything), text:TEXT (when it appears), step:N or error
// (after a step that did not succeed). Read one with [ParseBreakpoint].
type Breakpoint string
