package session

import (
	"cmp"
	"context"
	"slices"
)

// lazyRecorder is a Recorder that can leave the bulk of a run unread.
type lazyRecorder interface {
	// TapeRefs returns the whole tape, oldest first.
	TapeRefs(ctx context.Context) ([]TapeRef, error)
	// FrameWithoutPicture is Frame, for a caller that needs no pixels.
	FrameWithoutPicture(ctx context.Context, id FrameID) (*Frame, error)
}

// rebuildPlan is what a rebuild takes from the record.
type rebuildPlan struct {
	recording Recording
	// target is the step that is rewound to, and steps are those before it that must be done again.
	target  *Step
	steps   []*Step
	opening *Frame
	// latest is the last frame that was recorded before the target began. It is nil
	// if a step was cut short and no frame followed.
	latest *Frame
	// path is the tape up to the target, and undone the rest.
	path, undone []TapeRef
	// afterStep, if not nil, is called for the opening page, with no step, and after
	// each step. It rules out shortcuts.
	afterStep func(step *Step, page Rebuild) error
}

func (r *rebuilder) plan(ctx context.Context, recording Recording, target StepID) (plan *rebuildPlan, err error) {
	plan = &rebuildPlan{recording: recording, target: recording.Step(target)}
	path := recording.Path(plan.target.Parent)
	plan.steps = slices.DeleteFunc(slices.Clone(path), func(step *Step) bool {
		return step.Started.IsZero() || step.Action.Kind.Passive() && step.Action.Kind != Wait
	})
	if plan.opening, err = r.textOf(ctx, recording.Opening); err != nil {
		return nil, err
	}
	if plan.latest, err = r.latestFrame(ctx, plan, path); err != nil {
		return nil, err
	}
	refs, err := r.tapeRefs()
	onPath := recording.history(target)
	for _, ref := range refs {
		if onPath(ref.Step, ref.Branch) {
			plan.path = append(plan.path, ref)
		} else {
			plan.undone = append(plan.undone, ref)
		}
	}
	return plan, err
}

func (r *rebuilder) latestFrame(ctx context.Context, plan *rebuildPlan, path []*Step) (*Frame, error) {
	target, id := plan.target, plan.recording.Opening
	if len(path) > 0 {
		id = path[len(path)-1].After
	}
	// A page that changed while a step was thought about is recorded once more, just before the step's own frame.
	if last := target.After - 1; last > target.Before && !target.Started.IsZero() {
		if frame, err := r.config.Recorder.Frame(ctx, last); err == nil && frame.At.After(target.Created) && frame.At.Before(target.Started) {
			return frame, nil
		}
	}
	if id = max(id, target.Before); id == 0 {
		return nil, nil
	}
	frame, err := r.config.Recorder.Frame(ctx, id)
	if err != nil || len(plan.steps) > 0 && frame.At.Before(plan.steps[len(plan.steps)-1].Started) && plan.steps[len(plan.steps)-1].After == 0 {
		return nil, err
	}
	return frame, nil
}

// textOf returns a recorded frame, perhaps without its picture.
func (r *rebuilder) textOf(ctx context.Context, id FrameID) (*Frame, error) {
	if lazy, is := r.config.Recorder.(lazyRecorder); is {
		return lazy.FrameWithoutPicture(ctx, id)
	}
	return r.config.Recorder.Frame(ctx, id)
}

// tapeRefs reads under the run's own context, since the screen keeps the result after a rewind.
func (r *rebuilder) tapeRefs() ([]TapeRef, error) {
	if lazy, is := r.config.Recorder.(lazyRecorder); is {
		return lazy.TapeRefs(r.life.ctx)
	}
	entries, err := r.config.Recorder.Tape(r.life.ctx, func(StepID, BranchID) bool { return true })
	refs := make([]TapeRef, len(entries))
	for i, entry := range entries {
		refs[i] = TapeRef{
			Step: entry.Step, Branch: entry.Branch, At: entry.At,
			Meta: func() ([]byte, error) { return entry.Meta, nil }, Body: func() ([]byte, error) { return entry.Body, nil },
		}
	}
	return refs, err
}

// wholePath reads the path's tape.
func (p *rebuildPlan) wholePath() ([]TapeEntry, error) {
	entries := make([]TapeEntry, len(p.path))
	for i, ref := range p.path {
		meta, metaErr := ref.Meta()
		body, bodyErr := ref.Body()
		if err := cmp.Or(metaErr, bodyErr); err != nil {
			return nil, err
		}
		entries[i] = TapeEntry{Step: ref.Step, Branch: ref.Branch, At: ref.At, Meta: meta, Body: body}
	}
	return entries, nil
}
