// Package browseruse imports the histories that browser-use saves, in the older
// shape with inline screenshots and in the newer one with screenshot files.
package browseruse

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/tabstep/tabstep/internal/formats/foreign"
	"github.com/tabstep/tabstep/internal/formats/intake"
	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/session"
)

var historyPattern = regexp.MustCompile(`(?is)^[^{\[]{0,64}(?:[{\[].*"model_output"\s*:|\{\s*"history"\s*:\s*\[\s*\])`)

// Detect reports whether the input is a history, be it a damaged one.
func Detect(input *intake.Input) bool {
	// The window is wide, as an inline screenshot may come first. Without its
	// zero bytes, UTF-16 reads as ASCII.
	const window = 8 << 20
	return historyPattern.Match(bytes.ReplaceAll(input.Data[:min(len(input.Data), window)], []byte{0}, nil))
}

// Read returns the history as a run, with a step for each action.
func Read(input *intake.Input) (*intake.Run, error) {
	items, err := parse(input.Data)
	if err != nil {
		return nil, err
	}
	run := &foreign.Builder{Run: outline(input.Name, items)}
	frames := make([]session.FrameID, len(items)+1)
	for i, entry := range items {
		frames[i] = run.AddShot(entry.shot(input.FS))
	}
	typing := &typist{run: run}
	for i, entry := range items {
		steps, err := entry.steps(typing)
		if err != nil {
			return nil, fmt.Errorf("item %d of the history: %w", i+1, err)
		}
		steps[0].Usage = entry.usage()
		run.Run.Usage = run.Run.Usage.Plus(entry.usage())
		turn, last := run.AddTurn(entry.turn(frames[i])), steps[0]
		for _, step := range steps {
			step.Turn, step.Before, step.URL = turn, frames[i], entry.State.URL
			if run.AddStep(step); step.Status != session.Skipped {
				last = step
			}
		}
		// The next screenshot is taken only when all the item's actions are over.
		if i+1 < len(items) {
			last.After, last.URL = frames[i+1], items[i+1].State.URL
		} else if last.Action.Kind == session.Done {
			last.After = frames[i]
		}
	}
	return run.Finish()
}

func outline(name string, items []item) session.Run {
	last := items[len(items)-1]
	run := session.Run{
		Task: "browser-use history " + name, Agent: "browser-use", Backend: "import",
		Started: items[0].started(), Ended: last.ended(),
		Status: session.RunInterrupted, Summary: "The history ends before the agent was done.",
	}
	for _, entry := range items {
		if run.URL == "" && strings.HasPrefix(entry.State.URL, "http") {
			run.URL = entry.State.URL
		}
	}
	if len(last.Result) == 0 {
		return run
	}
	switch final := last.Result[len(last.Result)-1]; {
	case final.Error != "":
		run.Status, run.Summary = session.RunFailed, final.Error
	case final.IsDone && final.Success != nil && !*final.Success:
		run.Status, run.Summary = session.RunNeedsHuman, final.Content
	case final.IsDone && final.Judgement.Verdict != nil && !*final.Judgement.Verdict:
		why := cmp.Or(final.Judgement.FailureReason, final.Judgement.Reasoning, "it gave no reason")
		run.Status, run.Summary = session.RunNeedsHuman, fmt.Sprintf("browser-use's judge found the task not done (%s). The agent said: %s", why, final.Content)
	case final.IsDone:
		run.Status, run.Summary = session.RunDone, final.Content
	}
	return run
}

func (i item) started() time.Time { return i.Metadata.Start.time() }

func (i item) ended() time.Time { return i.Metadata.End.time() }

func (i item) usage() session.Usage {
	if tokens := i.Metadata.InputTokens; tokens != nil && *tokens > 0 && *tokens < 1e9 {
		return session.Usage{InputTokens: new(int(*tokens))}
	}
	return session.Usage{}
}

func (i item) turn(frame session.FrameID) session.Turn {
	turn := session.Turn{Frame: frame, At: i.started(), Usage: i.usage()}
	// Going through a value undoes \u escapes and whatever layout the file had.
	var reply any
	if json.Unmarshal(i.ModelOutput, &reply) == nil && reply != nil {
		turn.Reply = plainjson.Indented(reply)
	}
	if i.StateMessage != "" {
		turn.Sent = []session.Part{{Role: "user", Text: i.StateMessage}}
	}
	return turn
}

// steps returns one for each action, and one if there is none.
func (i item) steps(typing *typist) ([]*session.Step, error) {
	var answer output
	if len(i.ModelOutput) > 0 {
		if err := json.Unmarshal(i.ModelOutput, &answer); err != nil {
			return nil, fmt.Errorf("in model_output, %w", mistyped(err))
		}
	}
	steps := make([]*session.Step, max(1, len(answer.Action)))
	for at := range steps {
		step, known := &session.Step{Action: session.Action{Kind: noAction}, Reason: answer.reason(), Created: i.started(), Ended: i.ended()}, true
		if at < len(answer.Action) {
			step.Action, known = translate(answer.Action[at])
		}
		if at < len(i.State.Elements) && i.State.Elements[at] != nil {
			step.Target = i.State.Elements[at].target()
			if step.Target.Selector != "" && step.Action.Target != "" {
				step.Action.Target, step.Action.Selector = "", step.Target.Selector
			}
		}
		if step.Status, step.Result = i.outcome(at, at == len(steps)-1); step.Status != session.Skipped {
			step.Started = i.started()
		}
		if !known {
			step.Result = strings.TrimSpace(step.Result + "\n" + foreign.UnknownAction)
		}
		typing.mask(step)
		steps[at] = step
	}
	return steps, nil
}

// outcome reads the result of the action at a place. The last action also gets
// any results beyond it.
func (i item) outcome(at int, last bool) (session.Status, string) {
	switch {
	case len(i.Result) == 0:
		return session.Unknown, "The history has no result for this action."
	case at >= len(i.Result):
		return session.Skipped, "It has no result: browser-use ended the turn before this action."
	}
	results := i.Result[at : at+1]
	if last {
		results = i.Result[at:]
	}
	status, lines := session.OK, []string{}
	for _, reported := range results {
		if reported.Error != "" {
			status = session.Failed
		}
		lines = append(lines, cmp.Or(reported.Error, reported.Content, reported.Memory))
	}
	return status, strings.TrimSpace(strings.Join(lines, "\n"))
}
