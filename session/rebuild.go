package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxLooks gives a rebuilt page time for work that no signal shows, such as decoding.
const maxLooks = 3

// rebuiltPage is a finished rebuild that has not been adopted.
type rebuiltPage struct {
	Rebuild
	comparison Comparison
	// frame is the page at the end, and differing the frame that comparison points at.
	frame, differing *Frame
}

// rebuilder redoes a path on a second page, and compares each step with its recording.
type rebuilder struct {
	*services
	page     *livePage
	preparer *preparer
}

// rebuild returns the page as it was at the destination.
func (r *rebuilder) rebuild(work context.Context, to destination) (*rebuiltPage, error) {
	// The tape that is still in the log may be needed.
	if err := r.journal.flush(); err != nil {
		return nil, err
	}
	page, err := r.redoPath(work, to.recording, to.step)
	if err == nil {
		return page, nil
	}
	if page != nil {
		page.Discard()
	}
	if work.Err() != nil {
		return nil, r.life.orInterrupted(work, err)
	}
	return nil, declined{fmt.Errorf("the rewind failed, and the page is as it was: %w", err)}
}

// redoPath returns the page, if one was opened, even with an error.
func (r *rebuilder) redoPath(ctx context.Context, recording Recording, target StepID) (*rebuiltPage, error) {
	steps := slices.DeleteFunc(recording.Path(recording.Step(target).Parent), func(step *Step) bool {
		return step.Started.IsZero() || step.Action.Kind.Passive() && step.Action.Kind != Wait
	})
	tape, err := r.config.Recorder.Tape(ctx, recording.history(target))
	if err != nil {
		return nil, err
	}
	opening, err := r.config.Recorder.Frame(ctx, recording.Opening)
	if err != nil {
		return nil, err
	}
	rebuild, err := r.config.Screen.(Restorer).Restore(ctx, Opening{URL: r.secrets.expand(recording.URL), Span: Span{recording.Started, opening.At}, Tape: tape})
	if err != nil {
		return nil, err
	}
	page := &rebuiltPage{Rebuild: rebuild}
	if err := r.verify(ctx, page, 0, opening, ""); err != nil {
		return page, err
	}
	for done, step := range steps {
		r.state.update(func(st *liveState) { st.rewind = &RewindProgress{Step: target, Done: done, Total: len(steps)} })
		if err := r.redo(ctx, page, step); err != nil {
			return page, err
		}
	}
	r.state.update(func(st *liveState) { st.rewind = &RewindProgress{Step: target, Done: len(steps), Total: len(steps)} })
	if page.comparison.Fidelity != FidelityExact && recording.TapeGaps != "" {
		page.comparison.Differences = append(page.comparison.Differences, recording.TapeGaps)
	}
	return page, ctx.Err()
}

func (r *rebuilder) redo(ctx context.Context, page *rebuiltPage, step *Step) error {
	var recorded *Frame
	span := Span{step.Started, cmp.Or(step.Ended, step.Started)}
	if step.After != 0 {
		var err error
		if recorded, err = r.config.Recorder.Frame(ctx, step.After); err != nil {
			return err
		}
		span.Observed = recorded.At
	}
	action, err := r.preparer.resolve(r.secrets.expandGiven(r.secrets.expandTyped(step.Action), step.Target), page.frame)
	if err != nil {
		err = Miss(err.Error())
	} else {
		err = page.Redo(ctx, Order{Step: step.ID, Action: action, Target: step.Target.forRedo(r.secrets)}, span)
	}
	miss, missed := errors.AsType[Miss](err)
	if err != nil && (!missed || ctx.Err() != nil) {
		return err
	}
	if !step.Status.Succeeded() {
		miss = ""
	}
	return r.verify(ctx, page, step.ID, recorded, miss)
}

func (t *Target) forRedo(secrets *vault) *Target {
	if t = t.rewritten(secrets.expand); t != nil {
		t.Handle = ""
	}
	return t
}

// verify compares the rebuilt page with what was recorded after a step.
func (r *rebuilder) verify(ctx context.Context, page *rebuiltPage, step StepID, recorded *Frame, miss Miss) error {
	found := finding{fidelity: FidelityClose, differences: []string{"it was interrupted, and left no frame to compare with"}}
	for range maxLooks {
		var err error
		if page.frame, err = r.page.capture(ctx, page.Observe); err != nil {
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
		if found = compareFrames(r.secrets.mask().Frame(recorded), page.frame); found.fidelity == FidelityExact {
			break
		}
	}
	mask := r.secrets.mask()
	if miss != "" {
		found.add(FidelityDiverged, "it could not be done again: "+mask.Text(string(miss)))
	}
	if misses := page.Misses(); len(misses) > 0 && found.fidelity != FidelityExact {
		found.add(FidelityClose, "not on the tape, and not sent: "+shorten(mask.Traffic(strings.Join(misses, ", "))))
	}
	if page.comparison.merge(step, found) {
		page.differing, page.comparison.Recorded = page.frame, 0
		if recorded != nil {
			page.comparison.Recorded = recorded.ID
		}
	}
	return nil
}
