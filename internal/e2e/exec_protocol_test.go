package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// Playwright lets go of the blank tab without waiting, so its first page may be asked for before that.
func TestExecGivesTheFirstTabToAClientThatHasNotYetLetGoOfIt(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	run := u.start("exec", "--json", "--", "sh", "-c", `echo "endpoint $TABSTEP_CDP_URL ."; exec sleep 600`)
	var endpoint string
	u.until("the program has its endpoint", func() (whole bool) {
		_, after, _ := strings.Cut(run.stderr.String(), "endpoint ")
		endpoint, _, whole = strings.Cut(after, " .")
		return whole
	})
	socket, _, err := websocket.Dial(t.Context(), endpoint, nil) //nolint:bodyclose // The socket owns it.
	check(err)
	defer socket.CloseNow() //nolint:errcheck // The run may have gone first.

	type ids struct {
		TargetID   string
		TargetInfo struct{ TargetID string }
	}
	var events []string
	calls := 0
	call := func(method, params string) ids {
		calls++
		check(wsjson.Write(t.Context(), socket, map[string]any{"id": calls, "method": method, "params": json.RawMessage(params)}))
		for {
			var message struct {
				ID             int
				Method         string
				Params, Result ids
			}
			check(wsjson.Read(t.Context(), socket, &message))
			if message.ID == calls {
				return message.Result
			}
			events = append(events, message.Method+" "+message.Params.TargetID+message.Params.TargetInfo.TargetID)
		}
	}
	call("Target.setAutoAttach", `{"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": [{"type": "page"}]}`)
	call("Target.createBrowserContext", `{}`)
	page := call("Target.createTarget", `{"url": "about:blank"}`).TargetID
	equal(t, "the events", strings.Join(events, ", "),
		"Target.attachedToTarget "+page+", Target.detachedFromTarget "+page+", Target.attachedToTarget "+page)
	equal(t, "the steps", headlines(u.show("last").Steps), "")
}
