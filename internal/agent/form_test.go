package agent_test

import (
	"fmt"
	"image"
	"net/http"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/agent"
	"github.com/tabstep/tabstep/internal/agent/modeltest"
	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

type (
	prompt     = modeltest.Prompt
	completion = modeltest.Completion
)

func signUp(p prompt) completion {
	return modeltest.Follow(
		modeltest.Move{Action: "type", Name: "Name", Value: "张三"},
		modeltest.Move{Action: "select", Name: "City", Value: "上海"},
		modeltest.Move{Action: "click", Name: "Submit"},
	)(p)
}

func failing(status int, body string) completion {
	return completion{Raw: &modeltest.Raw{Status: status, Body: body}}
}

// quirkyServers each behave as one kind of real server does. calls counts requests from 1.
func quirkyServers() map[string]func(p prompt, calls int) completion {
	const decoy = `{"reason":"no","action":"click","target":"E2"}`
	return map[string]func(prompt, int) completion{
		"reasoning model": func(p prompt, _ int) completion {
			switch {
			case p.MaxTokens != 0:
				return failing(400, `{"error":{"message":"Unsupported parameter. Use 'max_completion_tokens' instead.","param":"max_tokens"}}`)
			case p.Temperature != nil:
				return failing(400, `{"error":{"message":"Only the default (1) value is supported.","param":"temperature"}}`)
			}
			return signUp(p)
		},
		"Ollama": func(p prompt, _ int) completion {
			if p.MaxTokens == 0 || p.Temperature == nil { // it would ramble on
				return completion{Content: decoy, Finish: "length"}
			}
			return completion{Content: signUp(p).Content, Extra: fmt.Sprintf(`"reasoning":%q`, decoy)}
		},
		"vLLM without a reasoning parser": func(p prompt, _ int) completion {
			if p.System != "" {
				return failing(400, `{"object":"error","message":"System role not supported","code":400}`)
			}
			return completion{Content: "Not " + decoy + ".\n</think>\n" + signUp(p).Content}
		},
		"llama.cpp skipping the grammar": func(p prompt, calls int) completion {
			switch calls {
			case 1:
				return failing(http.StatusServiceUnavailable, `{"error":{"message":"Loading model","code":503}}`)
			case 2:
				return completion{Content: decoy, Finish: "length"}
			case 4:
				return completion{Extra: fmt.Sprintf(`"reasoning_content":%q`, decoy)}
			}
			return completion{Content: "<think>" + decoy + "</think>Here:\n```json\n" + signUp(p).Content + "\n```"}
		},
		"no structured output, and no cap": func(p prompt, _ int) completion {
			switch {
			case p.Format != "":
				return failing(422, `{"detail":[{"loc":["body","response_format","type"],"msg":"Input should be 'text'"}]}`)
			case p.MaxTokens+p.MaxCompletionTokens != 0:
				return failing(400, `{"error":"unknown field max_tokens or max_completion_tokens"}`)
			}
			return signUp(p)
		},
		"OpenRouter": func(p prompt, calls int) completion {
			switch {
			case p.Format == "json_schema":
				return failing(404, `{"error":{"message":"No endpoints found that can handle the requested parameters.","code":404}}`)
			case p.Format == "json_object":
				return failing(400, `{"error":{"message":"Provider returned error","metadata":{"raw":"response_format is unavailable"}}}`)
			case calls == 4:
				return failing(200, `{"error":{"message":"Provider returned error","code":502}}`)
			case calls == 6:
				return completion{Raw: modeltest.Busy(http.StatusTooManyRequests)}
			}
			return signUp(p)
		},
		"no vision": func(p prompt, _ int) completion {
			if p.Images != nil {
				return failing(500, `{"error":{"message":"image input is not supported - you may need to provide the mmproj","code":500}}`)
			}
			return signUp(p)
		},
	}
}

func finishesTheForm(t *testing.T, browser rodscreen.Options, actor session.Agent) {
	t.Helper()
	form := newSite(t)
	config := form.visit(t, "/form.html", browser, actor)
	config.Checks = []session.Check{{Kind: session.CheckText, Want: "Thank you"}}
	for _, step := range modeltest.Start(t, config).End(session.RunDone).Steps {
		if !step.Status.Succeeded() {
			t.Errorf("%s: %s", step.Headline(), step.Result)
		}
	}
	form.received(t, "张三 上海")
}

func TestEachQuirkyServerFinishesTheForm(t *testing.T) {
	for name, quirky := range quirkyServers() {
		t.Run(name, func(t *testing.T) {
			calls := 0
			server := modeltest.NewChat(t, func(p prompt) completion { calls++; return quirky(p, calls) })
			finishesTheForm(t, rodscreen.Options{}, model(t, agent.Options{Model: "openai/m", BaseURL: server.URL}))
			if calls > 9 {
				t.Errorf("four turns took %d requests: a refusal was not remembered", calls)
			}
		})
	}
}

func TestTextOnlyModelFinishesTheForm(t *testing.T) {
	server := modeltest.NewChat(t, func(p prompt) completion {
		if p.Images != nil {
			t.Error("a text-only model was sent an image")
		}
		return signUp(p)
	})
	withoutVersion := strings.TrimSuffix(server.URL, "/v1")
	finishesTheForm(t, rodscreen.Options{}, model(t, agent.Options{Model: "openai/m", BaseURL: withoutVersion, Observe: "tree"}))
}

func TestPointingModelsFinishTheForm(t *testing.T) {
	for _, c := range []struct {
		model           string
		viewport, shown image.Point
	}{
		{"ollama/qwen3-vl", image.Pt(800, 600), image.Pt(800, 600)},
		{"ollama/qwen3-vl", image.Pt(1920, 1080), image.Pt(1280, 720)},
		{"ollama/qwen2.5vl", image.Pt(1920, 1080), image.Pt(1260, 700)},
	} {
		server := modeltest.NewChat(t, func(p prompt) completion {
			scale := p.Images[0].Bounds().Size()
			if scale != c.shown {
				t.Errorf("%v was shown as %v", c.viewport, scale)
			}
			if strings.Contains(p.System, "0 to 1000") {
				scale = image.Pt(1000, 1000)
			}
			if p.Steps() == 3 {
				return signUp(p)
			}
			// The controls are centred, at 20, 50 and 80 percent of the height.
			move := []string{`"type","value":"张三"`, `"select","value":"上海"`, `"click"`}[p.Steps()]
			return completion{Content: fmt.Sprintf(`{"reason":"r","action":%s,"x":%d,"y":%d}`, move, scale.X/2, scale.Y*(2+3*p.Steps())/10)}
		})
		finishesTheForm(t, rodscreen.Options{Width: c.viewport.X, Height: c.viewport.Y},
			model(t, agent.Options{Model: c.model, BaseURL: server.URL, Observe: "pixels"}))
	}
}

func TestRecorderFileFinishesTheForm(t *testing.T) {
	finishesTheForm(t, rodscreen.Options{}, script(t, `{"title": "Sign up", "steps": [
		{"type": "waitForElement", "selectors": [["#name"]]},
		{"type": "click", "selectors": [["aria/Name"], ["#renamed-since"]]},
		{"type": "change", "value": "张三x", "selectors": [["aria/Renamed since"], ["#name"]]},
		{"type": "keyDown", "key": "Backspace"}, {"type": "keyUp", "key": "Backspace"},
		{"type": "change", "value": "上海", "selectors": [["xpath//html/body/form/select"]]},
		{"type": "click", "selectors": [["text/Submit"]], "assertedEvents": [{"type": "navigation"}]},
		{"type": "waitForElement", "selectors": [["text/Thank you"]]},
		{"type": "close"}
	]}`))
}
