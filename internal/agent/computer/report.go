package computer

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

const (
	maxResultLength = 20_000
	// maxNewImages bounds one exchange, however many calls a batch had.
	maxNewImages = 10
)

// report writes our half of an exchange: a result for each of the model's last
// calls, and then all else that has happened since.
type report struct {
	situation session.Situation
	past      *conversation
	profile   Profile
	space     llm.Space

	// own has the index on the path of each step of the last turn, and others
	// that of the first step after them.
	own    map[string]int
	others int
	// notes are the operator's words. They follow the results, which are not trusted.
	notes []string
}

func newReport(situation session.Situation, past *conversation, profile Profile, space llm.Space) *report {
	r := &report{situation: situation, past: past, profile: profile, space: space}
	if len(past.exchanges) > 0 {
		r.own, r.others = past.last.Batch(callPrefix).Steps(situation.Path)
	}
	return r
}

func (r *report) exchange(ctx context.Context) (Exchange, error) {
	path := r.situation.Path
	for _, name := range []string{DismissCall, EndCall} {
		if i, found := r.own[name]; found {
			notes, err := AddedStepNotes(ctx, r.situation.Reader, name, path[i], r.past.last.Space)
			if err != nil {
				return Exchange{}, err
			}
			r.notes = append(r.notes, notes...)
		}
	}
	results, shown, err := r.results(ctx)
	if err != nil {
		return Exchange{}, err
	}
	exchange := Exchange{Results: results, Text: llm.Paragraphs(
		r.opening(),
		strings.Join(r.notes, "\n"),
		llm.History(path, r.others, r.space),
		llm.Instructions(path[r.others:], r.situation.Instructions),
		llm.Section("Notices", llm.List(r.situation.Notices)),
		r.page(len(results) == 0 || r.others < len(path) || len(r.situation.Notices) > 0),
	)}
	if !shown {
		exchange.Image, err = r.screenshot(r.situation.Frame)
	}
	return exchange, err
}

// opening states the task at the start, and again when it has changed.
func (r *report) opening() string {
	brief, kept := llm.Brief(r.situation), r.past.last.Memory
	switch {
	case len(r.past.exchanges) == 0:
		return llm.Paragraphs(brief, llm.Section("Your notes", llm.List(kept.Notes)), llm.Section("Earlier notices", llm.List(kept.Notices)))
	case Digest(brief) != r.past.last.Brief:
		return brief
	}
	return ""
}

func (r *report) page(always bool) string {
	frame := r.situation.Frame
	if !always && frame.Dialog == nil && frame.Problem == "" && len(frame.Tabs) < 2 {
		return ""
	}
	page := llm.Section("The page now", llm.Untrusted(llm.Page(frame, false)))
	if frame.Dialog != nil {
		page += "\n" + DialogAdvice
	}
	return page
}

// results answers the calls. shown is set if one of them has the page as it is now.
func (r *report) results(ctx context.Context) (results []Result, shown bool, err error) {
	calls := r.past.last.Calls
	frames := make([]session.FrameID, len(calls))
	var frame session.FrameID
	for i, call := range calls {
		result := Result{ID: call.ID, Name: call.Name, Acknowledged: call.SafetyCheck}
		var lines []string
		for j := range call.Steps {
			at, reached := r.own[stepName(i, j)]
			if !reached {
				result.Failed, lines = true, append(lines, "Not executed from here on: the operator took the browser back to just before this action.")
				break
			}
			step := r.situation.Path[at]
			result.Failed, lines = result.Failed || !step.Status.Succeeded(), append(lines, r.describe(step))
			frame = cmp.Or(step.After, step.Before, frame)
		}
		result.Text, frames[i] = strings.Join(lines, "\n"), frame
		results = append(results, result)
	}
	images := 0
	for i, call := range slices.Backward(calls) {
		after := r.situation.Frame // the last screenshot is always the present page
		if images > 0 && frames[i] != 0 && frames[i] != after.ID {
			if after, err = r.situation.Reader.Frame(ctx, frames[i]); err != nil {
				return nil, false, fmt.Errorf("report a step to the model: %w", err)
			}
		}
		results[i].URL = llm.Clip(after.URL, 500)
		if call.WantsImage && images < maxNewImages {
			images++
			if results[i].Image, err = r.screenshot(after); err != nil {
				return nil, false, err
			}
		}
	}
	return results, images > 0, nil
}

// describe says what became of a step, and moves the operator's words to the notes.
func (r *report) describe(step *session.Step) string {
	space := r.past.last.Space
	action := llm.Clip((&session.Step{Action: llm.MovePoints(step.Action, space.ToModel)}).Headline(), 200)
	if step.Proposed != nil {
		r.notes = append(r.notes, EditNote(step, space))
	}
	switch result := llm.Clip(llm.Result(step), maxResultLength); {
	case step.Status == session.Skipped:
		return action + ": not executed, because an earlier action did not succeed."
	case step.Status == session.Vetoed:
		if step.Note != "" {
			r.notes = append(r.notes, "The operator vetoed "+action+", and says: "+step.Note)
		}
		return llm.Paragraphs(action+": not executed, because the operator vetoed it. Do not try it again.", llm.Element(step))
	case llm.IsAnswered(step):
		r.notes = append(r.notes, result)
		return AnswerFollows
	case step.DecidedBy == session.ByAgent:
		return result
	case result == "":
		return fmt.Sprintf("%s: %s", action, step.Status)
	default:
		return fmt.Sprintf("%s: %s\n%s", action, step.Status, llm.Untrusted(result))
	}
}

// screenshot returns nil for a frame without a picture.
func (r *report) screenshot(frame *session.Frame) ([]byte, error) {
	if frame.Picture == nil {
		return nil, nil
	}
	viewport, err := llm.Size(frame)
	if err != nil {
		return nil, err
	}
	size, _ := r.profile.Scale(viewport)
	return llm.Encode(frame.Picture, image.Rectangle{Max: viewport}, size)
}
