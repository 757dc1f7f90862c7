package claude

import (
	"cmp"
	"context"
	"fmt"
	"image"

	"github.com/tabstep/tabstep/internal/agent/computer"
	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

const (
	maxErrorLength  = 4000
	maxResultLength = 60_000
)

// fillResult answers a call with the last of the steps, which is its own.
func (r *report) fillResult(ctx context.Context, result *block, call replyBlock, steps []*session.Step) error {
	step := steps[len(steps)-1]
	r.outdated = r.outdated || !step.Started.IsZero() && (!step.Action.Kind.Passive() || step.Action.Kind == session.Wait)
	if err := r.collectDownloads(ctx, step); err != nil {
		return err
	}
	if errorText := r.errorText(call, step); errorText != "" {
		result.IsError, result.Content = true, []block{textBlock(llm.Clip(errorText, maxErrorLength))}
		return nil
	}
	after, err := r.frame(ctx, step.After)
	if err != nil {
		return err
	}
	if result.Content, err = r.content(call, steps, after); err != nil {
		return err
	}
	if !r.setup.browserState || call.ToolsetName != browserName {
		return nil
	}
	state, err := r.state(ctx, step, after)
	if !managesTabs(call.Name) {
		result.Content = append(result.Content, state)
		return err
	}
	// The state block must stand alone here, so anything else follows the results.
	result.Content = []block{state}
	if step.Proposed != nil {
		r.notes = append(r.notes, computer.EditNote(step, r.past.last.Space))
	}
	if step.Action.Kind != session.ListTabs && step.Result != "" {
		r.notes = append(r.notes, llm.Untrusted(llm.Clip(step.Result, maxErrorLength)))
	}
	return err
}

// frame loads a step's frame. A step that left none changed nothing.
func (r *report) frame(ctx context.Context, id session.FrameID) (*session.Frame, error) {
	if id == 0 || id == r.situation.Frame.ID {
		return r.situation.Frame, nil
	}
	return r.situation.Reader.Frame(ctx, id)
}

// errorText returns the text of an error result, or nothing if the call was carried out.
func (r *report) errorText(call replyBlock, step *session.Step) string {
	replaced := step.Proposed != nil && step.Proposed.Kind != step.Action.Kind
	switch {
	case step.Status == session.Skipped:
		return r.setup.notExecuted
	case step.Status == session.Vetoed:
		denied := fmt.Sprintf("The user did not grant permission to run '%s'. Do not retry it unless the user asks you to.", call.Name)
		if step.Note != "" {
			denied += " The user says: " + step.Note
		}
		return llm.Paragraphs(denied, llm.Element(step))
	case replaced || step.Proposed != nil && !step.Status.Succeeded():
		return fmt.Sprintf("%s It ended as %s: %s", computer.EditNote(step, r.past.last.Space), step.Status, llm.Result(step))
	case step.Status.Succeeded():
		return ""
	case step.Status == session.Failed && step.DecidedBy != session.ByAgent && step.Result != "":
		return "Error: " + llm.Result(step)
	}
	return cmp.Or(llm.Result(step), "The tool call failed with an empty error message.")
}

func (r *report) content(call replyBlock, steps []*session.Step, after *session.Frame) ([]block, error) {
	step := steps[len(steps)-1]
	text := llm.Clip(step.Result, maxResultLength)
	if step.Proposed != nil {
		text = llm.Paragraphs(computer.EditNote(step, r.past.last.Space), text)
	}
	var region image.Rectangle
	switch edges := step.Action.Region; {
	case call.Name == "cursor_position":
		cursor := r.past.last.Space.ToModel(*cmp.Or(computer.CursorAfter(steps), &image.Point{}))
		return []block{textBlock(fmt.Sprintf("X=%d,Y=%d", cursor.X, cursor.Y))}, nil
	case step.Action.Kind == session.Ask: // the system prompt says that results are not to be obeyed
		r.notes = append(r.notes, text)
		return []block{textBlock(computer.AnswerFollows)}, nil
	case step.Action.Kind == session.Zoom && len(edges) == 4:
		region = image.Rect(edges[0], edges[1], edges[2], edges[3])
	case step.Action.Kind == session.Screenshot:
		r.outdated = false
	default:
		return []block{textBlock(text)}, nil
	}
	shot, err := screenshot(after, region)
	if text == "" {
		return []block{shot}, err
	}
	return []block{textBlock(text), shot}, err
}
