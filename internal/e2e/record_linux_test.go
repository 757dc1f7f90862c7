package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/ptytest"
	"github.com/tabstep/tabstep/session"
)

// membersShop needs a sign-in, which it keeps in a cookie and in localStorage. Its controls are at fixed places.
func membersShop(t *testing.T) (address string, orders <-chan string) {
	const style = `<!doctype html><style>input, select, button { position: fixed; left: 100px; width: 300px; height: 60px }</style>`
	placed := make(chan string, 4)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", func(out http.ResponseWriter, request *http.Request) {
		page := `<title>Sign in</title><form method="post" action="/sign-in"><input name="user" aria-label="User" style="top:100px">
			<input name="password" type="password" aria-label="Password" style="top:200px"><button style="top:300px">Sign in</button></form>`
		if user, err := request.Cookie("user"); err == nil {
			page = `<title>Shop</title><h1>Hello ` + user.Value + `</h1><script>localStorage.basket ??= "b" + Date.now(); document.write("Basket " + localStorage.basket)</script>
				<form method="post" action="/order"><input name="item" aria-label="Item" style="top:100px">
				<select name="size" aria-label="Size" style="top:200px"><option>Small<option>Large</select><button style="top:300px">Buy</button></form>`
		}
		_, _ = io.WriteString(out, style+page)
	})
	routes.HandleFunc("POST /sign-in", func(out http.ResponseWriter, request *http.Request) {
		if request.FormValue("password") == memberPassword {
			http.SetCookie(out, &http.Cookie{Name: "user", Value: request.FormValue("user"), HttpOnly: true})
		}
		http.Redirect(out, request, "/", http.StatusSeeOther)
	})
	routes.HandleFunc("POST /order", func(out http.ResponseWriter, request *http.Request) {
		placed <- request.FormValue("size") + " " + request.FormValue("item")
		_, _ = io.WriteString(out, style+"<title>Thanks</title>Thank you")
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return server.URL, placed
}

const memberPassword = "plumcake47"

func TestALoginRecordedFromTheTerminalIsSavedAndStartsASecondRun(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	shop, _ := membersShop(t)
	contains(t, u.start("record", "--url", shop, "--save-storage", "missing/auth.json").exits(2).stderr.String(), "a folder that you can write to")

	term := u.inTerminal("record", "--url", shop, "--save-storage", "auth.json")
	term.WaitFor("PAUSED", "Press t")
	for step, field := range [][2]string{{"User", "ada"}, {"Password", memberPassword}} {
		answer(term, "t", field[0])
		term.WaitFor(`▌textbox "` + field[0])
		term.Press(ptytest.Enter, field[1], ptytest.CtrlS)
		term.WaitFor("PAUSED", fmt.Sprint("✓ Step ", step+1))
	}
	u.ok("ctl", "do", `{"action": "click", "name": "Sign in", "role": "button"}`)
	term.WaitFor("✓ Step 3")
	term.Press("q")
	term.WaitFor("End this run?")
	term.Press("y")
	equal(t, "exit code", term.Wait(), 0)
	equal(t, "status", u.show("last").Status, session.RunDone)
	equal(t, "the password is in the record", strings.Contains(u.ok("show", "last", "--json"), memberPassword), false)

	path := filepath.Join(u.dir, "auth.json")
	equal(t, "the file's mode", must(os.Stat(path)).Mode(), 0o600)
	saved := decode[struct {
		Cookies []map[string]any
		Origins []struct {
			LocalStorage []struct{ Name, Value string }
		}
	}](t, string(must(os.ReadFile(path))))
	equal(t, "the cookie", fmt.Sprint(saved.Cookies), "[map[domain:127.0.0.1 expires:-1 httpOnly:true name:user path:/ sameSite:Lax secure:false value:ada]]")
	u.ok("run", "--url", shop, "--script", u.file("done.jsonl", `{"action": "done"}`), "--approve", "none", "--storage-state", path,
		"--expect-text", "Hello ada", "--expect-text", "Basket "+saved.Origins[0].LocalStorage[0].Value)
}

func TestAPurchaseRecordedByHandIsRewoundExportedAndRun(t *testing.T) {
	t.Parallel()
	display := exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", "1000x800x24", "-nolisten", "tcp")
	output := must(display.StdoutPipe())
	check(display.Start())
	t.Cleanup(func() {
		check(display.Process.Signal(os.Interrupt))
		_ = display.Wait()
	})
	u := newUser(t)
	u.env = append(u.env, "DISPLAY=:"+strings.TrimSpace(must(bufio.NewReader(output).ReadString('\n'))))
	hand := func(args ...string) {
		command := exec.Command("xdotool", args...)
		command.Env = u.env
		check(command.Run())
	}
	shop, orders := membersShop(t)
	term := u.inTerminal("record", "--url", shop, "--headful", "--viewport", "800x500")
	term.WaitFor("PAUSED", "Use the browser's window", "● live")
	// The controls are high enough to be hit whatever the height of the toolbars.
	const toolbars = 100
	clickAt := func(top int) { hand("mousemove", "250", fmt.Sprint(top+30+toolbars), "click", "1") }
	recorded := func(step string) { term.WaitFor("PAUSED", step) }

	clickAt(100)
	hand("type", "ada")
	hand("key", "Tab")
	recorded(`✓ Step 1 type "ada" in textbox "User"`)
	hand("type", memberPassword)
	hand("key", "Return")
	recorded("✓ Step 3 press Enter")
	clickAt(100)
	hand("type", "kettle")
	hand("key", "Tab")
	recorded(`✓ Step 4 type "kettle"`)
	hand("key", "Down")
	recorded(`✓ Step 5 select "Large"`)
	clickAt(300)
	recorded(`✓ Step 6 click button "Buy"`)
	equal(t, "the order", <-orders, "Large kettle")

	u.ok("ctl", "rewind", "6")
	term.WaitFor("branch 2/2", "Rewound to before step 6")
	if branch := u.show("last").Branches[1]; branch.Fidelity == session.FidelityDiverged || len(orders) > 0 {
		t.Errorf("the rewind is %s (%v), and sent %d orders", branch.Fidelity, branch.Differences, len(orders))
	}
	u.ok("ctl", "quit")
	equal(t, "exit code", term.Wait(), 0)

	script := u.ok("export", "last:1", "--format", "script", "-o", "-")
	contains(t, script, "{{OPERATOR_PASSWORD_1}}")
	equal(t, "the password is shown or recorded", strings.Contains(script+term.Raw()+u.ok("show", "last", "--json"), memberPassword), false)
	u.env = append(u.env, "OPERATOR_PASSWORD_1="+memberPassword)
	u.ok("run", "--url", shop, "--script", u.file("buy.json", script), "--secret", "OPERATOR_PASSWORD_1", "--approve", "none", "--expect-text", "Thank you")
	equal(t, "the script's order", <-orders, "Large kettle")
}
