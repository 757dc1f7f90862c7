package claude

import (
	"cmp"
	"context"
	"fmt"
	"image"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

const (
	maxErrorLength  = 4000
	maxResultLength = 60_000
)

// fillResult answers a call with the last of the steps, which is its own.
func (a *account) fillResult(ctx context.Context, result *block, call replyBlock, steps []*session.Step) error {
	step := steps[len(steps)-1]
	a.outdated = a.outdated || !step.Started.IsZero() && (!step.Action.Kind.Passive() || step.Action.Kind == session.Wait)
	if err := a.collectDownloads(ctx, step); err != nil {
		return err
	}
	if complaint := a.complaint(call, step); complaint != "" {
		result.IsError, result.Content = true, []block{textBlock(llm.Clip(complaint, maxErrorLength))}
		return nil
	}
	after, err := a.frame(ctx, step.After)
	if err != nil {
		return err
	}
	if result.Content, err = a.content(call, steps, after); err != nil {
		return err
	}
	if !a.setup.browserState || call.ToolsetName != browserName {
		return nil
	}
	state, err := a.state(ctx, step, after)
	if !managesTabs(call.Name) {
		result.Content = append(result.Content, state)
		return err
	}
	// The state block must stand alone here, so any news follows the results.
	result.Content = []block{state}
	if step.Proposed != nil {
		a.notes = append(a.notes, a.substitution(step))
	}
	if step.Action.Kind != session.ListTabs && step.Result != "" {
		a.notes = append(a.notes, llm.Untrusted(llm.Clip(step.Result, maxErrorLength)))
	}
	return err
}

// frame loads a step's frame. A step that left none changed nothing.
func (a *account) frame(ctx context.Context, id session.FrameID) (*session.Frame, error) {
	if id == 0 || id == a.situation.Frame.ID {
		return a.situation.Frame, nil
	}
	return a.situation.Reader.Frame(ctx, id)
}

// complaint returns the text of an error result, or nothing if the call was carried out.
func (a *account) complaint(call replyBlock, step *session.Step) string {
	replaced := step.Proposed != nil && step.Proposed.Kind != step.Action.Kind
	switch {
	case step.Status == session.Skipped:
		return a.setup.notExecuted
	case step.Status == session.Vetoed:
		denied := fmt.Sprintf("The user did not grant permission to run '%s'. Do not retry it unless the user asks you to.", call.Name)
		if step.Note != "" {
			denied += " The user says: " + step.Note
		}
		return denied
	case replaced || step.Proposed != nil && !step.Status.Succeeded():
		return fmt.Sprintf("%s It ended as %s: %s", a.substitution(step), step.Status, llm.Result(step))
	case step.Status.Succeeded():
		return ""
	case step.Status == session.Failed && step.DecidedBy != session.ByAgent && step.Result != "":
		return "Error: " + llm.Result(step)
	}
	return cmp.Or(llm.Result(step), "The tool call failed with an empty error message.")
}

// substitution reports an edit. The call itself stays as it was, since later
// thinking is bound to it.
func (a *account) substitution(step *session.Step) string {
	return "The operator changed this " + string(step.Proposed.Kind) + " action, and ran " +
		llm.ActionJSON(step.Action, a.past.last.Space) + " in its place."
}

func (a *account) content(call replyBlock, steps []*session.Step, after *session.Frame) ([]block, error) {
	step := steps[len(steps)-1]
	text := llm.Clip(step.Result, maxResultLength)
	if step.Proposed != nil {
		text = llm.Paragraphs(a.substitution(step), text)
	}
	var region image.Rectangle
	switch edges := step.Action.Region; {
	case call.Name == "cursor_position":
		cursor := a.past.last.Space.ToModel(*cmp.Or(cursorAfter(steps), &image.Point{}))
		return []block{textBlock(fmt.Sprintf("X=%d,Y=%d", cursor.X, cursor.Y))}, nil
	case step.Action.Kind == session.Zoom && len(edges) == 4:
		region = image.Rect(edges[0], edges[1], edges[2], edges[3])
	case step.Action.Kind == session.Screenshot:
		a.outdated = false
	default:
		return []block{textBlock(text)}, nil
	}
	shot, err := screenshot(after, region)
	if text == "" {
		return []block{shot}, err
	}
	return []block{textBlock(text), shot}, err
}
