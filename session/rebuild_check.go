package session

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	// maxLooks gives a rebuilt page time for work that no signal shows, such as decoding.
	maxLooks = 3
	// maxNotesOnTheWay bounds the differences that are told of before the final page.
	maxNotesOnTheWay = 3
	// maxStepsBehindDialog is how many steps before a final dialog are observed in full.
	maxStepsBehindDialog = 8
)

// rebuildCheck judges a rebuild by the page that is handed over, and by the steps that
// could not be done again. Differences on the way are only noted.
type rebuildCheck struct {
	rebuilder *rebuilder
	plan      *rebuildPlan
	rebuild   Rebuild
	staged    StagedRebuild // nil if the rebuild is not one

	// frame is the rebuilt page as it was last seen.
	frame *Frame
	// reference is the recorded frame that the final page is compared with, and
	// final how they differ, as seen in finalFrame.
	reference, finalFrame *Frame
	final                 finding
	moving                []Box
	// failed lists the steps that could not be done again, and failedFrame is the page after firstFailed.
	failed      []string
	firstFailed *Step
	failedFrame *Frame

	notes, misses []string
}

func (v *rebuildCheck) observe(ctx context.Context) (err error) {
	v.frame, err = v.rebuilder.page.capture(ctx, v.rebuild.Observe)
	return err
}

func (v *rebuildCheck) shortcuts() int {
	if v.staged == nil {
		return 0
	}
	return v.staged.Shortcuts()
}

func (v *rebuildCheck) mask() *Mask { return v.rebuilder.secrets.mask() }

func where(step StepID) string {
	if step == 0 {
		return "the opening page"
	}
	return fmt.Sprint("step ", step)
}

// passed takes note of the page after a step, or of the opening page for none. left
// counts the steps to come; the final page is for judge.
func (v *rebuildCheck) passed(ctx context.Context, step *Step, recorded *Frame, left int) (err error) {
	if v.reference = recorded; left > 0 {
		// The frame of a page behind a dialog shows the last picture that was taken of it.
		latest := cmp.Or(v.plan.latest, &Frame{})
		needsPicture := (latest.Dialog != nil || latest.Problem != "") && left <= maxStepsBehindDialog
		look := v.rebuild.Observe
		if v.staged != nil && !needsPicture {
			look = v.staged.Glance
		}
		if v.frame, err = v.rebuilder.page.capture(ctx, look); err != nil {
			return err
		}
		if recorded != nil && recorded.Problem == "" && v.frame.Problem == "" && len(v.notes) < maxNotesOnTheWay {
			if found := compareCheaply(v.mask().Frame(recorded), v.frame); found.fidelity == FidelityDiverged {
				v.notes = append(v.notes, fmt.Sprintf("on the way, at %s: %s", where(cmp.Or(step, &Step{}).ID), found.differences[0]))
			}
		}
	}
	if v.plan.afterStep != nil {
		return v.plan.afterStep(step, v.rebuild)
	}
	return nil
}

// missed takes note of a step that could not be done again.
func (v *rebuildCheck) missed(ctx context.Context, step *Step, miss Miss) error {
	if v.shortcuts() > 0 {
		return errShortcutFailed
	}
	v.failed = append(v.failed, fmt.Sprintf("%s: it could not be done again: %s", where(step.ID), v.mask().Text(string(miss))))
	if v.firstFailed != nil {
		return nil
	}
	err := v.observe(ctx)
	v.firstFailed, v.failedFrame = step, v.frame
	return err
}

// judge compares the final page with its recording, has the rest of the tape played, and compares it again.
func (v *rebuildCheck) judge(ctx context.Context) (handover Handover, err error) {
	if v.staged != nil {
		if v.reference = v.plan.latest; v.reference != nil {
			err = v.staged.PlayUntil(ctx, v.reference.At)
		}
	} else if v.reference != nil {
		v.reference, err = v.rebuilder.config.Recorder.Frame(ctx, v.reference.ID)
	}
	if err == nil {
		err = v.compareFinalPage(ctx)
	}
	if err != nil {
		return handover, err
	}
	if v.takeMisses(); v.staged == nil {
		return handover, nil
	}
	before := v.shortcuts()
	if handover, err = v.staged.Finish(ctx); err == nil && handover.PlayedOn {
		err = v.observe(ctx)
		if found, can := v.compareWith(v.reference); err == nil && can && found.fidelity.rank() < v.final.fidelity.rank() {
			v.final, v.finalFrame = found, v.frame // it had been behind
		} else if err == nil && v.judgeChange(v.reference, true) && v.shortcuts() > before {
			v.final.unexplained = true
		}
	}
	if err == nil && v.final.unexplained && v.shortcuts() > 0 {
		err = errShortcutFailed
	}
	return handover, err
}

// compareWith reports false if the recorded frame only stands in for a page, or is missing.
func (v *rebuildCheck) compareWith(recorded *Frame) (found finding, can bool) {
	if recorded == nil || recorded.Problem != "" || v.frame == nil {
		return found, false
	}
	return compareFrames(v.mask().Frame(recorded), v.frame, v.moving), true
}

func (v *rebuildCheck) compareFinalPage(ctx context.Context) error {
	var first *Frame
	for range maxLooks {
		if err := v.observe(ctx); err != nil {
			return err
		}
		first = cmp.Or(first, v.frame)
		found, can := v.compareWith(v.reference)
		// A frame's text and picture are read at different moments, so either may be the one to differ.
		if can && (found.pixels || found.unexplained) && len(v.moving) == 0 && v.staged != nil {
			v.moving = v.staged.MovingParts(ctx)
			found, _ = v.compareWith(v.reference)
		}
		if v.reference == nil {
			found.add(FidelityClose, "it was interrupted, and left no frame to compare with")
		} else if !can {
			found.add(FidelityClose, "the recorded page could not be read: "+v.reference.Problem)
		}
		if v.final, v.finalFrame = found, v.frame; !found.unexplained && !found.clock {
			return nil
		}
	}
	return v.makeAllowances(ctx, first)
}

// judgeChange lowers the verdict if the page now differs more from expected than
// the verdict says, and reports whether it does. played says that more of the tape has been played since expected.
func (v *rebuildCheck) judgeChange(expected *Frame, played bool) bool {
	missedMore := v.takeMisses()
	found, can := v.compareWith(expected)
	if !can || found.fidelity.rank() <= v.final.fidelity.rank() {
		return false
	}
	if played && !missedMore && v.frame.Problem == "" {
		v.final.add(FidelityClose, "the page went on by itself after its last recorded frame, which could not be checked: "+found.differences[0])
	} else {
		v.final.differences, v.final.fidelity = append(found.differences, v.final.differences...), found.fidelity
		v.final.unexplained = found.unexplained
	}
	v.finalFrame = v.frame
	return true
}

// judgeAdopted takes the first frame of the page that has been handed over.
func (v *rebuildCheck) judgeAdopted(frame *Frame) {
	expected, played := v.frame, false
	if path := v.plan.path; v.staged == nil {
		// Adopt has played the rest of the tape.
		expected, played = v.reference, v.reference != nil && len(path) > 0 && path[len(path)-1].At.After(v.reference.At)
	}
	last := v.frame
	if v.staged != nil && frame.State != nil {
		// What cannot be read now, on a busy machine, was checked a moment ago.
		expected = new(*expected)
		expected.State = maps.Clone(expected.State)
		maps.DeleteFunc(expected.State, func(aspect, _ string) bool { return frame.State[aspect] == "" })
	}
	v.frame = frame
	if v.judgeChange(expected, played); frame.Problem != "" {
		v.frame = last
	}
}

func (v *rebuildCheck) takeMisses() (found bool) {
	misses := v.rebuild.Misses()
	v.misses = append(v.misses, misses...)
	return len(misses) > 0
}

// comparison returns the verdict so far, and the rebuilt frame that shows the difference, if there is one.
func (v *rebuildCheck) comparison() (c Comparison, differing *Frame) {
	c = Comparison{Fidelity: v.final.fidelity, Checked: v.final.checked, Differences: slices.Clone(v.failed), Notes: slices.Clone(v.notes)}
	last := v.plan.target.Parent
	for _, difference := range v.final.differences {
		c.Differences = append(c.Differences, where(last)+": "+difference)
	}
	c.Differences = c.Differences[:min(len(c.Differences), maxDifferences)]
	switch {
	case v.firstFailed != nil:
		c.Fidelity, c.DifferedAt, c.Recorded, differing = FidelityDiverged, v.firstFailed.ID, v.firstFailed.After, v.failedFrame
	case c.Fidelity != FidelityExact:
		c.DifferedAt, c.Recorded, differing = last, cmp.Or(v.reference, &Frame{}).ID, v.finalFrame
	}
	told := &c.Differences
	if c.Fidelity == FidelityExact {
		told = &c.Notes
	} else if gaps := v.plan.recording.TapeGaps; gaps != "" {
		c.Differences = append(c.Differences, gaps)
	}
	if len(v.misses) > 0 {
		*told = append(*told, "not on the tape, and not sent: "+shorten(v.mask().Traffic(strings.Join(slices.Compact(slices.Clone(v.misses)), ", "))))
	}
	return c, differing
}
