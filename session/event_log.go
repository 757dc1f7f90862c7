package session

import (
	"sync"
	"time"
)

// maxPageEvents bounds what one step logs of a page that floods its console.
const maxPageEvents = 2000

// eventLog stamps events and tape entries, and holds them until the next
// commit. It is safe for concurrent use.
type eventLog struct {
	tapeLimit int64
	// added is signalled when there is something to commit.
	added chan struct{}

	mu sync.Mutex
	// step is the last step that started, and branch the live branch.
	step   StepID
	branch BranchID
	events []Event
	tape   []TapeEntry
	// pageEvents counts the page's events since step started.
	pageEvents int
	tapeBytes  int64
	tapeGaps   TapeStatus
	// lastTaped is when the tape last grew.
	lastTaped time.Time
	// unasked counts the writes since step started that did not pass the gate.
	unasked int
}

func newEventLog(branch BranchID, tapeLimit int64) *eventLog {
	return &eventLog{branch: branch, tapeLimit: tapeLimit, added: make(chan struct{}, 1)}
}

// startStep stamps all that follows with step.
func (l *eventLog) startStep(step StepID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.step, l.pageEvents, l.unasked = step, 0, 0
}

// startBranch stamps all that follows with a new branch, and the last step on its path.
func (l *eventLog) startBranch(branch BranchID, step StepID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.branch, l.step, l.unasked = branch, step, 0
}

func (l *eventLog) currentStep() StepID {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.step
}

func (l *eventLog) add(event Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if event.Kind == EventRequest || event.Kind == EventConsole || event.Kind == EventRefused {
		l.pageEvents++
		if l.pageEvents > maxPageEvents {
			return
		}
		if l.pageEvents == maxPageEvents {
			event = Event{Kind: EventNotice, Text: "the page logs too much; its further requests and messages in this step are left out"}
		}
	}
	event.Step, event.Branch, event.At = l.step, l.branch, time.Now()
	l.events = append(l.events, event.WithLevel())
	l.signal()
}

func (l *eventLog) addTape(entry TapeEntry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	size := l.tapeBytes + int64(len(entry.Meta)+len(entry.Body))
	switch {
	case l.tapeLimit < 0 || l.tapeGaps == TapeFull:
		return
	case entry.Media && size > l.tapeLimit/2:
		l.tapeGaps = TapeNoMedia
	case size > l.tapeLimit:
		l.tapeGaps = TapeFull
	default:
		entry.Step, entry.Branch, entry.At = l.step, l.branch, time.Now()
		l.tape, l.tapeBytes, l.lastTaped = append(l.tape, entry), size, entry.At
	}
	l.signal()
}

func (l *eventLog) tapedSince(at time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lastTaped.After(at)
}

// countUnasked counts a message or a beacon, and returns how many this step has had.
func (l *eventLog) countUnasked() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unasked++
	return l.unasked
}

// take empties the log. gaps says what the tape lacks so far.
func (l *eventLog) take() (events []Event, tape []TapeEntry, gaps TapeStatus) {
	l.mu.Lock()
	defer l.mu.Unlock()
	events, tape = l.events, l.tape
	l.events, l.tape = nil, nil
	return events, tape, l.tapeGaps
}

func (l *eventLog) signal() {
	select {
	case l.added <- struct{}{}:
	default:
	}
}
