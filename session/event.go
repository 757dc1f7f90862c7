package session

import "time"

// EventKind names what an [Event] reports.
type EventKind string

// The kinds of event.
const (
	EventRequest  EventKind = "request"  // a request finished or failed
	EventWrite    EventKind = "write"    // a state-changing request was let out
	EventRefused  EventKind = "refused"  // policy or the operator kept a request in
	EventConsole  EventKind = "console"  // Text starts with its level: "error: …"
	EventDownload EventKind = "download" // see Event.Download
	EventOperator EventKind = "operator" // a verdict, an instruction, a pause or a stop
	EventNotice   EventKind = "notice"   // a guard, a limit or a model that could not be reached
	EventNote     EventKind = "note"     // a reader's note on a step
)

// Event is one line of a run's append-only log.
type Event struct {
	Kind EventKind `json:"kind"`
	// Step is the last step that had started, and Branch the live branch. The
	// session sets both, and At.
	Step   StepID    `json:"step"`
	Branch BranchID  `json:"branch"`
	At     time.Time `json:"at"`
	Text   string    `json:"text,omitempty"`

	Method   string        `json:"method,omitempty"`
	URL      string        `json:"url,omitempty"`
	Status   int           `json:"status,omitempty"`
	MIME     string        `json:"mime,omitempty"`
	Duration time.Duration `json:"duration_ns,omitempty"`
	Download *Download     `json:"download,omitempty"`
}

// Download is the state of a file that the page is saving.
type Download struct {
	ID    string `json:"id"`
	State string `json:"state"` // started, completed or failed
	Name  string `json:"name"`  // within the run's download folder
	Size  int64  `json:"size,omitempty"`
}
