package session

import (
	"context"
	"fmt"
)

// Drainer is a [Screen] that knows which writes are still on their way, so that
// a run does not end in the middle of one.
type Drainer interface {
	// Drain waits, for a time that fits their size, until the writes that were let
	// out have an answer. It returns the Method and URL of those that have none.
	Drain(ctx context.Context) []Request
}

// awaitHeldWrites keeps a run from ending until the operator has answered all
// that is held now. What the page sends meanwhile does not prolong the wait.
func (s *scheduler) awaitHeldWrites() error {
	s.state.update(func(st *liveState) { st.questions.bringToForeground() })
	_, err := s.await(func(st *liveState) bool { return !st.questions.blocksLoop() && st.questions.unrecorded == 0 }, nil)
	return err
}

// unsentWrites lets the last writes leave, and says which have not, for the run's summary.
func (p *livePage) unsentWrites() string {
	var clauses []string
	if drainer, drains := p.config.Screen.(Drainer); drains {
		for _, write := range drainer.Drain(p.state.run().work) {
			url := shorten(p.secrets.mask().Traffic(write.URL))
			clauses = append(clauses, fmt.Sprintf("%s %s had no answer at the end, and may not have arrived", write.Method, url))
		}
	}
	p.state.with(func(st *liveState) {
		clauses = append(clauses, st.questions.heldWrites()...)
		for _, refused := range st.briefing.refusals {
			if refused.write {
				clauses = append(clauses, refused.sentence)
			}
		}
	})
	return joinUnsent(clauses)
}

// heldWrites returns a clause of the run's summary for each write that is held.
func (u *questionQueue) heldWrites() (clauses []string) {
	for _, q := range u.waiting {
		if q.Write != nil {
			clauses = append(clauses, fmt.Sprintf("%s %s was still held at the end, and not sent", q.Write.Method, shorten(q.Write.URL)))
		}
	}
	return clauses
}

func joinUnsent(clauses []string) string {
	if len(clauses) > maxRefusals {
		clauses = append(clauses[:maxRefusals:maxRefusals], "more writes were not sent")
	}
	return joinNonEmpty("; ", clauses...)
}
