package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/ptytest"
)

// twoFactorPage asks for a code, and then for an approval that comes from elsewhere.
const twoFactorPage = `<!doctype html><title>Sign in</title>
<form method="post" action="/verify"><input type="hidden" name="csrf_token" value="5eed5eed5eed5eed5eed5eed5eed5eed">
<input type="hidden" name="device" value="laptop"><label>Code <input name="code"></label> <button>Verify</button></form>`

const phonePage = `<!doctype html><title>One more step</title><h1>Approve on your phone</h1><button>Continue</button><script>
new EventSource("/phone").onmessage = () => { document.querySelector("h1").outerHTML = "<h1>Approved</h1><p style='height:200px'>Welcome back" };
document.querySelector("button").onclick = () => { document.title = document.body.textContent = "Signed in" };
</script>`

func TestAnOperatorSignsInWithACodeWatchesThePageAndGivesTheNextTask(t *testing.T) {
	t.Parallel()
	const code = "48151623"
	u, phone, posted := newUser(t), make(chan struct{}), make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, request *http.Request) {
		out.Header().Set("Content-Type", "text/html")
		switch request.URL.Path {
		case "/verify":
			posted <- request.FormValue("code") + " " + request.FormValue("device")
			_, _ = io.WriteString(out, phonePage)
		case "/phone":
			out.Header().Set("Content-Type", "text/event-stream")
			_ = http.NewResponseController(out).Flush()
			select {
			case <-phone:
				_, _ = io.WriteString(out, "retry: 600000\ndata: yes\n\n")
			case <-request.Context().Done():
			}
		default:
			_, _ = io.WriteString(out, twoFactorPage)
		}
	}))
	t.Cleanup(server.Close)
	script := u.file("sign-in.jsonl",
		`{"action": "ask", "value": "What is the verification code?"}`, `{"action": "type", "name": "Code", "role": "textbox", "value": "{{ANSWER_1}}"}`,
		`{"action": "click", "name": "Verify"}`, `{"action": "click", "name": "Continue"}`, `{"action": "done", "value": "Signed in"}`,
		`{"action": "done", "value": "Nothing is due"}`)
	term := u.inTerminal("run", "--url", server.URL, "--script", script, "--graphics", "blocks")

	term.WaitFor("WAITING FOR YOU", "The agent asks", "verification code")
	answer(term, "a", code, ptytest.Enter)
	for step := 2; step <= 3; step++ {
		waitsAt(term, step)
		term.Press("a")
	}
	term.WaitFor("WAITING FOR YOU", "Send? POST", "✎ code = {{ANSWER_1}}", "hidden: device=laptop", "tokens: csrf_token")
	answer(term, "e", "\x1b[B\x05", "-2")
	term.WaitFor("device=laptop-2")
	term.Press(ptytest.CtrlS)
	equal(t, "what the server got", <-posted, code+" laptop-2")

	waitsAt(term, 4)
	attached := ptytest.Start(t, u.command("attach"), ptytest.Options{})
	attached.WaitFor("Approve on your phone", "● live")
	close(phone)
	term.WaitFor("Approved", "Welcome back", "● live")
	attached.WaitFor("Approved", "Welcome back", "● live", "WAITING FOR YOU")
	attached.Press("a") // the button has moved, and the ring with it
	term.WaitFor("DONE", "i next task")

	answer(term, "i", "Check the invoices", ptytest.Enter)
	term.WaitFor("DONE", "branch 2/2", "Nothing is due")
	term.Press("q")
	equal(t, "exit code", term.Wait(), 0)

	stored := u.show("last")
	equal(t, "steps", statuses(stored.Steps), "ok ok ok ok ok ok")
	equal(t, "the first task's answer", stored.Branches[0].Summary, "Signed in")
	equal(t, "the next task", stored.Branches[1].Task, "Check the invoices")
	seen := term.Raw() + attached.Raw() + u.ok("show", "last", "--json")
	check(filepath.WalkDir(u.home, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			seen += string(must(os.ReadFile(path)))
		}
		return err
	}))
	equal(t, "the code is on a terminal or in the record", strings.Contains(seen, code), false)
}
