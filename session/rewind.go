package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	// maxWritesTold bounds the list of past writes that the agent is given.
	maxWritesTold = 20
	// maxLooks gives a rebuilt page time for work that no signal shows, such as decoding.
	maxLooks = 3
)

func (s *Session) canRewindTo(recording Recording, step StepID) error {
	_, restores := s.screen.(Restorer)
	switch {
	case recording.Step(step) == nil:
		return fmt.Errorf("this run has no step %d; `tabstep show %s` lists its steps", step, recording.ID)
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

// rebuiltPage is a finished rebuild that has not been adopted.
type rebuiltPage struct {
	Rebuild
	comparison Comparison
	// frame is the page at the end, and differing the frame that comparison points at.
	frame, differing *Frame
}

func (s *Session) rebuild(work context.Context, target StepID) (*rebuiltPage, error) {
	// The tape that is still in the log may be needed.
	if err := s.commit(Change{}, nil); err != nil {
		return nil, err
	}
	page, err := s.redoPath(work, s.record(), target)
	if err == nil {
		return page, nil
	}
	if page != nil {
		page.Discard()
	}
	if work.Err() != nil {
		return nil, s.orInterrupted(work, err)
	}
	return nil, declined{fmt.Errorf("the rewind failed, and the page is as it was: %w", err)}
}

// redoPath returns the page, if one was opened, even with an error.
func (s *Session) redoPath(ctx context.Context, recording Recording, target StepID) (*rebuiltPage, error) {
	steps := slices.DeleteFunc(recording.Path(recording.Step(target).Parent), func(step *Step) bool {
		return step.Started.IsZero() || step.Action.Kind.Passive() && step.Action.Kind != Wait
	})
	tape, err := s.recorder.Tape(ctx, recording.history(target))
	if err != nil {
		return nil, err
	}
	opening, err := s.recorder.Frame(ctx, recording.Opening)
	if err != nil {
		return nil, err
	}
	rebuild, err := s.screen.(Restorer).Restore(ctx, Opening{URL: s.secrets.expand(recording.URL), Span: Span{recording.Started, opening.At}, Tape: tape})
	if err != nil {
		return nil, err
	}
	page := &rebuiltPage{Rebuild: rebuild}
	if err := s.verify(ctx, page, 0, opening, ""); err != nil {
		return page, err
	}
	for done, step := range steps {
		s.update(func() { s.rewind = &RewindProgress{Step: target, Done: done, Total: len(steps)} })
		if err := s.redo(ctx, page, step); err != nil {
			return page, err
		}
	}
	s.update(func() { s.rewind = &RewindProgress{Step: target, Done: len(steps), Total: len(steps)} })
	if page.comparison.Fidelity != FidelityExact && recording.TapeGaps != "" {
		page.comparison.Differences = append(page.comparison.Differences, recording.TapeGaps)
	}
	return page, ctx.Err()
}

func (s *Session) redo(ctx context.Context, page *rebuiltPage, step *Step) error {
	var recorded *Frame
	span := Span{step.Started, cmp.Or(step.Ended, step.Started)}
	if step.After != 0 {
		var err error
		if recorded, err = s.recorder.Frame(ctx, step.After); err != nil {
			return err
		}
		span.Observed = recorded.At
	}
	action, err := s.resolve(s.secrets.expandGiven(s.secrets.expandTyped(step.Action), step.Target), page.frame)
	if err != nil {
		err = Miss(err.Error())
	} else {
		err = page.Redo(ctx, Order{Step: step.ID, Action: action, Target: step.Target.forRedo(s.secrets)}, span)
	}
	miss, missed := errors.AsType[Miss](err)
	if err != nil && (!missed || ctx.Err() != nil) {
		return err
	}
	if !step.Status.Succeeded() {
		miss = ""
	}
	return s.verify(ctx, page, step.ID, recorded, miss)
}

func (t *Target) forRedo(secrets *vault) *Target {
	if t = t.rewritten(secrets.expand); t != nil {
		t.Handle = ""
	}
	return t
}

// verify compares the rebuilt page with what was recorded after a step.
func (s *Session) verify(ctx context.Context, page *rebuiltPage, step StepID, recorded *Frame, miss Miss) error {
	mask := s.secrets.mask()
	found := finding{fidelity: FidelityClose, differences: []string{"it was interrupted, and left no frame to compare with"}}
	for range maxLooks {
		var err error
		if page.frame, err = s.capture(ctx, page.Observe); err != nil {
			return err
		}
		if recorded == nil {
			break
		}
		// Such a frame only stands in for the page, so there is nothing to compare.
		if recorded.Problem != "" {
			found.differences = []string{"the recorded page could not be read: " + recorded.Problem}
			break
		}
		if found = compareFrames(mask.Frame(recorded), page.frame); found.fidelity == FidelityExact {
			break
		}
	}
	if miss != "" {
		found.add(FidelityDiverged, "it could not be done again: "+mask.Text(string(miss)))
	}
	if misses := page.Misses(); len(misses) > 0 && found.fidelity != FidelityExact {
		found.add(FidelityClose, "not on the tape, and not sent: "+shorten(mask.Text(strings.Join(misses, ", "))))
	}
	if page.comparison.merge(step, found) {
		page.differing, page.comparison.Recorded = page.frame, 0
		if recorded != nil {
			page.comparison.Recorded = recorded.ID
		}
	}
	return nil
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
