package session

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// makeAllowances finds a diverged page close if the way that it was recorded accounts
// for the difference. first is the first look that was taken at the final page.
func (v *rebuildCheck) makeAllowances(ctx context.Context, first *Frame) error {
	if v.final.fidelity == FidelityDiverged && len(v.moving) > 0 {
		changing, err := v.wasChanging(ctx, first)
		if err != nil {
			return err
		}
		if changing {
			v.allowForChangingText()
		}
	}
	if v.final.fidelity == FidelityDiverged {
		v.allowForPointer()
	}
	if v.final.fidelity == FidelityDiverged {
		return v.allowForLoading(ctx)
	}
	return nil
}

// wasChanging reports whether the page was still changing when its frame was recorded.
// Its moving parts do not prove that: in a quick replay, one that has long stopped seems to move.
func (v *rebuildCheck) wasChanging(ctx context.Context, first *Frame) (bool, error) {
	const busy = 3 // tape entries in the next second; one only says that the frame was read
	count := 0
	for _, ref := range v.plan.path {
		if since := ref.At.Sub(v.reference.At); 0 < since && since <= time.Second {
			count++
		}
	}
	// The looks span the time that the recorded frame took to read.
	if count >= busy || v.movingTextDiffers(first, v.frame) {
		return true, nil
	}
	// The path ends at once if the next step began at once. That step's frame shows what came after.
	if v.plan.target.After == 0 {
		return false, nil
	}
	next, err := v.rebuilder.textOf(ctx, v.plan.target.After)
	return err == nil && v.movingTextDiffers(v.reference, next), err
}

func (v *rebuildCheck) isMoving(text TextBox) bool {
	return slices.ContainsFunc(v.moving, func(box Box) bool { return text.Box.Rect().In(box.Rect()) })
}

// movingTextDiffers reports whether two frames of one page show different text in its moving parts.
func (v *rebuildCheck) movingTextDiffers(a, b *Frame) bool {
	movingText := func(frame *Frame) string {
		text := slices.DeleteFunc(slices.Clone(frame.Text), func(text TextBox) bool { return !v.isMoving(text) })
		return (&Frame{Text: text}).VisibleText()
	}
	return a.URL == b.URL && movingText(a) != movingText(b)
}

// allowForChangingText finds a page close if it differs only where it keeps changing, such as in a live counter.
func (v *rebuildCheck) allowForChangingText() {
	stillParts := func(frame *Frame) *Frame {
		frame = new(*frame)
		frame.Tree, frame.Elements, frame.Text = "", nil, slices.DeleteFunc(slices.Clone(frame.Text), v.isMoving)
		return frame
	}
	found := compareFrames(stillParts(v.mask().Frame(v.reference)), stillParts(v.frame), v.moving)
	if v.reference.VisibleText() != v.frame.VisibleText() && found.fidelity != FidelityDiverged {
		found.addUnexplained(FidelityClose, "a part that keeps changing was recorded at another moment: "+v.final.differences[0])
		slices.Reverse(found.differences)
		v.final = found
	}
}

// allowForPointer finds a page close if it differs only in the look of an element that a
// person was about to click. Their pointer was over it, and a rebuilt page has none.
func (v *rebuildCheck) allowForPointer() {
	target := v.plan.target
	if !target.Manual || target.Target == nil {
		return
	}
	found := compareFrames(v.mask().Frame(v.reference), v.frame, append(slices.Clone(v.moving), target.Target.Box))
	if found.fidelity == FidelityClose && found.pixels {
		// The pixels are compared last.
		found.differences[len(found.differences)-1] = "the pixels differ in " + target.Target.String() + ", which was under the operator's pointer"
		v.final = found
	}
}

// allowForLoading finds a page close if it was recorded in mid-load, and is as the step that waited for it found it.
func (v *rebuildCheck) allowForLoading(ctx context.Context) error {
	target := v.plan.target
	if !target.Action.Kind.Passive() || target.Started.IsZero() || target.After == 0 {
		return nil
	}
	next, err := v.rebuilder.config.Recorder.Frame(ctx, target.After)
	if found, can := v.compareWith(next); can && found.fidelity != FidelityDiverged {
		found.add(FidelityClose, fmt.Sprintf("the page was still loading when it was recorded, and is now as step %d found it", target.ID))
		v.final, v.reference = found, next
	}
	return err
}
