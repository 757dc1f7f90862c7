package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

const judgeRole = `You check the work of a browser agent that says it has finished. Judge by the final page whether the whole task is really done; the agent's word is no evidence.
Answer with exactly one JSON object: {"reason": "what the page shows, and what is missing", "done": true or false}`

// judgeSide bounds both sides of the judge's screenshot, in pixels.
const judgeSide = 1280

// verified has a separate call judge the page before a model's done is accepted.
type verified struct{ model llm.Model }

func (v verified) Next(ctx context.Context, situation session.Situation) (*session.Turn, error) {
	turn, err := v.model.Next(ctx, situation)
	if err != nil {
		return turn, err
	}
	last := &turn.Proposals[len(turn.Proposals)-1]
	if last.Action.Kind != session.Done || last.Problem != "" {
		return turn, nil
	}
	question, err := judgeQuestion(situation, last.Action.Value)
	if err != nil {
		return turn, err
	}
	judged, answer, err := v.model.Ask(ctx, situation.Report, question)
	turn.Usage = turn.Usage.Plus(judged.Usage)
	for _, part := range append(judged.Sent, session.Part{Role: "reply", Text: judged.Reply}) {
		part.Role = "verifier " + part.Role
		turn.Sent = append(turn.Sent, part)
	}
	if err != nil {
		return turn, fmt.Errorf("verify that the task is done: %w", err)
	}
	last.Problem = objection(answer)
	return turn, nil
}

func judgeQuestion(situation session.Situation, claim string) ([]session.Part, error) {
	frame := situation.Frame
	parts := []session.Part{
		{Role: llm.System, Text: llm.Paragraphs(judgeRole, llm.TrustRule)},
		{Role: llm.User, Text: llm.Paragraphs(
			llm.Section("Task", situation.Task),
			llm.Instructions(situation.Path, situation.Instructions),
			llm.Section("The agent's answer", llm.Untrusted(claim)),
			llm.Section("The final page", llm.Untrusted(llm.Paragraphs(llm.Page(frame, true), frame.VisibleText()))),
		)},
	}
	if frame.Picture == nil {
		return parts, nil
	}
	size, err := llm.Size(frame)
	if err != nil {
		return nil, err
	}
	png, err := llm.Encode(frame.Picture, image.Rectangle{Max: size}, llm.Fit(size, image.Pt(judgeSide, judgeSide), judgeSide*judgeSide))
	return append(parts, llm.ImagePart(png)), err
}

// objection returns what the agent is told, or nothing if the verdict is a clear yes.
func objection(answer string) string {
	fields, _ := llm.FindObject(answer) // no object is no verdict
	var reason string
	_ = json.Unmarshal(fields["reason"], &reason) // the reason is optional
	switch strings.ToLower(strings.Trim(string(fields["done"]), `"`)) {
	case "true", "yes":
		return ""
	case "false", "no":
		return "A check of the page found that the task is not done: " + cmp.Or(llm.Clip(reason, 1000), "it gave no reason.")
	}
	return "A check of the page gave no clear verdict, so done was not accepted. If the task is finished, say so again."
}
