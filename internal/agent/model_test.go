package agent

import (
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/agent/modeltest"
	"github.com/tabstep/tabstep/internal/fakescreen"
	"github.com/tabstep/tabstep/session"
)

func environment(pairs ...string) func(string) string {
	return func(name string) string {
		for _, pair := range pairs {
			if value, found := strings.CutPrefix(pair, name+"="); found {
				return value
			}
		}
		return ""
	}
}

// This test only works addresses out; it dials none.
func TestEndpointsAndKeys(t *testing.T) {
	keys := []string{"OPENAI_API_KEY=open\n", "OPENROUTER_API_KEY=router", "ANTHROPIC_API_KEY=claude"}
	for _, c := range []struct{ model, base, variable, want string }{
		{"openai/gpt", "", "", "gpt https://api.openai.com/v1 open"},
		{"OpenAI/Qwen/Qwen3-VL", "gpu:8000/v1/chat/completions/", "", "Qwen/Qwen3-VL http://gpu:8000/v1 open"},
		{"openai/a/b", "openrouter.ai/api/v1", "", "a/b https://openrouter.ai/api/v1 router"},
		{"openai/x", "", "OPENAI_BASE_URL=http://gpu/v1", "x http://gpu/v1 open"},
		{"ollama/qwen3-vl:8b", "", "", "qwen3-vl:8b http://localhost:11434/v1 "},
		{"ollama/x", "", "OLLAMA_HOST=0.0.0.0", "x http://localhost:11434/v1 "},
		{"ollama/x", "", "OLLAMA_HOST=gpu.lan:99", "x http://gpu.lan:99/v1 "},
		{"ollama/x", "10.0.0.2:11434", "", "x http://10.0.0.2:11434/v1 "},
		{"gemini/g", "", "GEMINI_API_KEY=g", "g https://generativelanguage.googleapis.com g"},
		{"gemini/g", "https://relay.test/v1beta/openai/", "GOOGLE_API_KEY=g", "g https://relay.test g"},
		{"anthropic/c", "", "", "c https://api.anthropic.com claude"},
		{"anthropic/c", "https://relay.test/a/v1/", "", "c https://relay.test/a claude"},
	} {
		_, settings, err := Options{Model: c.model, BaseURL: c.base, Getenv: environment(append(keys, c.variable)...)}.settings()
		if err != nil {
			t.Fatal(err)
		}
		if got := settings.Name + " " + settings.BaseURL.String() + " " + settings.Key; got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestBadOptionsNameTheFix(t *testing.T) {
	const base = "http://models.invalid"
	for want, options := range map[string]Options{
		"write anthropic/NAME":                               {Model: "gpt-5"},
		`unknown model "mistral/x"`:                          {Model: "mistral/x"},
		"set GEMINI_API_KEY":                                 {Model: "gemini/x"},
		"has its family in it: UI-TARS, Fara, Holo, Qwen-VL": {Model: "ollama/llama3", Toolset: "native"},
		"set OPENAI_API_KEY":                                 {Model: "openai/x"},
		"set OPENROUTER_API_KEY":                             {Model: "openai/x", BaseURL: "https://openrouter.ai/api/v1"},
		"set ANTHROPIC_API_KEY":                              {Model: "anthropic/x"},
		"holds a line break":                                 {Model: "openai/x", Getenv: environment("OPENAI_API_KEY=a\nb")},
		"--base-url http://":                                 {Model: "openai/x", BaseURL: "ftp://host"},
		"use marks, tree, both":                              {Model: "ollama/x", Observe: "dom"},
		"use pixels or normalized":                           {Model: "ollama/x", Coords: "percent"},
		`add [prices."ollama/x"]`:                            {Model: "ollama/x", NeedPrice: true},
		"below zero":                                         {Model: "ollama/x", Prices: map[string]Price{"x": {Input: -1}}},
		"use browser or computer":                            {Model: "anthropic/x", BaseURL: base, Toolset: "bash"},
		`has no member "fly"`:                                {Model: "anthropic/x", BaseURL: base, Enable: []string{"fly"}},
		"keep one":                                           {Model: "anthropic/x", BaseURL: base, Enable: []string{"zoom"}, Disable: []string{"zoom"}},
		"every member of the toolset":                        {Model: "anthropic/x", BaseURL: base, Disable: modeltest.BrowserMembers()},
		"--max-output-tokens is -1; gi":                      {Model: "ollama/x", MaxOutputTokens: -1},
	} {
		if _, err := NewModel(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func runVerified(t *testing.T, model, url string) session.Snapshot {
	t.Helper()
	verified, err := NewModel(Options{
		Model: model, BaseURL: url, Verify: true, Prices: map[string]Price{model: {Input: 1, Output: 20}},
		Getenv: environment("ANTHROPIC_AUTH_TOKEN=" + modeltest.Key),
	})
	if err != nil {
		t.Fatal(err)
	}
	last := modeltest.Start(t, session.Config{
		Screen: fakescreen.New(), Agent: verified, Approval: session.ApproveNone, Run: session.Run{Task: "Press Submit"},
	}).End(session.RunDone)
	if len(last.Steps) != 3 || last.Steps[0].Status != session.Failed || last.Steps[1].Action.Kind != session.Click {
		t.Fatalf("got %d steps, the first %+v", len(last.Steps), last.Steps[0])
	}
	// Three turns and two verdicts, at $0.002 each.
	if cost := *last.Usage.Cost; cost < 0.00999 || cost > 0.01001 {
		t.Errorf("the run cost %v", cost)
	}
	return last
}

func verdict(page string, images int) string {
	if images == 1 && strings.Contains(page, "Press Submit") && strings.Contains(page, `status "`) {
		return `{"reason": "it was submitted", "done": true}`
	}
	return "```json\n" + `{"reason": "the button is still grey", "done": false}` + "\n```"
}

func TestVerifySendsAnEarlyDoneBack(t *testing.T) {
	actor := modeltest.Follow(modeltest.Move{Action: "done"}, modeltest.Move{Action: "click", Name: "Submit"})
	server := modeltest.NewChat(t, func(prompt modeltest.Prompt) modeltest.Completion {
		if strings.Contains(prompt.System, "You check the work") {
			return modeltest.Completion{Content: verdict(prompt.Text, len(prompt.Images))}
		}
		return actor(prompt)
	})
	runVerified(t, "openai/x", server.URL)
	modeltest.Contains(t, server.Requests()[2].Text, "not done: the button is still grey")
}

func TestVerifySendsClaudesEarlyDoneBack(t *testing.T) {
	actor := modeltest.Replies(modeltest.Message{Text: "All done."},
		modeltest.Message{Calls: []modeltest.Call{{Name: "browser.left_click", Input: `{"target":{"type":"ref","ref":"E1"}}`}}})
	server := modeltest.NewMessages(t, func(c modeltest.Conversation) modeltest.Message {
		if c.Toolset == "" {
			return modeltest.Message{Text: verdict(c.Text, c.Images)}
		}
		return actor(c)
	})
	runVerified(t, "anthropic/x", server.URL)
	modeltest.Contains(t, server.Requests()[2].Text, "not done: the button is still grey")
}

func TestOnlyAClearYesPassesVerification(t *testing.T) {
	for _, answer := range []string{"", "yes", `{"done": null}`, `{"done": true} {"done": false}`, `{"done": true, "done": false}`, `{"done": tru`} {
		if objection(answer) == "" {
			t.Errorf("%q passed", answer)
		}
	}
}
