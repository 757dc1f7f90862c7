package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tabstep/tabstep/assets"
	"github.com/tabstep/tabstep/internal/testapps"
	"github.com/tabstep/tabstep/session"
)

const dummyKey = "sk-dummy-0123456789"

// countingServer remembers each request as "METHOD PATH", and can be taken down.
type countingServer struct {
	*httptest.Server
	mu   sync.Mutex
	seen []string
	down bool
}

func newCountingServer(t testing.TB, handler http.Handler) *countingServer {
	s := &countingServer{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		down := s.down
		if r.URL.Path != "/favicon.ico" {
			s.seen = append(s.seen, r.Method+" "+r.URL.Path)
		}
		s.mu.Unlock()
		if down {
			panic(http.ErrAbortHandler)
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

// take returns the requests since it was last called.
func (s *countingServer) take() (seen []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen, s.seen = s.seen, nil
	return seen
}

func (s *countingServer) setDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = down
}

func posts(requests []string) string {
	return strings.Join(slices.DeleteFunc(requests, func(request string) bool { return !strings.HasPrefix(request, "POST") }), ", ")
}

type move struct {
	Reason string `json:"reason"`
	Action string `json:"action"`
	Role   string `json:"role"`
	Name   string `json:"name"`
	Value  string `json:"value"`
}

// purchase buys the demo's kettle. It tries the warranty twice, for a veto and for a dropped write.
func purchase(street string) []move {
	moves := []move{
		{"", "type", "searchbox", "Find a product", "kettle"},
		{"", "click", "button", "Search", ""},
		{"", "click", "link", "Blue Kettle", ""},
		{"", "click", "button", "Add to cart", ""},
		{"", "click", "button", "Add warranty", ""},
		{"", "click", "button", "Add warranty", ""},
		{"", "click", "link", "Checkout", ""},
		{"", "type", "textbox", "Full name", "Ada Lovelace"},
		{"", "type", "textbox", "Street address", street},
		{"", "select", "combobox", "Country", "United Kingdom"},
		{"", "click", "button", "Place order", ""},
		{"", "done", "", "", "Bought"},
	}
	for i := range moves {
		moves[i].Reason = fmt.Sprint("This is move ", i, ".")
	}
	return moves
}

// shopModel plays a model for each library. It keeps no state, so that a fork can ask it at any point.
type shopModel struct {
	testing.TB
	mu    sync.Mutex
	moves []move
}

func (m *shopModel) follow(moves []move) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.moves = moves
}

func (m *shopModel) move(n int) move {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.moves[min(n, len(m.moves)-1)]
}

func (m *shopModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := must(io.ReadAll(r.Body))
	request := decode[struct {
		Stream   bool
		Messages []struct{ Role string }
	}](m, string(body))
	if r.Header.Get("Authorization") != "Bearer "+dummyKey {
		m.Errorf("the model was sent the key %q", r.Header.Get("Authorization"))
	}
	prompt := strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\"`, `"`, `\u003c`, "<", `\u003e`, ">").Replace(string(body))
	answer := m.answer(prompt, len(slices.DeleteFunc(request.Messages, func(m struct{ Role string }) bool { return m.Role != "assistant" })))
	quoted := func(text string) []byte { return must(json.Marshal(text)) }
	const usage = `"usage":{"prompt_tokens":100,"completion_tokens":10,"total_tokens":110}`
	w.Header().Set("Content-Type", "application/json")
	switch {
	case r.URL.Path == "/v1/responses":
		_, _ = fmt.Fprintf(w, `{"id":"r","created_at":1,"model":"mock","output":[{"type":"message","role":"assistant","id":"m",
			"content":[{"type":"output_text","text":%s,"annotations":[]}]}],"usage":{"input_tokens":100,"output_tokens":10}}`, quoted(answer))
	case r.URL.Path != "/v1/chat/completions":
		m.Errorf("the model was asked for %s", r.URL.Path)
	case request.Stream:
		w.Header().Set("Content-Type", "text/event-stream")
		for _, part := range []string{answer[:10], answer[10:]} {
			_, _ = fmt.Fprintf(w, "data: {\"choices\":[{\"index\":0,\"delta\":{\"content\":%s}}]}\n\n", quoted(part))
			check(http.NewResponseController(w).Flush())
		}
		_, _ = fmt.Fprintf(w, "data: {\"choices\":[],%s}\n\ndata: [DONE]\n\n", usage)
	default:
		_, _ = fmt.Fprintf(w, `{"choices":[{"index":0,"finish_reason":"stop","message":{"role":"assistant","content":%s}}],%s}`, quoted(answer), usage)
	}
}

// lastMatch returns the first group of the pattern's last match.
func (m *shopModel) lastMatch(pattern, prompt string) string {
	all := regexp.MustCompile(pattern).FindAllStringSubmatch(prompt, -1)
	if len(all) == 0 {
		m.Errorf("nothing matches %s in the end of the prompt:\n%s", pattern, prompt[max(0, len(prompt)-9000):])
		return "0"
	}
	return all[len(all)-1][1]
}

func (m *shopModel) answer(prompt string, turns int) string {
	switch {
	case strings.Contains(prompt, "do move number"): // Stagehand
		next := m.move(must(strconv.Atoi(m.lastMatch(`do move number (\d+)`, prompt))))
		method := map[string]string{"click": "click", "type": "fill", "select": "selectOptionFromDropdown"}[next.Action]
		id := m.lastMatch(`\[(\d+-\d+)\] (?:`+next.Role+`|select): `+next.Name+`\b`, prompt)
		return fmt.Sprintf(`{"action":{"elementId":%q,"description":%q,"method":%q,"arguments":[%q]},"twoStep":false}`, id, next.Reason, method, next.Value)
	case strings.Contains(prompt, "<step_info>"): // browser-use
		next := m.move(must(strconv.Atoi(m.lastMatch(`<step_info>\s*Step ?(\d+)`, prompt))) - 1)
		action := `{"done":{"text":"Bought","success":true}}`
		if next.Action != "done" {
			pattern := map[string]string{
				"Find a product": `<input[^\n]*search`, "Full name": `<input[^\n]*id=name`, "Street address": `<input[^\n]*id=street`, "Country": `<select[^\n]*id=country`,
			}[next.Name]
			if pattern == "" {
				pattern = `<(?:a|button)[^\n]*\n(?:[^\n\[]*\n)??\s*` + next.Name + `\n`
			}
			name := map[string]string{"click": "click", "type": "input", "select": "select_dropdown"}[next.Action]
			action = fmt.Sprintf(`{%q:{"index":%s,"text":%q}}`, name, m.lastMatch(`\[(\d+)\]`+pattern, prompt), next.Value)
			action = strings.Replace(action, `,"text":""`, "", 1)
		}
		return fmt.Sprintf(`{"thinking":"-","evaluation_previous_goal":"-","memory":"-","next_goal":%q,"action":[%s]}`, next.Reason, action)
	}
	return string(must(json.Marshal(m.move(turns))))
}

// shopper is a user with a program that buys in the demo shop.
type shopper struct {
	*user
	shop, server *countingServer
	model        *shopModel
}

func newShopper(t testing.TB) *shopper {
	s := &shopper{user: newUser(t), model: &shopModel{TB: t, moves: purchase("12 Mill Lane")}}
	s.shop, s.server = newCountingServer(t, assets.Shop()), newCountingServer(t, s.model)
	s.env = append(s.env, "OPENAI_API_KEY="+dummyKey, "OPENAI_BASE_URL="+s.server.URL+"/v1", "MOVES=11",
		"ANONYMIZED_TELEMETRY=false", "BROWSER_USE_CLOUD_SYNC=false", "BROWSER_USE_VERSION_CHECK=false", "DO_NOT_TRACK=1")
	return s
}

// copyProgram puts a program into the user's folder, and returns its name there.
func (u *user) copyProgram(path string) string {
	u.file(filepath.Base(path), string(must(os.ReadFile(path))))
	return filepath.Base(path)
}

// install gives the user's folder the node_modules of a package.
func (u *user) install(p testapps.Package) {
	modules, _, _ := strings.Cut(p.Dir(u), "node_modules")
	check(os.Symlink(filepath.Join(modules, "node_modules"), filepath.Join(u.dir, "node_modules")))
}

// answer waits for the nth question, checks that it is about want, and answers it.
func (p *process) answer(nth int, want string, verb ...string) {
	p.user.Helper()
	pending := p.event("waiting", nth).Pending
	if !strings.Contains(pending.Summary, want) {
		p.user.Fatalf("question %d is %q, want %q:%s\n%s", nth, pending.Summary, want, headlines(p.user.show("last").Steps), &p.stderr)
	}
	p.user.ok(append([]string{"ctl", verb[0], pending.ID}, verb[1:]...)...)
}

// headlines lists steps as "status headline", a line each.
func headlines(steps []*session.Step) string {
	var text strings.Builder
	for _, step := range steps {
		fmt.Fprintf(&text, "\n%s %s", step.Status, step.Headline())
	}
	return text.String()
}
