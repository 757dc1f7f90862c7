package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sort"
	"time"
)

// rebuiltPage is a finished rebuild that has not been adopted.
type rebuiltPage struct {
	Rebuild
	rebuildCheck
	handover Handover
}

// rebuilder redoes a path on a second page, and compares that with its recording.
type rebuilder struct {
	*services
	page     *livePage
	preparer *preparer
}

// rebuild returns the page as it was just before the destination's step.
func (r *rebuilder) rebuild(work context.Context, to destination) (*rebuiltPage, error) {
	// The tape that is still in the log may be needed.
	if err := r.journal.flush(); err != nil {
		return nil, err
	}
	var page *rebuiltPage
	plan, err := r.plan(work, to.recording, to.step)
	if err == nil {
		page, err = r.carryOut(work, plan)
	}
	switch {
	case err == nil:
		return page, nil
	case work.Err() != nil:
		return nil, r.life.orInterrupted(work, err)
	}
	return nil, declined{fmt.Errorf("the rewind failed, and the page is as it was: %w", err)}
}

// errShortcutFailed means that a page which was rebuilt with shortcuts is not the recorded one.
var errShortcutFailed = errors.New("the quick rebuild differs from the recording")

// carryOut tries the screen's shortcuts first, and does every step again if they fail.
func (r *rebuilder) carryOut(ctx context.Context, plan *rebuildPlan) (*rebuiltPage, error) {
	if quick, is := r.config.Screen.(QuickRestorer); is && plan.afterStep == nil && plan.latest != nil {
		page, err := r.replay(ctx, plan, quick)
		if !errors.Is(err, errShortcutFailed) || ctx.Err() != nil {
			return page, err
		}
	}
	return r.replay(ctx, plan, nil)
}

// replay takes shortcuts if quick is not nil.
func (r *rebuilder) replay(ctx context.Context, plan *rebuildPlan, quick QuickRestorer) (*rebuiltPage, error) {
	rebuild, steps, err := r.open(ctx, plan, quick)
	if err != nil {
		return nil, err
	}
	page := &rebuiltPage{Rebuild: rebuild, rebuildCheck: rebuildCheck{rebuilder: r, plan: plan, rebuild: rebuild}}
	page.staged, _ = rebuild.(StagedRebuild)
	err = r.redoSteps(ctx, page, steps)
	if err == nil {
		page.handover, err = page.judge(ctx)
	}
	if err = cmp.Or(err, ctx.Err()); err != nil {
		page.Discard()
		return nil, err
	}
	return page, nil
}

// open loads the first page, and returns the steps that remain to be done.
func (r *rebuilder) open(ctx context.Context, plan *rebuildPlan, quick QuickRestorer) (rebuild Rebuild, steps []*Step, err error) {
	opening := Opening{URL: r.secrets.expand(plan.recording.URL), Span: Span{plan.recording.Started, plan.opening.At}, Undone: plan.undone}
	if quick == nil {
		if opening.Tape, err = plan.wholePath(); err == nil {
			rebuild, err = r.config.Screen.(Restorer).Restore(ctx, opening)
		}
		return rebuild, plan.steps, err
	}
	from, err := quick.LastCheckpoint(plan.path, plan.latest.At)
	if err != nil {
		return nil, nil, err
	}
	done := sort.Search(len(plan.steps), func(i int) bool { return plan.steps[i].Started.After(from) })
	if done == 0 {
		rebuild, err = quick.RestoreQuickly(ctx, opening, plan.path, time.Time{})
		return rebuild, plan.steps, err
	}
	// The checkpoint's page is played up to the next frame, or else to the next step.
	steps, opening.Span = plan.steps[done:], Span{from, plan.latest.At}
	if len(steps) > 0 {
		opening.Span.Observed = steps[0].Started
	}
	if frame, err := r.textOf(ctx, plan.steps[done-1].After); err == nil && frame.At.After(from) {
		opening.Span.Observed = frame.At
	}
	if rebuild, err = quick.RestoreQuickly(ctx, opening, plan.path, from); err != nil && !errors.Is(err, ErrRebuildCrashed) {
		err = errors.Join(errShortcutFailed, err)
	}
	return rebuild, steps, err
}

func (r *rebuilder) redoSteps(ctx context.Context, page *rebuiltPage, steps []*Step) error {
	plan := page.plan
	progress := func(left int) {
		r.state.update(func(st *liveState) {
			st.rewind = &RewindProgress{Step: st.rewind.Step, Done: len(plan.steps) - left, Total: len(plan.steps)}
		})
	}
	opening := plan.opening
	if len(steps) < len(plan.steps) {
		opening = nil // this is a checkpoint's page
	}
	if err := page.passed(ctx, nil, opening, len(steps)); err != nil {
		return err
	}
	for i, step := range steps {
		progress(len(steps) - i)
		recorded, err := r.redo(ctx, page, step)
		if err == nil {
			err = page.passed(ctx, step, recorded, len(steps)-1-i)
		}
		if err != nil {
			return err
		}
	}
	progress(0)
	return nil
}

// redo does a step again, and returns the frame that was recorded after it, if any.
func (r *rebuilder) redo(ctx context.Context, page *rebuiltPage, step *Step) (recorded *Frame, err error) {
	span := Span{step.Started, cmp.Or(step.Ended, step.Started)}
	if step.After != 0 {
		if recorded, err = r.textOf(ctx, step.After); err != nil {
			return nil, err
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
	switch {
	case err != nil && (!missed || ctx.Err() != nil):
		return nil, err
	case missed && step.Status.Succeeded():
		return recorded, page.missed(ctx, step, miss)
	}
	return recorded, nil
}

func (t *Target) forRedo(secrets *vault) *Target {
	if t = t.rewritten(secrets.expand); t != nil {
		t.Handle = ""
	}
	return t
}
