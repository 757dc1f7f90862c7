package session

import "time"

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

	// Only [Recording.OnBranch] gives these two; they are never stored.
	RunLeft    RunStatus = "left"    // the run was rewound before the branch ended
	RunUnknown RunStatus = "unknown" // the branch's outcome was not recorded
)

// Run is one task, from start to end. Its Status, Summary, Agent and Checks are
// those of the branch that was last live, and its Usage is that of all branches.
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
	TapeGaps string    `json:"tape_gaps,omitempty"` // what the tape lacks, in words for people
	// TapeStatus says the same for programs.
	TapeStatus TapeStatus `json:"tape_status,omitempty"`
	// Browser is how the browser presented itself to pages; nil is the default.
	Browser *BrowserSettings `json:"browser,omitempty"`
	// Allow and Deny are those of the [Policy] that the run was last live under.
	// An Allow that is empty, but not nil, refused everything.
	Allow []string `json:"allow,omitzero"`
	Deny  []string `json:"deny,omitempty"`
}

// TapeStatus says what a run's tape lacks. It is empty if the tape is whole.
type TapeStatus string

// The ways in which a tape can fall short.
const (
	TapeNone        TapeStatus = "none"         // none was kept, or another tool recorded the run
	TapeNoMedia     TapeStatus = "no_media"     // media was left out from half the size limit on
	TapeFull        TapeStatus = "full"         // the size limit was reached
	TapeNotExported TapeStatus = "not_exported" // the run came from an archive without it
)

// Description returns the words for [Run.TapeGaps].
func (s TapeStatus) Description() string {
	return map[TapeStatus]string{
		TapeNone:        "no tape was kept",
		TapeNoMedia:     "media was left out, as the tape passed half its size limit",
		TapeFull:        "the tape reached its size limit, so later responses are missing",
		TapeNotExported: "the run was exported without its tape",
	}[s]
}

// ListedRun is one line of a list of runs.
type ListedRun struct {
	Run
	Steps    int `json:"step_count"`
	Branches int `json:"branch_count"`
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

// Fidelity says how well a rewind rebuilt the page.
type Fidelity string

// The fidelities, best first.
const (
	FidelityExact    Fidelity = "exact"    // nothing that was checked differs
	FidelityClose    Fidelity = "close"    // only clocks, hidden state or a few pixels differ, or something could not be checked
	FidelityDiverged Fidelity = "diverged" // the page is not the one that was recorded
)

// Comparison is the outcome of checking a rebuilt page against its recording.
type Comparison struct {
	Fidelity    Fidelity `json:"fidelity,omitempty"`
	Checked     []string `json:"checked,omitempty"`     // the aspects of the final page that were compared
	Differences []string `json:"differences,omitempty"` // in words, each naming its step
	// Notes do not bear on Fidelity: differences on the way, and what going live did.
	Notes []string `json:"notes,omitempty"`
	// DifferedAt is the first step that could not be done again, or else the last one
	// (0: the opening page), and Recorded and Rebuilt are its two frames.
	DifferedAt StepID  `json:"differed_at,omitempty"`
	Recorded   FrameID `json:"recorded_frame,omitempty"`
	Rebuilt    FrameID `json:"rebuilt_frame,omitempty"`
}
