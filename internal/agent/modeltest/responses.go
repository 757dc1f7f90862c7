package modeltest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// The request's types have only fields that openai-go v3.111.0 has.
type responsesBody struct {
	Model        string            `json:"model"`
	Instructions string            `json:"instructions"`
	Input        []json.RawMessage `json:"input"`
	MaxOutput    int               `json:"max_output_tokens"`
	Store        *bool             `json:"store"`
	Include      []string          `json:"include"`
	Reasoning    struct {
		Effort  string `json:"effort"`
		Summary string `json:"summary"`
	} `json:"reasoning"`
	Tools []struct {
		Type        string          `json:"type"`
		Name        string          `json:"name"`
		Description string          `json:"description"`
		Parameters  json.RawMessage `json:"parameters"`
		Strict      *bool           `json:"strict"`
	} `json:"tools"`
}

type responsesInput struct {
	Type    string `json:"type"`
	Role    string `json:"role"`
	Content []struct {
		Type     string `json:"type"`
		Text     string `json:"text"`
		ImageURL string `json:"image_url"`
		Detail   string `json:"detail"`
	} `json:"content"`
	CallID       string          `json:"call_id"`
	Output       json.RawMessage `json:"output"`
	Acknowledged []struct {
		ID      string `json:"id"`
		Code    string `json:"code"`
		Message string `json:"message"`
	} `json:"acknowledged_safety_checks"`
}

// openCall is a call that has yet to be answered.
type openCall struct{ id, answer, check string }

// responsesServer takes the items of a response back only whole, in order and unchanged.
type responsesServer struct {
	viewport image.Point
	// outputs has the items of each response under the id of its first, and calls has its calls.
	outputs map[string][]string
	calls   map[string][]openCall
}

func newResponses(t testing.TB, viewport image.Point, model func(View) Batch) *Server[View] {
	server := &Server[View]{}
	state := &responsesServer{viewport: viewport, outputs: map[string][]string{}, calls: map[string][]openCall{}}
	server.start(t, "/v1/responses", func(r *http.Request, data []byte) (*Raw, error) {
		if r.Header.Get("Authorization") != "Bearer "+Key {
			return &Raw{Status: http.StatusUnauthorized, Body: `{"error":{"message":"Incorrect API key provided."}}`}, nil
		}
		view, functions, err := state.read(data)
		if err != nil {
			return nil, err
		}
		server.accept(view)
		return state.answer(view, functions, model(view))
	})
	server.URL += "/v1"
	return server
}

func (s *responsesServer) read(data []byte) (view View, functions []string, err error) {
	body, err := strictly[responsesBody](data)
	if err != nil {
		return view, nil, err
	}
	view = View{System: body.Instructions, MaxOutput: body.MaxOutput, Effort: body.Reasoning.Effort, Plain: len(body.Tools) == 0}
	if body.Model == "" || body.Store == nil || *body.Store || !slices.Contains(body.Include, "reasoning.encrypted_content") {
		return view, nil, errors.New("a request needs a model, store:false, and the encrypted reasoning included")
	}
	for i, tool := range body.Tools {
		isComputer := i == 0 && tool.Type == "computer" && tool.Name == ""
		if !isComputer && (i == 0 || tool.Type != "function" || tool.Name == "" || tool.Parameters == nil || tool.Strict == nil) {
			return view, nil, fmt.Errorf("tools[%d] is neither the computer tool nor a whole function", i)
		}
		functions = append(functions, tool.Name)
	}
	var open []openCall
	for rest := body.Input; len(rest) > 0; {
		var head struct{ ID string }
		if err := json.Unmarshal(rest[0], &head); err != nil {
			return view, nil, err
		}
		output, issued := s.outputs[head.ID]
		if !issued {
			if open, err = readResponsesInput(&view, rest[0], open); err != nil {
				return view, nil, err
			}
			rest = rest[1:]
			continue
		}
		if len(open) > 0 || len(rest) < len(output) || !slices.EqualFunc(output, rest[:len(output)], func(a string, b json.RawMessage) bool { return a == escaped(b) }) {
			return view, nil, fmt.Errorf("the items from %s on were changed, or a call before them has no output", head.ID)
		}
		view.addReply()
		open, rest = s.calls[head.ID], rest[len(output):]
	}
	if len(open) > 0 || view.Text == "" && view.Replies == 0 || len(view.Images) == 0 && !view.Plain {
		return view, nil, errors.New("a call has no output, or the input has no task or no screenshot")
	}
	return view, functions, nil
}

// escaped makes two spellings of one JSON value equal: a client may write < as \u003c.
func escaped(raw json.RawMessage) string {
	var text bytes.Buffer
	json.HTMLEscape(&text, []byte(compact(raw)))
	return text.String()
}

// readResponsesInput reads an item of the client's own, and returns the calls that are still open.
func readResponsesInput(view *View, raw json.RawMessage, open []openCall) ([]openCall, error) {
	item, err := strictly[responsesInput](raw)
	if err != nil {
		return nil, err
	}
	if item.Role == "user" && len(open) == 0 && len(item.Content) > 0 {
		for _, part := range item.Content {
			switch {
			case part.Type == "input_text" && part.Text != "":
				view.addText(part.Text)
			case part.Type == "input_image" && part.Detail != "":
				err = errors.Join(err, view.addDataURL(part.ImageURL))
			default:
				return nil, errors.New("a part must be a text, or an image with its detail")
			}
		}
		return nil, err
	}
	if len(open) == 0 || item.Type != open[0].answer || item.CallID != open[0].id {
		return nil, fmt.Errorf("%s %s answers no open call", item.Type, item.CallID)
	}
	var acknowledged string
	for _, check := range item.Acknowledged {
		acknowledged += check.ID
	}
	if acknowledged != open[0].check {
		return nil, fmt.Errorf("the pending safety check is %q, and %q is acknowledged", open[0].check, acknowledged)
	}
	view.Acknowledged = view.Acknowledged || acknowledged != ""
	if item.Type == "function_call_output" {
		text, err := strictly[string](item.Output)
		view.addText(text)
		return open[1:], err
	}
	screenshot, err := strictly[struct {
		Type     string `json:"type"`
		ImageURL string `json:"image_url"`
	}](item.Output)
	if err != nil || screenshot.Type != "computer_screenshot" {
		return nil, errors.New("the output of a computer call is a computer_screenshot and nothing else")
	}
	return open[1:], view.addDataURL(screenshot.ImageURL)
}

func (s *responsesServer) answer(view View, functions []string, batch Batch) (*Raw, error) {
	if batch.Raw != nil {
		return batch.Raw, nil
	}
	id := fmt.Sprintf("rs_%d", len(s.outputs))
	items := []string{fmt.Sprintf(`{"type":"reasoning","id":%q,"summary":[{"type":"summary_text","text":%s}],"encrypted_content":"sealed <%[1]s>"}`, id, quoted(batch.Say))}
	var calls []openCall
	var actions []string
	endComputerCall := func() {
		if actions == nil {
			return
		}
		call, checks := openCall{id: fmt.Sprintf("call_%s_%d", id, len(calls)), answer: "computer_call_output"}, ""
		if batch.SafetyCheck != "" && calls == nil {
			call.check = "check_" + id
			checks = fmt.Sprintf(`{"id":%q,"code":"malicious_instructions","message":%s}`, call.check, quoted(batch.SafetyCheck))
		}
		items = append(items, fmt.Sprintf(`{"type":"computer_call","id":"cu_%s","call_id":%[1]q,"status":"completed","pending_safety_checks":[%s],"actions":[%s]}`,
			call.id, checks, strings.Join(actions, ",")))
		calls, actions = append(calls, call), nil
	}
	if view.Plain {
		batch.Gestures = []Gesture{{Verb: "done", Text: batch.Say}}
	}
	for _, gesture := range batch.Gestures {
		if gesture.Verb == "click" || gesture.Verb == "fill" {
			at := rescale(gesture.At, s.viewport, view.newestImage())
			if actions = append(actions, fmt.Sprintf(`{"type":"click","button":"left","x":%d,"y":%d,"keys":null}`, at.X, at.Y)); gesture.Verb == "fill" {
				actions = append(actions, `{"type":"type","text":`+quoted(gesture.Text)+"}")
			}
			continue
		}
		if endComputerCall(); gesture.Verb == "done" {
			items = append(items, fmt.Sprintf(`{"type":"message","id":"msg_%s","role":"assistant","status":"completed","phase":"final_answer",`+
				`"content":[{"type":"output_text","text":%s,"annotations":[]}]}`, id, quoted(gesture.Text)))
			continue
		}
		name, arguments := functionFor(gesture)
		if !slices.Contains(functions, name) {
			return nil, fmt.Errorf("no function %s is declared", name)
		}
		call := openCall{id: fmt.Sprintf("call_%s_%d", id, len(calls)), answer: "function_call_output"}
		items = append(items, fmt.Sprintf(`{"type":"function_call","id":"fc_%s","call_id":%[1]q,"name":%q,"arguments":%s,"status":"completed"}`, call.id, name, quoted(arguments)))
		calls = append(calls, call)
	}
	endComputerCall()
	status := `"completed"`
	if batch.Cut {
		status = `"incomplete","incomplete_details":{"reason":"max_output_tokens"}`
	}
	for _, item := range items {
		s.outputs[id] = append(s.outputs[id], escaped(json.RawMessage(item)))
	}
	s.calls[id] = calls
	return &Raw{Body: fmt.Sprintf(`{"id":"resp_1","object":"response","status":%s,"error":null,"output":[%s],`+
		`"usage":{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d}}`, status, strings.Join(items, ","), InputTokens, OutputTokens, InputTokens+OutputTokens)}, nil
}

// functionFor returns the call of one of tabstep's own functions.
func functionFor(gesture Gesture) (name, arguments string) {
	switch gesture.Verb {
	case "ask":
		return "ask_user", `{"question":` + quoted(gesture.Text) + "}"
	case "fail":
		return "give_up", `{"reason":` + quoted(gesture.Text) + "}"
	case "dialog":
		return "answer_dialog", `{"accept":true}`
	}
	return gesture.Verb, `{"url":` + quoted(gesture.Text) + "}"
}
