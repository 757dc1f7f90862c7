package claude

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/computer"
	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

// report writes a turn's user message: a result for each of Claude's last
// calls, and then all else that has happened since.
type report struct {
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

func newReport(setup setup, past *conversation, situation session.Situation) *report {
	return &report{setup: setup, past: past, situation: situation}
}

// record returns the turn's record, as yet without a reply.
func (r *report) record(ctx context.Context) (record, error) {
	path, frame := r.situation.Path, r.situation.Frame
	brief := llm.Brief(r.situation)
	added := record{Header: computer.NewHeader(r.setup.digest(), r.situation, spaceOf(frame))}
	// others is the index of the first step that is no call of Claude's last turn.
	others := 0
	if r.past != nil {
		var err error
		if others, err = r.answerCalls(ctx); err != nil {
			return record{}, err
		}
		if added.Follows = r.past.turn; added.Brief == r.past.last.Brief {
			brief = ""
		}
	}
	// Refs and pictures are stale after a rewind or somebody else's steps.
	showPage := r.past == nil || others < len(path) || r.rewound || len(r.situation.Notices) > 0
	text := llm.Paragraphs(
		brief,
		strings.Join(r.notes, "\n"),
		llm.History(path, others, added.Space),
		llm.Instructions(path[others:], r.situation.Instructions),
		llm.Section("Notices", llm.List(r.situation.Notices)),
		r.page(showPage),
	)
	blocks, err := r.assemble(text, showPage)
	blocks = keepImages(computer.NewImageBudget(maxNewImages), blocks)
	added.Messages, added.Downloads = []message{{Role: llm.User, Blocks: blocks}}, r.downloads
	return added, err
}

// answerCalls writes the results, and returns the index of the first step that is not Claude's.
func (r *report) answerCalls(ctx context.Context) (others int, err error) {
	last, path := r.past.last, r.situation.Path
	r.downloads = slices.Clone(last.Downloads)
	own, others := last.Batch(callPrefix).Steps(path)
	for _, name := range []string{computer.DismissCall, computer.EndCall} {
		i, found := own[name]
		if !found {
			continue
		}
		notes, err := computer.AddedStepNotes(ctx, r.situation.Reader, name, path[i], last.Space)
		if err != nil {
			return 0, err
		}
		r.notes, r.outdated = append(r.notes, notes...), r.outdated || !path[i].Action.Kind.Passive()
	}
	for _, call := range last.reply() {
		if !call.isCall() {
			continue
		}
		result := block{Type: "tool_result", ToolUseID: call.ID, ToolsetName: call.ToolsetName}
		if i, found := own[call.ID]; !found {
			result.IsError, result.Content = true, []block{textBlock(r.notReached())}
		} else if err := r.fillResult(ctx, &result, call, path[:i+1]); err != nil {
			return 0, fmt.Errorf("report step %d to the model: %w", path[i].ID, err)
		}
		r.results = append(r.results, result)
	}
	return others, nil
}

// notReached answers a call that has no step, because a rewind cut the turn short.
func (r *report) notReached() string {
	first := !r.rewound && !slices.ContainsFunc(r.results, func(result block) bool { return result.IsError })
	if r.rewound = true; first {
		return "Not executed: the operator took the browser back to just before this action."
	}
	return r.setup.notExecuted
}

func (r *report) page(showPage bool) string {
	frame := r.situation.Frame
	var page string
	if showPage || frame.Dialog != nil || frame.Problem != "" || !r.setup.browserState && len(frame.Tabs) > 1 {
		page = llm.Section("The page now", llm.Untrusted(llm.Page(frame, showPage && r.setup.name == browserName)))
	}
	if frame.Dialog != nil {
		page += "\n" + computer.DialogAdvice
	}
	return page
}

// assemble joins the results, the text and, if the page may have changed, a
// screenshot, which saves Claude a turn to ask for one.
func (r *report) assemble(text string, showPage bool) ([]block, error) {
	blocks := r.results
	if text != "" || len(blocks) == 0 {
		blocks = append(blocks, textBlock(cmp.Or(text, "Go on with the task.")))
	}
	if !r.outdated && !showPage || !slices.Contains(r.setup.enabled, "screenshot") || r.situation.Frame.Picture == nil {
		return blocks, nil
	}
	shot, err := screenshot(r.situation.Frame, image.Rectangle{})
	if last := &blocks[len(blocks)-1]; len(last.Content) > 0 && !last.IsError && last.Content[0].Text != "" {
		last.Content = slices.Insert(last.Content, 1, shot)
		return blocks, err
	}
	return append(blocks, shot), err
}
