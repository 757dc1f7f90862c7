package intake

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tabstep/tabstep/session"
)

func (r *Run) checkOutline() error {
	err := cmp.Or(
		within("the number of steps", len(r.Steps), 0, MaxSteps),
		within("the number of branches", len(r.Branches), 1, MaxSteps),
		within("the number of events", len(r.Events), 0, MaxEvents),
		within("the number of frames", len(r.Frames), 0, MaxFrames),
		within("the number of turns", len(r.Turns), 0, MaxFrames),
		within("the run's branch", r.Branch, 1, len(r.Branches)),
		within("the run's width", r.Width, 0, MaxImageSide),
		within("the run's height", r.Height, 0, MaxImageSide),
		oneOf("the run's status", r.Status, storedStatuses()...),
		oneOf("the run's tape_status", r.TapeStatus, "", session.TapeNone, session.TapeNoMedia, session.TapeFull, session.TapeNotExported),
		checkTimes(r.Started, r.Ended), checkUsage(r.Usage),
	)
	for _, check := range r.Checks {
		err = cmp.Or(err, checkCheckKind(check.Kind))
	}
	return cmp.Or(err, checkEach("step", r.Steps, r.checkStep), checkEach("branch", r.Branches, r.checkBranch),
		checkEach("event", r.Events, r.checkEvent))
}

func storedStatuses() []session.RunStatus {
	return []session.RunStatus{session.RunLive, session.RunDone, session.RunNeedsHuman, session.RunStopped, session.RunFailed, session.RunInterrupted}
}

func checkCheckKind(kind session.CheckKind) error {
	return oneOf("a check's kind", kind, session.CheckText, session.CheckURL, session.CheckJS)
}

func checkEach[T any](noun string, records []T, check func(number int, record T) error) error {
	for i, record := range records {
		if err := check(i+1, record); err != nil {
			return fmt.Errorf("%s %d: %w", noun, i+1, err)
		}
	}
	return nil
}

func (r *Run) checkStep(number int, step *session.Step) error {
	if step == nil {
		return errors.New("it is empty")
	}
	if step.Changed < 0 || step.Changed > 1 || math.IsNaN(step.Changed) {
		return fmt.Errorf("changed is %g, not 0 to 1", step.Changed)
	}
	err := cmp.Or(
		within("its id", step.ID, number, number),
		within("its parent", step.Parent, 0, number-1),
		within("its branch", step.Branch, 1, len(r.Branches)),
		oneOf("its status", step.Status, session.Waiting, session.Running, session.OK, session.NoEffect, session.Failed,
			session.Vetoed, session.Blocked, session.Skipped, session.Withdrawn, session.Unknown),
		oneOf("decided_by", step.DecidedBy, "", session.ByOperator, session.ByAuto, session.ByPolicy, session.ByPage, session.ByAgent, session.Observed),
		checkTimes(step.Created, step.Started, step.Ended), checkUsage(step.Usage),
	)
	if step.Target != nil {
		err = cmp.Or(err, checkBox(step.Target.Box))
	}
	return err
}

func (r *Run) checkBranch(number int, branch session.Branch) error {
	err := cmp.Or(
		within("its id", branch.ID, number, number),
		within("differed_at", branch.DifferedAt, 0, len(r.Steps)),
		oneOf("its fidelity", branch.Fidelity, "", session.FidelityExact, session.FidelityClose, session.FidelityDiverged),
		within("the branch that it continues", branch.Continues, 0, number-1),
		oneOf("its status", branch.Status, append(storedStatuses(), "")...), checkTimes(branch.Started, branch.Ended), checkUsage(branch.Usage),
	)
	for _, check := range branch.Checks {
		err = cmp.Or(err, checkCheckKind(check.Kind))
	}
	for _, expected := range branch.Expects {
		err = cmp.Or(err, checkCheckKind(expected.Kind))
	}
	if branch.Status == session.RunLive && (branch.ID != r.Branch || !branch.Ended.IsZero()) {
		err = cmp.Or(err, errors.New("it is live, but has ended or is not the run's branch"))
	}
	if number == 1 || branch.Continues != 0 {
		return cmp.Or(err, within("its fork_step", branch.ForkStep, 0, 0))
	}
	if err = cmp.Or(err, within("its fork_step", branch.ForkStep, 1, len(r.Steps))); err != nil {
		return err
	}
	if fork := r.Steps[branch.ForkStep-1]; fork != nil {
		return within("the branch of its fork_step", fork.Branch, 1, number-1)
	}
	return nil
}

func (r *Run) checkEvent(_ int, event session.Event) error {
	return cmp.Or(r.checkStamp(event.Step, event.Branch, event.At),
		oneOf("its level", event.Level, "", session.LevelWarning, session.LevelError, session.LevelUncaught),
		oneOf("its kind", event.Kind, session.EventRequest, session.EventWrite, session.EventRefused, session.EventConsole,
			session.EventDownload, session.EventOperator, session.EventNotice, session.EventNote, session.EventStdout, session.EventStderr))
}

func (r *Run) checkStamp(step session.StepID, branch session.BranchID, at time.Time) error {
	return cmp.Or(within("its step", step, 0, len(r.Steps)), within("its branch", branch, 0, len(r.Branches)), checkTimes(at))
}

// bulk is what has been loaded of a run's frames and turns.
type bulk struct {
	frames []session.FrameID
	turns  []session.TurnID
}

func (b *bulk) addFrame(frame *session.Frame) (session.Change, error) {
	err := cmp.Or(rising(&b.frames, frame.ID), checkTimes(frame.At))
	for _, element := range frame.Elements {
		err = cmp.Or(err, checkBox(element.Box))
	}
	for _, text := range frame.Text {
		err = cmp.Or(err, checkBox(text.Box))
	}
	if err != nil {
		return session.Change{}, fmt.Errorf("frame %d: %w", frame.ID, err)
	}
	return session.Change{Frames: []*session.Frame{frame}}, nil
}

func (b *bulk) addTurn(turn *session.Turn) (session.Change, error) {
	err := cmp.Or(rising(&b.turns, turn.ID), checkTimes(turn.At), checkUsage(turn.Usage), among("frame", b.frames, turn.Frame))
	for _, part := range turn.Sent {
		if _, problem := measure(part.Image); errors.Is(problem, ErrImageTooLarge) {
			err = cmp.Or(err, problem)
		}
	}
	if err != nil {
		return session.Change{}, fmt.Errorf("turn %d: %w", turn.ID, err)
	}
	return session.Change{Turns: []*session.Turn{turn}}, nil
}

func (r *Run) checkReferences(seen *bulk) error {
	return cmp.Or(
		among("opening frame", seen.frames, r.Opening),
		checkEach("step", r.Steps, func(_ int, step *session.Step) error {
			return cmp.Or(among("frame", seen.frames, step.Before, step.After), among("turn", seen.turns, step.Turn))
		}),
		checkEach("branch", r.Branches, func(_ int, branch session.Branch) error {
			return among("frame", seen.frames, branch.Opening, branch.Recorded, branch.Rebuilt)
		}))
}

// rising appends id to ids, and fails unless it is above them all.
func rising[N ~int](ids *[]N, id N) error {
	lowest := 1
	if len(*ids) > 0 {
		lowest = int((*ids)[len(*ids)-1]) + 1
	}
	*ids = append(*ids, id)
	return within("its id", id, lowest, MaxFrames)
}

func among[N ~int](noun string, sorted []N, ids ...N) error {
	for _, id := range ids {
		if _, found := slices.BinarySearch(sorted, id); !found && id != 0 {
			return fmt.Errorf("%s %d is missing", noun, id)
		}
	}
	return nil
}

func within[N ~int](what string, number N, lowest, highest int) error {
	switch {
	case int(number) >= lowest && int(number) <= highest:
		return nil
	case lowest == highest:
		return fmt.Errorf("%s is %d, not %d", what, number, lowest)
	}
	return fmt.Errorf("%s is %d, not %d to %d", what, number, lowest, highest)
}

func oneOf[S ~string](what string, word S, known ...S) error {
	if !slices.Contains(known, word) {
		return fmt.Errorf("%s is the unknown %.40q", what, word)
	}
	return nil
}

func checkTimes(times ...time.Time) error {
	for _, moment := range times {
		// The margin keeps the year in range in every time zone.
		if !moment.IsZero() && (moment.Year() < 1000 || moment.Year() > 9000) {
			return fmt.Errorf("the year %d is out of range", moment.Year())
		}
	}
	return nil
}

func checkUsage(usage session.Usage) error {
	for _, tokens := range []*int{usage.InputTokens, usage.OutputTokens} {
		if tokens != nil && (*tokens < 0 || *tokens > 1<<40) {
			return fmt.Errorf("%d tokens are out of range", *tokens)
		}
	}
	if usage.Cost != nil && (math.IsNaN(*usage.Cost) || *usage.Cost < 0 || *usage.Cost > 1<<40) {
		return fmt.Errorf("a cost of %g is out of range", *usage.Cost)
	}
	return nil
}

func checkBox(box session.Box) error {
	const furthest = 1 << 30
	return cmp.Or(within("a box's x", box.X, -furthest, furthest), within("a box's y", box.Y, -furthest, furthest),
		within("a box's width", box.Width, -furthest, furthest), within("a box's height", box.Height, -furthest, furthest))
}
