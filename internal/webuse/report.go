package webuse

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"strings"

	"golang.org/x/image/draw"

	"github.com/tabstep/tabstep/session"
)

// reporter builds the answer for a job that has settled.
type reporter func(ctx context.Context, j *job, now *runView) (answer, error)

// reportAction tells what became of an action and what it changed.
func (r *servedRun) reportAction(screenshot bool) reporter {
	return func(ctx context.Context, j *job, now *runView) (answer, error) {
		step := j.Step(&now.Snapshot)
		reply := verdict(j, step)
		if now.ended {
			return reply, nil
		}
		frame, err := r.frame(ctx, now.Frame)
		if frame == nil {
			return reply, err
		}
		kind := j.Action.Kind
		if step != nil {
			kind = step.Action.Kind
		}
		if reply.failed || !reads(kind) {
			reply.text = paragraphs(reply.text, describeChange(r.shown, frame))
			r.shown = frame
		}
		reply.text = paragraphs(reply.text, r.tokens.announce(frame))
		if kind == session.Zoom && !reply.failed {
			return reply, attachZoom(&reply, frame, step.Action.Region)
		}
		return reply, attachPicture(&reply, frame, screenshot || kind == session.Screenshot)
	}
}

// reads reports whether the kind's result is itself a view of the page.
func reads(kind session.Kind) bool {
	return kind.Passive() && kind != session.Wait && kind != session.Ask
}

// verdict says whether the action ran. Step is nil if it never became one.
func verdict(j *job, step *session.Step) answer {
	why, _ := j.Withdrawal()
	if step == nil {
		return answer{text: "not executed: " + cmp.Or(why, "the run ended first") + ".", failed: true}
	}
	text := describeStep(step)
	if step.Status == session.Withdrawn && step.DecidedBy == session.ByAgent && why != "" {
		text = fmt.Sprintf("Step %d withdrawn, not executed: %s.", step.ID, why)
	}
	return answer{text: text, failed: !step.Status.Succeeded()}
}

func describeStep(step *session.Step) string {
	// The result of a step that did not run may name no element, and its ref will not last.
	if target := step.Target; target != nil && target.Role != "" && !strings.Contains(step.Result, target.String()) && !step.Status.Succeeded() {
		return fmt.Sprintf("Step %d %s: %s Its element was %s.", step.ID, step.Status, step.Result, target)
	}
	return fmt.Sprintf("Step %d %s: %s", step.ID, step.Status, pagedResult(step))
}

func attachPicture(reply *answer, frame *session.Frame, wanted bool) (err error) {
	if wanted && frame.Picture != nil {
		reply.png, err = frame.Picture.PNG()
	}
	return err
}

// attachZoom enlarges a region to at most the size of the whole picture.
func attachZoom(reply *answer, frame *session.Frame, region []int) error {
	if frame.Picture == nil {
		return nil
	}
	pixels, err := frame.Picture.Pixels()
	if err != nil {
		return err
	}
	whole := pixels.Bounds()
	part := image.Rect(region[0], region[1], region[2], region[3]).Intersect(whole)
	if part.Empty() {
		return fmt.Errorf("the region is outside the viewport, which is %dx%d", whole.Dx(), whole.Dy())
	}
	scale := min(float64(whole.Dx())/float64(part.Dx()), float64(whole.Dy())/float64(part.Dy()))
	enlarged := image.NewRGBA(image.Rect(0, 0, int(scale*float64(part.Dx())), int(scale*float64(part.Dy()))))
	draw.CatmullRom.Scale(enlarged, enlarged.Bounds(), pixels, part, draw.Src, nil)
	reply.png, err = session.PictureFromImage(enlarged).PNG()
	return err
}

// describePage gives a frame in full.
func describePage(frame *session.Frame) string {
	return joinLines(heading(frame), condition(frame), cmp.Or(frame.Tree, "(The page is empty.)"))
}

func heading(frame *session.Frame) string {
	if frame.Title == "" {
		return "Page: " + frame.URL
	}
	return fmt.Sprintf("Page: %s %q", frame.URL, frame.Title)
}

// condition says what keeps the page from being used as usual.
func condition(frame *session.Frame) string {
	switch {
	case frame.Dialog != nil:
		return fmt.Sprintf(`A %s dialog is open: %q. Answer it with {"action":"dialog","value":"accept"} or "dismiss"; a prompt's text goes in "answer".`,
			frame.Dialog.Type, frame.Dialog.Message)
	case frame.Problem != "" && boundTab(frame) == "":
		return "Problem: " + frame.Problem + ". Use list_pages and bind to go on with another page."
	case frame.Problem != "":
		return "Problem: " + frame.Problem
	}
	return ""
}

func joinLines(lines ...string) string {
	return strings.ReplaceAll(paragraphs(lines...), "\n\n", "\n")
}
