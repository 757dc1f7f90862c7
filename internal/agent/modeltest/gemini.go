package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// The request's types have only fields that google.golang.org/genai v1.85.0 has.
type geminiBody struct {
	System   geminiContent   `json:"systemInstruction"`
	Contents []geminiContent `json:"contents"`
	Tools    []struct {
		ComputerUse *struct {
			Environment string `json:"environment"`
		} `json:"computerUse"`
		Functions []struct {
			Name        string          `json:"name"`
			Description string          `json:"description"`
			Schema      json.RawMessage `json:"parametersJsonSchema"`
		} `json:"functionDeclarations"`
	} `json:"tools"`
	Config struct {
		MaxOutput int `json:"maxOutputTokens"`
		Thinking  struct {
			IncludeThoughts bool   `json:"includeThoughts"`
			Level           string `json:"thinkingLevel"`
		} `json:"thinkingConfig"`
	} `json:"generationConfig"`
}

type geminiContent struct {
	Role  string          `json:"role"`
	Parts json.RawMessage `json:"parts"`
}

type geminiImage struct {
	InlineData *struct {
		MIMEType string `json:"mimeType"`
		Data     []byte `json:"data"`
	} `json:"inlineData"`
}

type geminiPart struct {
	Text string `json:"text"`
	geminiImage
	FunctionResponse *struct {
		ID       string            `json:"id"`
		Name     string            `json:"name"`
		Response map[string]string `json:"response"`
		Parts    []geminiImage     `json:"parts"`
	} `json:"functionResponse"`
}

type geminiCall struct {
	id, name, args string
	// builtIn is set for an action of Computer Use, and checked for one with a safety decision.
	builtIn, checked bool
}

// currentCalls and earlierCalls write a click or a fill in each vocabulary, without the braces of their arguments.
func currentCalls(gesture Gesture, point string) []geminiCall {
	calls := []geminiCall{{name: "click", args: point}}
	if gesture.Verb == "fill" {
		calls = append(calls, geminiCall{name: "type", args: `"press_enter":false,"text":` + quoted(gesture.Text)})
	}
	return calls
}

func earlierCalls(gesture Gesture, point string) []geminiCall {
	if gesture.Verb == "fill" {
		return []geminiCall{{name: "type_text_at", args: point + `,"text":` + quoted(gesture.Text)}}
	}
	return []geminiCall{{name: "click_at", args: point}}
}

// geminiState takes a turn of the model's back only with its parts and signature unchanged.
type geminiState struct {
	viewport   image.Point
	vocabulary func(Gesture, string) []geminiCall
	// issued has the calls of each turn, under its parts.
	issued map[string][]geminiCall
}

func geminiServer(vocabulary func(Gesture, string) []geminiCall) func(testing.TB, image.Point, func(View) Batch) *Server[View] {
	return func(t testing.TB, viewport image.Point, model func(View) Batch) *Server[View] {
		server := &Server[View]{}
		state := &geminiState{viewport: viewport, vocabulary: vocabulary, issued: map[string][]geminiCall{}}
		server.start(t, "/v1beta/models/gemini-", func(r *http.Request, data []byte) (*Raw, error) {
			if r.Header.Get("X-Goog-Api-Key") != Key {
				return &Raw{Status: http.StatusBadRequest, Body: `{"error":{"code":400,"message":"API key not valid.","details":[{"reason":"API_KEY_INVALID"}]}}`}, nil
			}
			if !strings.HasSuffix(r.RequestURI, ":generateContent") {
				return nil, fmt.Errorf("%s is not generateContent", r.RequestURI)
			}
			view, functions, err := state.read(data)
			if err != nil {
				return nil, err
			}
			server.accept(view)
			return state.answer(view, functions, model(view))
		})
		return server
	}
}

func (s *geminiState) read(data []byte) (view View, functions []string, err error) {
	body, err := strictly[geminiBody](data)
	if err != nil {
		return view, nil, err
	}
	system, err := strictly[[]geminiPart](body.System.Parts)
	if err != nil || len(system) != 1 || len(body.Contents) == 0 || body.Contents[0].Role != "user" || body.Contents[len(body.Contents)-1].Role != "user" {
		return view, nil, errors.New("a request needs a system instruction, and contents that start and end with the user")
	}
	view = View{System: system[0].Text, MaxOutput: body.Config.MaxOutput, Effort: strings.ToLower(body.Config.Thinking.Level), Plain: len(body.Tools) == 0}
	if !slices.Contains([]string{"", "MINIMAL", "LOW", "MEDIUM", "HIGH", "XHIGH"}, body.Config.Thinking.Level) {
		return view, nil, errors.New("unknown thinking level")
	}
	if !view.Plain && (body.Tools[0].ComputerUse == nil || body.Tools[0].ComputerUse.Environment != "ENVIRONMENT_BROWSER") {
		return view, nil, errors.New("the first tool must be Computer Use for a browser")
	}
	for _, tool := range body.Tools {
		for _, function := range tool.Functions {
			functions = append(functions, function.Name)
		}
	}
	lastReply := -1
	for i, content := range body.Contents {
		if content.Role == "model" {
			lastReply = i
		}
	}
	var open []geminiCall
	for i, content := range body.Contents {
		calls, issued := s.issued[compact(content.Parts)]
		switch {
		case content.Role == "user":
			err, open = readGeminiTurn(&view, content.Parts, open, i > lastReply), nil
		case content.Role == "model" && issued && open == nil:
			view.addReply()
			open = calls
		default:
			err = errors.New("the model's turn was changed, or the calls before it have no response")
		}
		if err != nil {
			return view, nil, fmt.Errorf("contents[%d]: %w", i, err)
		}
	}
	return view, functions, nil
}

// readGeminiTurn wants a turn after calls to hold their responses and nothing else.
func readGeminiTurn(view *View, raw json.RawMessage, open []geminiCall, newest bool) error {
	parts, err := strictly[[]geminiPart](raw)
	if err != nil || len(parts) == 0 || open != nil && len(parts) != len(open) {
		return errors.Join(err, errors.New("a turn needs parts, and one for each call before it"))
	}
	for i, part := range parts {
		images := []geminiImage{part.geminiImage}
		switch response := part.FunctionResponse; {
		case (response != nil) != (open != nil) || part == (geminiPart{}):
			return fmt.Errorf("parts[%d] is empty, or is a function response out of place", i)
		case response == nil:
			view.addText(part.Text)
		case response.Name != open[i].name || response.ID != open[i].id:
			return fmt.Errorf("parts[%d] does not answer %s", i, open[i].name)
		case open[i].builtIn && (response.Response["url"] == "" || newest && len(response.Parts) != 1):
			return fmt.Errorf("the response to %s needs the page's url and a screenshot", response.Name)
		case open[i].checked != (response.Response["safety_acknowledgement"] == "true"):
			return errors.New("a safety decision, and nothing else, must be acknowledged")
		default:
			view.addText(response.Response["output"] + response.Response["error"])
			images, view.Acknowledged = response.Parts, view.Acknowledged || open[i].checked
		}
		for _, each := range images {
			if each.InlineData != nil && (each.InlineData.MIMEType != "image/png" || view.addImage(each.InlineData.Data) != nil) {
				return errors.New("an image must be a PNG")
			}
		}
	}
	return nil
}

func (s *geminiState) answer(view View, functions []string, batch Batch) (*Raw, error) {
	if batch.Raw != nil {
		return batch.Raw, nil
	}
	turn := len(s.issued)
	parts := []string{fmt.Sprintf(`{"text":%s,"thought":true,"thoughtSignature":"c2ln%04d"}`, quoted(batch.Say), turn)}
	if view.Plain {
		batch.Gestures = []Gesture{{Verb: "done", Text: batch.Say}}
	}
	var calls []geminiCall
	for _, gesture := range batch.Gestures {
		switch at := rescale(gesture.At, s.viewport, thousandths()); gesture.Verb {
		case "done":
			parts = append(parts, `{"text":`+quoted(gesture.Text)+"}")
		case "click", "fill":
			calls = append(calls, s.vocabulary(gesture, fmt.Sprintf(`"x":%d,"y":%d`, at.X, at.Y))...)
		default:
			name, args := functionFor(gesture)
			if name != "navigate" && !slices.Contains(functions, name) {
				return nil, fmt.Errorf("no function %s is declared", name)
			}
			calls = append(calls, geminiCall{name: name, args: args[1 : len(args)-1]})
		}
	}
	for i := range calls {
		call := &calls[i]
		call.id, call.builtIn, call.checked = fmt.Sprintf("call-%d-%d", turn, i), !slices.Contains(functions, call.name), i == 0 && batch.SafetyCheck != ""
		if call.checked {
			call.args += `,"safety_decision":{"decision":"require_confirmation","explanation":` + quoted(batch.SafetyCheck) + "}"
		}
		parts = append(parts, fmt.Sprintf(`{"functionCall":{"id":%q,"name":%q,"args":{%s}}}`, call.id, call.name, call.args))
	}
	list, finish := "["+strings.Join(parts, ",")+"]", "STOP"
	if s.issued[compact(json.RawMessage(list))] = calls; batch.Cut {
		finish = "MAX_TOKENS"
	}
	return &Raw{Body: fmt.Sprintf(`{"candidates":[{"content":{"role":"model","parts":%s},"finishReason":%q}],`+
		`"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":%d,"thoughtsTokenCount":10,"totalTokenCount":%d}}`,
		list, finish, InputTokens, OutputTokens-10, InputTokens+OutputTokens)}, nil
}
