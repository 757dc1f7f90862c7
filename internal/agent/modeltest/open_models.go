package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"net/http"
	"strings"
	"testing"
)

// openModel stands in for a server such as vLLM, with a model that is trained to use a screen.
type openModel struct {
	// write gives the calls for a gesture at a point in the model's coordinates.
	write func(gesture Gesture, at image.Point) answerPiece
	// Unless it points in thousandths, it points in the pixels of the image as
	// the server resizes it: each side to the nearest multiple of 28.
	thousandths bool
	// parsesCalls has the server move tool calls out of the answer.
	parsesCalls bool
}

// answerPiece has one of its fields set, by the model's syntax.
type answerPiece struct {
	toolArguments []string
	tarsCalls     []string
	holoAction    string
}

func (m openModel) start(t testing.TB, viewport image.Point, model func(View) Batch) *Server[View] {
	server := &Server[View]{}
	server.start(t, "/v1/chat/completions", func(_ *http.Request, data []byte) (*Raw, error) {
		view, err := readOpenRequest(data)
		if err != nil {
			return nil, err
		}
		server.accept(view)
		batch := model(view)
		if batch.Raw != nil || view.Plain {
			return Completion{Content: batch.Say, Raw: batch.Raw}.raw(), nil
		}
		space := thousandths()
		if !m.thousandths {
			space = view.newestImage().Add(image.Pt(14, 14)).Div(28).Mul(28)
		}
		var whole answerPiece
		for _, gesture := range batch.Gestures {
			piece := m.write(gesture, rescale(gesture.At, viewport, space))
			whole = answerPiece{append(whole.toolArguments, piece.toolArguments...), append(whole.tarsCalls, piece.tarsCalls...), piece.holoAction}
		}
		completion, err := m.complete(view.System, batch.Say, whole)
		if batch.Cut {
			completion.Finish = "length"
		}
		return completion.raw(), err
	})
	server.URL += "/v1"
	return server
}

func readOpenRequest(data []byte) (View, error) {
	body, err := strictly[chatBody](data)
	if err != nil {
		return View{}, err
	}
	view := View{MaxOutput: body.MaxTokens, Effort: body.ReasoningEffort}
	if body.ResponseFormat.Type != "" || len(body.Messages)%2 != 0 {
		return view, errors.New("a forced format suppresses the model's syntax, and a request ends with the user")
	}
	for i, message := range body.Messages {
		if want := []string{"assistant", "user"}[i%2]; i == 0 && message.Role != "system" || i > 0 && message.Role != want {
			return view, errors.New("after the system message, roles must alternate")
		}
		parts := []chatPart{{Type: "text"}}
		if json.Unmarshal(message.Content, &parts[0].Text) != nil {
			if parts, err = strictly[[]chatPart](message.Content); err != nil {
				return view, err
			}
		}
		for _, part := range parts {
			switch {
			case part.Type == "image_url" && message.Role == "user":
				err = errors.Join(err, view.addDataURL(part.ImageURL.URL))
			case part.Text == "":
				return view, fmt.Errorf("messages.%d has an empty part", i)
			case i == 0:
				view.System = part.Text
			case message.Role == "user":
				view.addText(part.Text)
			default:
				view.addReply()
			}
		}
	}
	if view.Plain = strings.Contains(view.System, "You check the work"); len(view.Images) == 0 || len(view.Images) > 3 {
		return view, fmt.Errorf("the request has %d images, and 1 to 3 fit", len(view.Images))
	}
	return view, err
}

// complete refuses an action that the system prompt does not offer.
func (m openModel) complete(system, say string, answer answerPiece) (Completion, error) {
	var offered []string
	completion := Completion{Content: say}
	var parsed []string
	for _, arguments := range answer.toolArguments {
		offered = append(offered, "<tools>", strings.Split(arguments, `"`)[3])
		if m.parsesCalls {
			parsed = append(parsed, `{"id":"1","type":"function","function":{"name":"computer_use","arguments":`+quoted(arguments)+"}}")
			completion.Extra, completion.Finish = `"tool_calls":[`+strings.Join(parsed, ",")+"]", "tool_calls"
		} else {
			completion.Content += "\n<tool_call>\n" + `{"name": "computer_use", "arguments": ` + arguments + "}\n</tool_call>"
		}
	}
	for _, call := range answer.tarsCalls {
		offered = append(offered, call[:strings.Index(call, "(")+1])
		completion.Content = "Thought: " + say + "\nAction: " + strings.Join(answer.tarsCalls, "\n\n")
	}
	if answer.holoAction != "" {
		offered = append(offered, strings.Split(answer.holoAction, `"`)[3])
		completion.Content = `{"note": "", "thought": ` + quoted(say) + `, "action": ` + answer.holoAction + "}"
	}
	for _, name := range offered {
		if !strings.Contains(system, name) {
			return completion, fmt.Errorf("the system prompt does not offer %s", name)
		}
	}
	return completion, nil
}

func qwenAnswer(gesture Gesture, at image.Point) answerPiece {
	click, text := fmt.Sprintf(`{"action": "left_click", "coordinate": [%d, %d]}`, at.X, at.Y), quoted(gesture.Text)
	return answerPiece{toolArguments: map[string][]string{
		"click":    {click},
		"fill":     {click, `{"action": "type", "text": ` + text + "}"},
		"navigate": {`{"action": "visit_url", "url": ` + text + "}"},
		"dialog":   {`{"action": "answer_dialog", "accept": true}`},
		"ask":      {`{"action": "ask_user_question", "question": ` + text + "}"},
		"fail":     {`{"action": "terminate", "status": "failure", "text": ` + text + "}"},
		"done":     {`{"action": "terminate", "status": "success", "answer": ` + text + "}"},
	}[gesture.Verb]}
}

func faraAnswer(gesture Gesture, at image.Point) answerPiece {
	if gesture.Verb != "fill" {
		return qwenAnswer(gesture, at)
	}
	return answerPiece{toolArguments: []string{fmt.Sprintf(
		`{"action": "type", "coordinate": [%d, %d], "text": %s, "press_enter": false, "delete_existing_text": true}`, at.X, at.Y, quoted(gesture.Text))}}
}

func tarsAnswer(gesture Gesture, at image.Point) answerPiece {
	click, content := fmt.Sprintf("click(start_box='<|box_start|>(%d,%d)<|box_end|>')", at.X, at.Y), "(content='"+gesture.Text+"')"
	return answerPiece{tarsCalls: map[string][]string{
		"click": {click}, "fill": {click, "type" + content}, "navigate": {"navigate" + content}, "dialog": {"answer_dialog(accept='true')"},
		"ask": {"call_user" + content}, "fail": {"give_up" + content}, "done": {"finished" + content},
	}[gesture.Verb]}
}

func holoAnswer(gesture Gesture, at image.Point) answerPiece {
	point, content := fmt.Sprintf(`"element": "it", "x": %d, "y": %d}`, at.X, at.Y), `"content": `+quoted(gesture.Text)
	return answerPiece{holoAction: `{"action": ` + map[string]string{
		"click": `"click_element", ` + point, "fill": `"write_element_abs", "press_enter": false, ` + content + ", " + point,
		"navigate": `"goto", "url": ` + quoted(gesture.Text) + "}", "dialog": `"answer_dialog", "accept": true}`,
		"ask": `"ask_user", ` + content + "}", "fail": `"give_up", ` + content + "}", "done": `"answer", ` + content + "}",
	}[gesture.Verb]}
}
