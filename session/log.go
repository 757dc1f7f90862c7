package session

import "time"

const (
	// logDelay is how long the page's log may wait for a step's commit to take it along.
	logDelay = time.Second
	// maxPageEvents bounds what one step logs of a page that floods its console.
	maxPageEvents = 2000

	noTape      = "no tape was kept"
	tapeNoMedia = "media was left out, as the tape passed half its size limit"
	tapeFull    = "the tape reached its size limit, so later responses are missing"
)

// pageLog holds what has happened since the last commit.
type pageLog struct {
	events []Event
	tape   []TapeEntry
	// pageEvents counts those of the step that has started.
	pageEvents int
	tapeBytes  int64
	tapeGaps   string
}

// logEvent stamps an event, which the next commit takes along.
func (s *Session) logEvent(event Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	event.Step, event.Branch, event.At = s.started, s.recording.Branch, time.Now()
	if event.Kind == EventRequest || event.Kind == EventConsole || event.Kind == EventRefused {
		s.log.pageEvents++
		if s.log.pageEvents > maxPageEvents {
			return
		}
		if s.log.pageEvents == maxPageEvents {
			event = Event{Kind: EventNotice, Step: event.Step, Branch: event.Branch, At: event.At,
				Text: "the page logs too much; its further requests and messages in this step are left out"}
		}
	}
	s.log.events = append(s.log.events, event)
	s.wakeLog()
}

func (s *Session) commitEvent(event Event) error {
	s.logEvent(event)
	return s.commit(Change{}, nil)
}

func (s *Session) logTape(entry TapeEntry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	size := s.log.tapeBytes + int64(len(entry.Meta)+len(entry.Body))
	switch {
	case s.config.TapeLimit < 0 || s.log.tapeGaps == tapeFull:
		return
	case entry.Media && size > s.config.TapeLimit/2:
		s.log.tapeGaps = tapeNoMedia
	case size > s.config.TapeLimit:
		s.log.tapeGaps = tapeFull
	default:
		entry.Step, entry.Branch, entry.At = s.started, s.recording.Branch, time.Now()
		s.log.tape, s.log.tapeBytes = append(s.log.tape, entry), size
	}
	s.wakeLog()
}

func (s *Session) wakeLog() {
	select {
	case s.logged <- struct{}{}:
	default:
	}
}

// commitLogUntilEnd records what the page does while the loop waits.
func (s *Session) commitLogUntilEnd() {
	for {
		select {
		case <-s.logged:
		case <-s.life.Done():
			return
		}
		select {
		case <-time.After(logDelay):
			// A failed commit ends the run by itself.
			_ = s.commit(Change{}, nil)
		case <-s.life.Done():
			return
		}
	}
}
