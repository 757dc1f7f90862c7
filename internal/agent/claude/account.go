package claude

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

// account writes a turn's user message: a result for each of Claude's last
// calls, and then all else that has happened since.
type account struct {
	setup     setup
	past      *conversation
	situation session.Situation

	results []block
	// notes follow the results, for what a result has no room for.
	notes     []string
	downloads []stateChange
	// outdated is set while the page may differ from Claude's last screenshot.
	outdated bool
	// rewound is set once a call turns out to have no step on the path.
	rewound bool
}

func newAccount(setup setup, past *conversation, situation session.Situation) *account {
	return &account{setup: setup, past: past, situation: situation}
}

// record returns the turn's record, as yet without a reply.
func (a *account) record(ctx context.Context) (record, error) {
	path, frame := a.situation.Path, a.situation.Frame
	brief := llm.Brief(a.situation)
	added := record{ID: rand.Text()[:12], Setup: a.setup.digest(), Brief: digest(brief), Seen: len(path), Space: spaceOf(frame)}
	// untold is where the steps start that are no calls of Claude's last turn.
	untold := 0
	if a.past != nil {
		var err error
		if untold, err = a.answer(ctx); err != nil {
			return record{}, err
		}
		if added.Follows = a.past.turn; added.Brief == a.past.last.Brief {
			brief = ""
		}
	}
	// Refs and pictures are stale after a rewind or somebody else's steps.
	reorient := a.past == nil || untold < len(path) || a.rewound || len(a.situation.Notices) > 0
	text := llm.Paragraphs(
		brief,
		strings.Join(a.notes, "\n"),
		llm.History(path, untold, added.Space),
		llm.Instructions(path[untold:], a.situation.Instructions),
		llm.Section("Notices", llm.List(a.situation.Notices)),
		a.page(reorient),
	)
	blocks, err := a.assemble(text, reorient)
	budget := weight{bytes: keptImageBytes, images: maxNewImages}
	added.Messages, added.Downloads = []message{{Role: llm.User, Blocks: budget.keepImages(blocks)}}, a.downloads
	return added, err
}

// answer writes the results, and returns the index of the first step that is not Claude's.
func (a *account) answer(ctx context.Context) (untold int, err error) {
	last, path := a.past.last, a.situation.Path
	a.downloads, untold = slices.Clone(last.Downloads), len(path)
	own := map[string]int{}
	for i := last.Seen; i < len(path); i++ {
		if name, ours := strings.CutPrefix(path[i].Call, last.call("")); ours {
			own[name] = i
		} else {
			untold = min(untold, i)
		}
	}
	for _, name := range []string{dismissCall, endCall} {
		if i, found := own[name]; found {
			if err := a.noteOwnStep(ctx, name, path[i]); err != nil {
				return 0, err
			}
		}
	}
	for _, call := range last.reply() {
		if !call.isCall() {
			continue
		}
		result := block{Type: "tool_result", ToolUseID: call.ID, ToolsetName: call.ToolsetName}
		if i, found := own[call.ID]; !found {
			result.IsError, result.Content = true, []block{textBlock(a.notReached())}
		} else if err := a.fillResult(ctx, &result, call, path[:i+1]); err != nil {
			return 0, fmt.Errorf("report step %d to the model: %w", path[i].ID, err)
		}
		a.results = append(a.results, result)
	}
	return untold, nil
}

// notReached answers a call that has no step, because a rewind cut the turn short.
func (a *account) notReached() string {
	first := !a.rewound && !slices.ContainsFunc(a.results, func(result block) bool { return result.IsError })
	if a.rewound = true; first {
		return "Not executed: the operator took the browser back to just before this action."
	}
	return a.setup.notExecuted
}

// noteOwnStep reports a step that stands for no call: a dismissal, a done or an unusable reply.
func (a *account) noteOwnStep(ctx context.Context, name string, step *session.Step) error {
	a.outdated = a.outdated || !step.Action.Kind.Passive()
	switch {
	case step.Proposed != nil:
		a.notes = append(a.notes, a.substitution(step), llm.Untrusted(llm.Result(step)))
	case name == dismissCall && step.Status.Succeeded():
		before, err := a.situation.Reader.Frame(ctx, step.Before)
		if err != nil {
			return err
		}
		if before.Dialog != nil {
			a.notes = append(a.notes, llm.Untrusted(llm.Dialog(before.Dialog)+" was dismissed."))
		}
	case name == dismissCall:
		a.notes = append(a.notes, "The open dialog was not dismissed: "+llm.Result(step))
	case !step.Status.Succeeded():
		a.notes = append(a.notes, llm.Result(step))
	}
	return nil
}

func (a *account) page(reorient bool) string {
	frame := a.situation.Frame
	var page string
	if reorient || frame.Dialog != nil || frame.Problem != "" || !a.setup.browserState && len(frame.Tabs) > 1 {
		page = llm.Section("The page now", llm.Untrusted(llm.Page(frame, reorient && a.setup.name == browserName)))
	}
	if frame.Dialog != nil {
		page += "\nAnswer the dialog with " + dialogTool + ". Any other action dismisses it."
	}
	return page
}

// assemble joins the results, the text and, if the page may have changed, a
// screenshot, which saves Claude a turn to ask for one.
func (a *account) assemble(text string, reorient bool) ([]block, error) {
	blocks := a.results
	if text != "" || len(blocks) == 0 {
		blocks = append(blocks, textBlock(cmp.Or(text, "Go on with the task.")))
	}
	if !a.outdated && !reorient || !slices.Contains(a.setup.enabled, "screenshot") || a.situation.Frame.Picture == nil {
		return blocks, nil
	}
	shot, err := screenshot(a.situation.Frame, image.Rectangle{})
	if last := &blocks[len(blocks)-1]; len(last.Content) > 0 && !last.IsError && last.Content[0].Text != "" {
		last.Content = slices.Insert(last.Content, 1, shot)
		return blocks, err
	}
	return append(blocks, shot), err
}
