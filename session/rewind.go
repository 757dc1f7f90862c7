package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxWritesTold bounds the list of past writes that the agent is given.
const maxWritesTold = 20

func (s *Session) canRewindTo(recording Recording, step StepID) error {
	_, restores := s.screen.(Restorer)
	switch {
	case recording.Step(step) == nil:
		return recording.noStep(step)
	case !restores:
		return errors.New("this run's screen cannot rewind")
	case recording.TapeGaps == noTape:
		return errors.New("this run keeps no tape, so it cannot be rewound; run it without --no-tape")
	case recording.Opening == 0:
		return errors.New("this run has no opening frame to rebuild from")
	}
	return nil
}

// openFork rebuilds a stored run. The stored run is untouched if that fails.
func (s *Session) openFork() error {
	if err := s.openScreen(""); err != nil {
		return err
	}
	if err := s.commit(Change{Secrets: s.config.Secrets}, nil); err != nil {
		return err
	}
	err := s.rewindTo(Command{Step: s.config.ForkAt, Text: s.config.ForkHint}, nil, 0)
	if err != nil && s.currentWork().Err() != nil {
		return errQuit
	} else if err != nil {
		return err
	}
	if name := s.config.Run.Agent; name != "" {
		if err := s.commit(Change{}, func(run *Run) { run.Agent = name }); err != nil {
			return err
		}
	}
	s.sites.startAt(s.frame.URL)
	if progress := locked(s, func() *RewindProgress { return s.rewind }); progress.Comparison.Fidelity == FidelityDiverged {
		return s.needHuman(progress.Comparison.summary())
	}
	return nil
}

// rewindTo rebuilds the page just before a step, beside the frozen live one, and
// swaps it in on a new branch. Until that swap the old branch is unharmed.
func (s *Session) rewindTo(command Command, agent Agent, stops int) (err error) {
	var wasStopped bool
	var work context.Context
	s.freeze(func() {
		wasStopped = s.stopped
		if err = s.leaveStopFor(stops); err == nil {
			work, s.phase, s.notice, s.rewind = s.work, StateRewinding, "", &RewindProgress{Step: command.Step}
		}
	})
	if err != nil {
		return err
	}
	rebuilt, err := s.rebuild(work, command.Step)
	if err == nil {
		err = s.adopt(work, rebuilt, command)
	}
	if err != nil {
		s.unlatch(func() {
			s.returnToStop(wasStopped)
			// The operator meant to go back, so the agent must not go on by itself.
			s.phase, s.paused = StateObserving, s.recording.Status == RunLive
			if s.rewind.Comparison.Fidelity == "" {
				s.rewind = nil
			}
		})
		return err
	}
	return s.switchAgent(agent, command.Model)
}

// adopt makes the rebuilt page the live one, on a new branch. A rewind then
// pauses; a fork, which had no live page before, goes on.
func (s *Session) adopt(work context.Context, page *rebuiltPage, command Command) error {
	forking := s.frame == nil
	var change Change
	if page.differing != nil {
		s.lastFrame++
		page.differing = new(*page.differing)
		page.differing.ID, page.comparison.Rebuilt = s.lastFrame, s.lastFrame
		change.Frames = []*Frame{page.differing}
	}
	if command.Cautious && page.comparison.Fidelity == FidelityDiverged {
		page.Discard()
		s.logEvent(Event{Kind: EventNotice, Text: page.comparison.summary()})
		if err := s.commitThen(change, nil, func() { s.finishRewind(page.comparison, false) }); err != nil {
			return err
		}
		return declined{errors.New(page.comparison.summary() + "; the old page was kept")}
	}
	// Half a swap would leave no page, so a stop does not cut it short; the screen stays frozen throughout.
	if err := page.Adopt(context.WithoutCancel(work)); err != nil {
		return fmt.Errorf("switch to the rebuilt page: %w", err)
	}

	// Adopting plays the rest of the tape: what the page did while the operator thought.
	if frame, err := s.capture(s.life, s.screen.Observe); err == nil && frame.Problem == "" {
		page.frame = frame
	}
	recording := s.record()
	page.frame.ID = s.lastFrame + 1
	branch := Branch{ID: BranchID(len(recording.Branches) + 1), ForkStep: command.Step, Opening: page.frame.ID, Comparison: page.comparison}
	change.Branches = []Branch{branch}
	s.logEvent(Event{Kind: EventOperator, Text: joinNonEmpty(": ", fmt.Sprintf("rewind to before step %d", command.Step), command.Text)})
	s.head = recording.Step(command.Step).Parent
	s.guards.reset()
	clear(s.met)
	s.sites.returnTo(page.frame.URL)
	goOn := func(run *Run) {
		revive(run)
		s.config.Policy.stamp(run)
		run.Branch = branch.ID
	}
	return s.showThen(page.frame, change, goOn, func() {
		for _, q := range slices.Clone(s.queue) {
			s.give(q, &answer{Command: Command{Verb: Veto, Text: "its page was rewound"}, done: make(chan error, 1)})
		}
		s.started, s.refusals, s.checklist = s.head, nil, ""
		s.notices = []string{rewindNotice(recording.WritesUndoneBy(command.Step), page.comparison)}
		s.instruct(command.Text)
		s.phase, s.continuing, s.notice = StateObserving, false, page.comparison.summary()
		if !forking {
			s.paused, s.phase = true, StatePaused
		}
		s.finishRewind(page.comparison, true)
	})
}

// finishRewind needs mu.
func (s *Session) finishRewind(comparison Comparison, adopted bool) {
	s.rewind = new(*s.rewind)
	s.rewind.Comparison, s.rewind.Adopted = comparison, adopted
}

func rewindNotice(writes []Event, comparison Comparison) string {
	sentences := []string{"The operator rewound the browser to this point. What followed it is undone in the browser, but the server is not rewound."}
	for _, write := range writes[:min(len(writes), maxWritesTold)] {
		sentences = append(sentences, fmt.Sprintf("%s %s has already happened.", write.Method, shorten(write.URL)))
	}
	if len(writes) > maxWritesTold {
		sentences = append(sentences, fmt.Sprintf("So have %d more writes.", len(writes)-maxWritesTold))
	}
	if comparison.Fidelity == FidelityDiverged {
		sentences = append(sentences, "The page could not be rebuilt as it was, so look at it closely.")
	}
	return strings.Join(sentences, " ")
}
