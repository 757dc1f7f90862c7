package mcpscreen

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/tabstep/tabstep/session"
)

// echo is a wire that answers each message with itself.
type echo chan []byte

func (e echo) Send(message []byte) error { e <- message; return nil }

func (e echo) Receive() ([]byte, error) {
	if message, open := <-e; open {
		return message, nil
	}
	return nil, errors.New("closed")
}

func TestTheEndpointAdmitsItsTokenOnce(t *testing.T) {
	d, err := openEndpoint()
	if err != nil {
		t.Fatal(err)
	}
	defer d.close() //nolint:errcheck // The test is over.
	opens := func(url string, header http.Header) bool {
		socket, _, err := websocket.Dial(t.Context(), url, &websocket.DialOptions{HTTPHeader: header}) //nolint:bodyclose // Dial closes it.
		if err != nil {
			return false
		}
		defer socket.CloseNow() //nolint:errcheck // The test is over.
		err = socket.Write(t.Context(), websocket.MessageText, []byte("hello"))
		_, got, _ := socket.Read(t.Context())
		return err == nil && string(got) == "hello"
	}
	wire := make(echo)
	defer close(wire)
	stale := d.issueURL(wire)
	url := d.issueURL(wire)
	origin := "http://" + strings.Split(url, "/")[2]
	if opens(stale, nil) || opens(url+"x", nil) || opens(origin+"/json/version", nil) || opens(url, http.Header{"Origin": {origin}}) {
		t.Error("a stranger or a page was let in")
	}
	if !opens(url, nil) || opens(url, nil) {
		t.Error("the token should work exactly once")
	}
}

func TestSnapshotsNameOnlyWhatIsUnambiguous(t *testing.T) {
	for name, page := range map[string]snapshot{
		Playwright: parseSnapshot(`- generic [ref=e1]:
  - combobox "Town [active]" [ref=e2]
  - 'button "Say: \"hi\"" [ref=e3] [cursor=pointer]'
  - link "More" [ref=e4]
  - link "More" [ref=e5]
  - iframe [active] [ref=e6]:
    - combobox "City" [active] [ref=e7]:`, playwrightNode, "[active]"),
		DevTools: parseSnapshot(`uid=e1 RootWebArea focused url="http://a.test/"
  uid=e2 combobox "Town focused" expandable value="a focused b"
  uid=e3 button "Say: "hi""
  uid=e4 link "More" url="http://a.test/1"
  uid=e5 link "More" url="http://a.test/2"
  uid=e7 combobox "City" expandable focusable focused haspopup="menu" value="Oslo"`, devToolsNode, "focused"),
	} {
		list, _ := page.focusedList()
		button, _ := page.only(session.Element{Role: "button", Name: `Say: "hi"`})
		_, err := page.only(session.Element{Role: "link", Name: "More"})
		if list != "e7" || button != "e3" || !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%s: list %q, button %q, twins %v", name, list, button, err)
		}
	}
}

func TestInstallRunsNPMOnceAndLeavesNoDraft(t *testing.T) {
	cache := t.TempDir()
	folder, err := install(t.Context(), cache, DevTools)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(folder, "node_modules", devTools().program)); err != nil {
		t.Error(err)
	}
	t.Setenv("PATH", t.TempDir())
	if again, err := install(t.Context(), cache, DevTools); err != nil || again != folder {
		t.Errorf("the second install gave %q, %v", again, err)
	}
	if _, err := install(t.Context(), cache, Playwright); err == nil {
		t.Error("an install without npm succeeded")
	}
	if entries, _ := os.ReadDir(cache); len(entries) != 1 {
		t.Errorf("the cache holds %v", entries)
	}
	if _, err := Diagnose(t.Context()); err == nil || !strings.Contains(err.Error(), "install Node.js") {
		t.Errorf("without Node.js: %v", err)
	}
}
