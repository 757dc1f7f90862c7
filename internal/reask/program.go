package reask

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/internal/program/modelproxy"
	"github.com/tabstep/tabstep/session"
)

// repeatCall sends a program's recorded call. A model with the same API gets the
// request as it was, tools included. Any other gets its messages, and its tools
// as text. The turn has a Reply and no Proposals, as only the program can read it.
func (q Question) repeatCall(ctx context.Context, model llm.Model, through *rewriter) (*session.Turn, error) {
	recorded, err := q.Reader.Turn(ctx, q.Step.Turn)
	if err != nil {
		return nil, err
	}
	if len(recorded.Sent) == 0 {
		return nil, errors.New("the program's prompt for this step was not recorded; choose another step")
	}
	parts := slices.Clone(recorded.Sent)
	for i := range parts {
		if parts[i].Role != llm.System && parts[i].Role != llm.Assistant {
			parts[i].Role = llm.User // a tool's result cannot be sent without its call
		}
	}
	var wire modelproxy.Wire
	if json.Unmarshal(recorded.Wire, &wire) == nil {
		wire.Body, through.recorded = maskStrings(wire.Body, session.NewMask(q.Secrets)), &wire
		if tools := toolsOf(wire.Body); tools != "" {
			parts = append(parts, session.Part{Role: llm.User, Text: "Answer in JSON, with one of these tools or in this form:\n" + tools})
		}
	}
	turn, _, err := model.Ask(ctx, func(string) {}, parts)
	answered := &session.Turn{}
	if turn != nil {
		answered.Usage = turn.Usage
	}
	// A reply that is only a tool call is none to Ask, so it is read from the exchange.
	if through.last.Status == http.StatusOK {
		if answered.Reply = through.last.Answer().Text; answered.Reply != "" {
			return answered, nil
		}
	}
	return answered, cmp.Or(err, errors.New("the model's reply is empty"))
}

// maskStrings masks a request's texts. Encoded images, which have no spaces, are left alone.
func maskStrings(body []byte, mask *session.Mask) []byte {
	const longestWord = 10_000
	return plainjson.MapStrings(body, func(text string) string {
		if len(text) > longestWord && !strings.Contains(text, " ") {
			return text
		}
		return mask.Text(text)
	})
}

func toolsOf(body []byte) string {
	var request struct {
		Tools          json.RawMessage `json:"tools"`
		ResponseFormat json.RawMessage `json:"response_format"`
		Text           json.RawMessage `json:"text"`
	}
	_ = json.Unmarshal(body, &request) // a request that cannot be read has none
	return strings.TrimSpace(string(request.Tools) + "\n" + string(request.ResponseFormat) + string(request.Text))
}

// decisionIn returns the part of a program's reply that says what to do, so that
// replies which differ only in their reasoning count as one.
func decisionIn(reply string) string {
	for _, line := range slices.Backward(strings.Split(reply, "\n")) {
		// A tool call is its name and its arguments, on a line of its own.
		if tool, arguments, found := strings.Cut(line, " {"); found && !strings.ContainsAny(tool, ` "{`) && json.Valid([]byte("{"+arguments)) {
			return tool + " " + decisionIn("{"+arguments)
		}
	}
	fields, _ := llm.FindObject(reply)
	if len(fields) == 0 {
		return strings.TrimSpace(reply)
	}
	for _, prose := range []string{"current_state", "description", "evaluation_previous_goal", "memory", "next_goal", "reason", "reasoning", "thinking", "thought"} {
		delete(fields, prose)
	}
	return plainjson.Text(fields)
}
