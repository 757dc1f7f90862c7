package rodscreen_test

import (
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/internal/testapps"
	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/session"
)

func writeFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "state.json")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestBadOptionsNameTheirFlag(t *testing.T) {
	for want, options := range map[string]rodscreen.Options{
		"--viewport":          {Width: 5, Height: 5},
		"--cdp needs":         {CDP: "ftp://somewhere"},
		"leave one out":       {CDP: "9222", Headful: true},
		"--page-timeout":      {PageTimeout: -1},
		"check the path":      {StorageState: filepath.Join(t.TempDir(), "absent.json")},
		"is a folder":         {StorageState: t.TempDir()},
		"line 1 is not JSON":  {StorageState: writeFile(t, "")},
		"line 2 is not JSON":  {StorageState: writeFile(t, "{\r\n\"cookies\": [,]\r\n}")},
		"unexpected array":    {StorageState: writeFile(t, `[{"name": "a"}]`)},
		"neither cookies":     {StorageState: writeFile(t, `{}`)},
		"as Playwright saves": {StorageState: writeFile(t, `{"cookies": [`)},
		"has no domain":       {StorageState: writeFile(t, `{"cookies": [{"name": "a", "value": "b"}]}`)},
		"no http or https":    {StorageState: writeFile(t, `{"origins": [{"origin": "file:///etc"}]}`)},
	} {
		if _, err := rodscreen.New(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}

func TestAStartPageThatCannotLoadIsAnError(t *testing.T) {
	server := httptest.NewServer(nil)
	server.Close()
	screen, err := rodscreen.New(rodscreen.Options{})
	must(t, err)
	err = screen.Open(t.Context(), server.URL, loopbackGate{})
	if err == nil || errors.As(err, new(session.Miss)) || !strings.Contains(err.Error(), server.URL) || !strings.Contains(err.Error(), "check the URL") {
		t.Errorf("got %v", err)
	}
	t.Log(err)
	must(t, screen.Close())
}

func TestACookieThatTheBrowserRefusesIsNamed(t *testing.T) {
	screen, err := rodscreen.New(rodscreen.Options{StorageState: writeFile(t, `{"cookies": [
		{"name": "good", "value": "1", "domain": "localhost"}, {"name": "bad;name", "value": "hidden", "domain": "localhost"}]}`)})
	must(t, err)
	err = screen.Open(t.Context(), "", loopbackGate{})
	if err == nil || !strings.Contains(err.Error(), `"bad;name" of localhost`) || strings.Contains(err.Error(), "hidden") {
		t.Errorf("got %v", err)
	}
	must(t, screen.Close())
}

func TestStorageStateIsLoadedOnce(t *testing.T) {
	site := servePages(t, map[string]string{"/": `<p>sent COOKIES</p><p id="out"></p><script>
		out.textContent = "script [" + document.cookie + "] " + localStorage.token; localStorage.token = "changed";
		indexedDB.open("auth").onsuccess = (e) => e.target.result.transaction("users").objectStore("users").get(1).onsuccess =
			(e) => out.append(" user " + e.target.result.name + " " + e.target.result.since.getUTCFullYear())</script>`})
	state := writeFile(t, "\uFEFF"+`{"cookies": [
		{"name": "sid", "value": "42", "domain": "127.0.0.1", "path": "/", "expires": -1, "httpOnly": true, "secure": false, "sameSite": "Lax"}],
		"origins": [{"origin": "`+site+`", "localStorage": [{"name": "token", "value": "张三"}], "indexedDB": [{"name": "auth", "version": 1, "stores": [
			{"name": "users", "autoIncrement": false, "keyPath": "id", "indexes": [], "records": [{"valueEncoded":
				{"id": 1, "o": [{"k": "id", "v": 1}, {"k": "name", "v": "Ada"}, {"k": "since", "v": {"d": "2020-06-01T00:00:00.000Z"}}]}}]}]}]}]}`)
	b := openBench(t, rodscreen.Options{StorageState: state}, site)
	b.do(`{"action": "wait", "until": "user Ada 2020"}`)
	frame := b.observe()
	b.contains(frame.VisibleText(), "sent sid=42", "script [] 张三")
	if len(frame.Tabs) != 1 || frame.Tabs[0].ID != "t1" {
		t.Errorf("the tabs are %+v", frame.Tabs)
	}
	b.visit("reload")
	b.contains(b.observe().VisibleText(), "changed")
}

// usersBrowser starts a browser with a debugging port and one open page.
func usersBrowser(t *testing.T, url string) (owner *chrome.Conn, port string) {
	root := t.TempDir()
	t.Setenv("TMPDIR", root)
	owner, err := chrome.Launch(t.Context(), chrome.Options{Args: []string{"--remote-debugging-port=0"}})
	must(t, err)
	t.Cleanup(func() { must(t, owner.Close()) })
	must(t, owner.Browser().Start(t.Context(), proto.TargetCreateTarget{URL: url}).Wait(nil))
	port, _ = testapps.DebuggingPort(t, root)
	return owner, port
}

func TestAnAttachedBrowserKeepsItsPagesAndOutlivesUs(t *testing.T) {
	site := servePages(t, map[string]string{
		"/mine":  `<button onclick="document.cookie = 'login=yes'; document.title = 'Signed in'">Sign in</button>`,
		"/other": `cookies [COOKIES]`,
	})
	owner, port := usersBrowser(t, site+"/mine")

	existing := openBench(t, rodscreen.Options{CDP: port}, "")
	existing.do(`{"action": "wait", "until": "Sign in"}`)
	existing.contains(existing.do(`{"action": "click", "name": "Sign in"}`), `title is now "Signed in"`)
	must(t, existing.screen.Close())

	beside := openBench(t, rodscreen.Options{CDP: port}, site+"/other")
	frame := beside.observe()
	beside.contains(frame.VisibleText(), "[login=yes]")
	if len(frame.Tabs) != 2 || frame.Tabs[0].Title != "Signed in" || !frame.Tabs[1].Active {
		t.Errorf("the tabs are %+v", frame.Tabs)
	}
	must(t, beside.screen.Close())

	fresh := openBench(t, rodscreen.Options{CDP: port, FreshContext: true}, site+"/other")
	fresh.contains(fresh.observe().VisibleText(), "cookies []")
	must(t, fresh.screen.Close())

	targets, err := proto.TargetGetTargets{}.Call(owner.Browser().In(t.Context()))
	must(t, err)
	pages := 0
	for _, info := range targets.TargetInfos {
		if info.Type == proto.TargetTargetInfoTypePage {
			pages++
		}
	}
	if pages != 2 {
		t.Errorf("the browser is left with %d pages, want 2", pages)
	}
}
