// Package training exports a run as JSON lines for tuning a model: a chat
// example for each step that worked, and a chosen/rejected pair for each
// correction by the operator. Every run gets the prompt that tabstep sends to
// a chat model, whichever agent made it, so a tuned model runs here as it is.
package training

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/tabstep/tabstep/internal/agent/chat"
	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
)

type record struct {
	Messages []message `json:"messages,omitempty"`
	Prompt   []message `json:"prompt,omitempty"`
	Chosen   []message `json:"chosen,omitempty"`
	Rejected []message `json:"rejected,omitempty"`
	Metadata metadata  `json:"metadata"`
}

type metadata struct {
	Kind      string            `json:"kind"` // step, edit, veto or rewind
	Run       string            `json:"run"`
	Step      session.StepID    `json:"step"`
	RunStatus session.RunStatus `json:"run_status"`
	Note      string            `json:"note,omitempty"`
}

type message struct {
	Role    string `json:"role"`
	Content []part `json:"content"`
}

type part struct {
	Type     string    `json:"type"`
	Text     string    `json:"text,omitempty"`
	ImageURL *imageURL `json:"image_url,omitempty"`
}

type imageURL struct {
	URL string `json:"url"`
}

// Write writes the examples of path, and then the pairs of the whole run. It
// tells warn of each step that it had to leave out.
func Write(ctx context.Context, out io.Writer, run *session.Recording, path []*session.Step, reader session.Reader, warn func(string)) error {
	w := writer{encoder: plainjson.NewEncoder(safetext.JSONWriter(out)), run: run, path: path, reader: reader, warn: warn}
	for _, step := range path {
		if step.Status == session.OK {
			if err := w.write(ctx, "step", step, reasoned(step)); err != nil {
				return err
			}
		}
	}
	for _, pair := range preferences(run, path) {
		if pair.chosen.Reason == "" {
			// Or the pair would teach that giving no reason is better.
			pair.rejected.Reason = ""
		}
		if err := w.write(ctx, pair.source, pair.at, pair.chosen, pair.rejected); err != nil {
			return err
		}
	}
	if w.written == 0 {
		return fmt.Errorf("run %s has no step on this branch to learn from: export another branch or format", run.ID)
	}
	return nil
}

type writer struct {
	encoder *json.Encoder
	run     *session.Recording
	path    []*session.Step
	reader  session.Reader
	warn    func(string)
	written int
}

// write writes an example of one action, or a pair of a chosen and a rejected one.
func (w *writer) write(ctx context.Context, kind string, step *session.Step, actions ...session.Action) error {
	if step.Before == 0 || actions[0].Validate() != nil {
		w.warn(fmt.Sprintf("step %d (%s) has no page or is no action of tabstep's, and is left out", step.ID, step.Headline()))
		return nil
	}
	frame, err := w.reader.Frame(ctx, step.Before)
	if err != nil {
		return err
	}
	prompt, replies, err := chat.Example(session.Situation{
		Task: w.run.OnBranch(step.Branch).Task, Frame: frame, Path: w.run.Path(step.Parent), Instructions: step.Instructions, Attended: true,
	}, actions...)
	if err != nil {
		return fmt.Errorf("step %d: %w", step.ID, err)
	}
	answer := func(reply string) []message { return messages([]session.Part{{Role: "assistant", Text: reply}}) }
	line := record{Metadata: metadata{Kind: kind, Run: w.run.ID, Step: step.ID, RunStatus: w.outcomeOf(step), Note: step.Note}}
	switch {
	case len(replies) == 1:
		line.Messages = append(messages(prompt), answer(replies[0])...)
	case replies[0] == replies[1]:
		return nil
	default:
		line.Prompt, line.Chosen, line.Rejected = messages(prompt), answer(replies[0]), answer(replies[1])
	}
	w.written++
	return w.encoder.Encode(line)
}

// outcomeOf returns how the exported branch ended or, for a step off its path, the step's own branch.
func (w *writer) outcomeOf(step *session.Step) session.RunStatus {
	if _, onPath := slices.BinarySearchFunc(w.path, step.ID, func(other *session.Step, id session.StepID) int { return int(other.ID - id) }); onPath {
		return w.run.Status
	}
	return w.run.OnBranch(step.Branch).Status
}

// messages joins the neighbouring parts of one role.
func messages(parts []session.Part) []message {
	var joined []message
	for _, next := range parts {
		if len(joined) == 0 || joined[len(joined)-1].Role != next.Role {
			joined = append(joined, message{Role: next.Role})
		}
		content := part{Type: "text", Text: next.Text}
		if len(next.Image) > 0 {
			content = part{Type: "image_url", ImageURL: &imageURL{"data:" + next.MediaType + ";base64," + base64.StdEncoding.EncodeToString(next.Image)}}
		}
		joined[len(joined)-1].Content = append(joined[len(joined)-1].Content, content)
	}
	return joined
}
