package session

import (
	"strings"
	"time"
)

// EventKind names what an [Event] reports.
type EventKind string

// The kinds of event.
const (
	EventRequest  EventKind = "request"  // a request finished or failed
	EventWrite    EventKind = "write"    // a state-changing request was let out
	EventRefused  EventKind = "refused"  // policy or the operator kept a request in
	EventConsole  EventKind = "console"  // see Event.Level; Text starts with the level too: "error: …"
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
	// Level is how serious a console event is; it is empty for plain output.
	Level Level `json:"level,omitempty"`
}

// Level says how serious a console event is.
type Level string

// The levels, the least serious first.
const (
	LevelWarning  Level = "warning"
	LevelError    Level = "error"
	LevelUncaught Level = "uncaught" // an exception that the page did not catch
)

// WithLevel returns the event with its Level, if that was left out, read from
// its Text. It is for events of screens and files that are older than Level.
func (e Event) WithLevel() Event {
	switch {
	case e.Kind != EventConsole || e.Level != "":
	case strings.HasPrefix(e.Text, "error: Uncaught "):
		e.Level = LevelUncaught
	case strings.HasPrefix(e.Text, "error"):
		e.Level = LevelError
	case strings.HasPrefix(e.Text, "warn"):
		e.Level = LevelWarning
	}
	return e
}

// IsProblem reports whether the event is an HTTP error, a request that could not
// be made, or an uncaught exception. A request that was cancelled or kept in is none.
func (e Event) IsProblem() bool {
	failed := strings.HasPrefix(e.Text, "net::") && e.Text != "net::ERR_ABORTED" && !strings.HasPrefix(e.Text, "net::ERR_BLOCKED_BY_CLIENT")
	return e.Level == LevelUncaught || e.Kind == EventRequest && (e.Status >= 400 || failed)
}

// Download is the state of a file that the page is saving.
type Download struct {
	ID    string `json:"id"`
	State string `json:"state"` // started, completed or failed
	Name  string `json:"name"`  // within the run's download folder
	Size  int64  `json:"size,omitempty"`
}
