package session

import (
	"errors"
	"fmt"
	"time"
)

// outcomes decides when a run pauses by itself or ends, and records how it ended.
type outcomes struct{ *services }

// needHuman pauses the run for the operator, or ends it if there is none.
func (o *outcomes) needHuman(why string) error {
	o.journal.log.add(Event{Kind: EventNotice, Text: why})
	if !o.state.run().attended() {
		if err := o.record(RunNeedsHuman, why, nil); err != nil {
			return err
		}
		return errInterrupted
	}
	return o.pause(why)
}

func (o *outcomes) pause(why string) error {
	err := o.journal.flush()
	o.state.update(func(st *liveState) {
		st.apply(pauseRequested)
		st.notice = o.secrets.mask().Text(why)
	})
	return err
}

// record stores the run's outcome.
func (o *outcomes) record(status RunStatus, summary string, checks []Check) error {
	err := o.journal.commit(Change{}, outcome(status, summary, checks))
	o.state.apply(outcomeRecorded)
	return err
}

func outcome(status RunStatus, summary string, checks []Check) func(*Run) {
	return func(run *Run) { run.Status, run.Summary, run.Checks, run.Ended = status, summary, checks, time.Now() }
}

// revive makes a finished run live again.
func revive(run *Run) { run.Status, run.Summary, run.Checks, run.Ended = RunLive, "", nil, time.Time{} }

// conclude records why the run ended, unless it already has its outcome.
func (o *outcomes) conclude(cause, closeErr error) error {
	if closeErr != nil {
		o.journal.log.add(Event{Kind: EventNotice, Text: fmt.Sprintf("closing the screen: %v", closeErr)})
	}
	var failure error
	var edit func(*Run)
	if !errors.Is(cause, errQuit) && !errors.Is(cause, errOver) {
		failure = cause
	}
	switch {
	case o.state.recording().Status != RunLive:
	case failure != nil:
		edit = outcome(RunFailed, failure.Error(), nil)
	case o.config.NoAgent && o.state.recording().Opening != 0:
		unsent := joinUnsent(read(o.state, func(st *liveState) []string { return st.heldAtQuit }))
		edit = outcome(RunDone, joinNonEmpty("; ", "the operator ended the recording", unsent), nil)
	default:
		edit = outcome(RunStopped, errQuit.Error(), nil)
	}
	if err := o.journal.commit(Change{}, edit); failure == nil {
		failure = err
	}
	if failure != nil {
		failure = reworded{o.secrets.mask().Text(failure.Error()), failure}
	}
	o.state.update(func(st *liveState) {
		st.questions.waiting = nil
		switch {
		case failure != nil:
			st.apply(endedFailed)
			st.recording.Status, st.recording.Summary = RunFailed, failure.Error()
		case st.recording.Status == RunStopped:
			st.apply(endedStopped)
		default:
			st.apply(endedDone)
		}
		st.notice = st.recording.Summary
	})
	return failure
}

// summarize gives the checks that failed, and then the agent's answer.
func summarize(answer string, checks []Check) string {
	var parts []string
	for _, check := range checks {
		if !check.Passed {
			parts = append(parts, joinNonEmpty(": ", fmt.Sprintf("the check for %s %s failed", check.Kind, quote(check.Want)), check.Detail))
		}
	}
	if len(parts) > 0 {
		answer = prefixed("the agent said: ", answer)
	}
	return joinNonEmpty("; ", append(parts, answer)...)
}
