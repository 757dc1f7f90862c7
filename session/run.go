package session

import (
	"time"
)

// RunStatus says how a run stands.
type RunStatus string

// The statuses of a run.
const (
	RunLive        RunStatus = "live"
	RunDone        RunStatus = "done"
	RunNeedsHuman  RunStatus = "needs_human" // a guard or limit tripped, or a check failed
	RunStopped     RunStatus = "stopped"     // the operator ended it before the task was done
	RunFailed      RunStatus = "failed"
	RunInterrupted RunStatus = "interrupted" // its process died
)

// Run is one task, from start to end.
type Run struct {
	ID       string    `json:"id"`
	Task     string    `json:"task"`
	Status   RunStatus `json:"status"`
	URL      string    `json:"url,omitempty"`
	Agent    string    `json:"agent"` // a model's name, "script", "mcp" or an import's source
	Backend  string    `json:"backend"`
	Width    int       `json:"width"`
	Height   int       `json:"height"`
	Started  time.Time `json:"started"`
	Ended    time.Time `json:"ended,omitzero"`
	Opening  FrameID   `json:"opening_frame,omitempty"` // the page before the first step
	Branch   BranchID  `json:"branch"`                  // the branch that is, or was last, live
	Summary  string    `json:"summary,omitempty"`       // the agent's answer, or why the run ended
	Checks   []Check   `json:"checks,omitempty"`
	Usage    Usage     `json:"usage,omitzero"`
	TapeGaps string    `json:"tape_gaps,omitempty"` // what the tape lacks, if anything
	// Allow and Deny are those of the [Policy] that the run was last live under.
	// An Allow that is empty, but not nil, refused everything.
	Allow []string `json:"allow,omitzero"`
	Deny  []string `json:"deny,omitempty"`
}

// ListedRun is one line of a list of runs.
type ListedRun struct {
	Run
	Steps int `json:"step_count"`
	// Imported is when the run was imported, or zero if it was recorded here.
	Imported time.Time `json:"imported,omitzero"`
}

// CheckKind names what a [Check] reads.
type CheckKind string

// The kinds of check.
const (
	CheckText CheckKind = "text" // the page's rendered text, in any frame, contains Want
	CheckURL  CheckKind = "url"  // the page's URL contains Want
	CheckJS   CheckKind = "js"   // the expression Want is truthy
)

// Check is a test of the page that does not depend on the agent's word.
type Check struct {
	Kind   CheckKind `json:"kind"`
	Want   string    `json:"want"`
	Passed bool      `json:"passed"`
	Detail string    `json:"detail,omitempty"` // what was found instead
}

// BranchID numbers a run's branches from 1.
type BranchID int

// Fidelity says how well a rewind rebuilt the page.
type Fidelity string

// The fidelities, best first.
const (
	FidelityExact    Fidelity = "exact"    // nothing that was checked differs
	FidelityClose    Fidelity = "close"    // only clocks, hidden state or a few pixels differ, or something could not be checked
	FidelityDiverged Fidelity = "diverged" // the page is not the one that was recorded
)

// Branch is a line of steps. Every branch but the first starts with a rewind.
type Branch struct {
	ID BranchID `json:"id"`
	// ForkStep is the step that the branch replaces; it starts just before it.
	ForkStep StepID `json:"fork_step"`
	// Opening is the rebuilt page.
	Opening FrameID `json:"opening_frame,omitempty"`
	Comparison
}

// Comparison is the outcome of checking a rebuilt page against its recording.
type Comparison struct {
	Fidelity    Fidelity `json:"fidelity,omitempty"`
	Checked     []string `json:"checked,omitempty"`     // the aspects compared at every step that has a frame to compare
	Differences []string `json:"differences,omitempty"` // in words, each naming its step
	// DifferedAt is the first step with the worst difference (0: the opening
	// page), and Recorded and Rebuilt are its two frames.
	DifferedAt StepID  `json:"differed_at,omitempty"`
	Recorded   FrameID `json:"recorded_frame,omitempty"`
	Rebuilt    FrameID `json:"rebuilt_frame,omitempty"`
}
