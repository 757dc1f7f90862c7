package tui_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/ptytest"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/format"
)

// holding starts a run in which "my own words" has been typed, and whose page then
// posts a body. The channel receives what left the browser, or "" if nothing did.
func holding(t *testing.T, contentType, body string) (*user, <-chan string) {
	shop := &shop{}
	u := supervise(t, scene{shop: shop, terminal: ptytest.Options{Cols: 80, Rows: 24},
		script: `{"action": "type", "target": "E0", "value": "my own words"}` + formScript})
	u.approves(1)
	u.isAsked(2)
	sent := make(chan string, 1)
	go func() {
		left := body
		request := session.Request{Method: "POST", URL: "http://wiki.test/doku.php", ContentType: contentType, Body: []byte(body)}
		request.Replace = func(edited []byte) { left = string(edited) }
		sent <- format.Unless(shop.gate.Admit(t.Context(), request) != nil, left)
	}()
	u.WaitFor("2 in the queue")
	u.reads("w", "WAITING FOR YOU", "Send? POST http://wiki.test/doku.php")
	return u, sent
}

const formType = "application/x-www-form-urlencoded"

func TestAHeldWriteShowsWhatWasTypedFirstAndSaysWhatIsOutOfSight(t *testing.T) {
	token := strings.Repeat("5eed", 10)
	u, _ := holding(t, formType, "csrf_token="+token+"&nonce="+token+"a&check="+token+"b&state="+token+"c&do=delete&text=my+own+words")
	u.WaitFor("✎ text = my own words", "do = delete", "tokens:", "a send (4 folded")
	_, card, _ := strings.Cut(u.Screen(), "Send?")
	card, _, _ = strings.Cut(card, "Queue of")
	if strings.Count(card, "my own words") != 1 || strings.Index(card, "text =") > strings.Index(card, "do =") {
		t.Errorf("the body is there twice, or out of order:\n%s", u.Screen())
	}
	u.reads(enter, "check (token) = ", "a send  ")
	u.reads(enter+"2", "a send (body in pane 1)")
}

func TestALongHeldBodySaysBesideTheKeyHowMuchIsUnseen(t *testing.T) {
	var fields []string
	for i := range 30 {
		fields = append(fields, fmt.Sprintf("row%d=%d", i, i))
	}
	u, _ := holding(t, formType, strings.Join(fields, "&"))
	u.WaitFor("row11 = 11", "a send (18 lines unseen")
}

func TestAHeldBodyIsIndentedEditedAndSent(t *testing.T) {
	u, sent := holding(t, "application/json", `{"order":{"count":100}}`)
	u.WaitFor(`   "order": {`, `     "count": 100`, "e edit")
	u.reads("e", "Edit the body", `"count": 100`)
	u.reads("}"+ctrlS, "not valid JSON", "{}")
	u.Press("\x7f", "\x1b[B\x1b[B\x05\x7f\x7f", ctrlS)
	if body := <-sent; body != `{"order":{"count":1}}` {
		t.Errorf("the server got %q", body)
	}
}

func TestABodyThatTheEditorWouldChangeIsLeftToTheUsersOwn(t *testing.T) {
	u, sent := holding(t, "text/plain", "name\tprice")
	u.reads("exyz", "Edit it with ctrl+o")
	u.Press(ctrlS)
	if body := <-sent; body != "name\tprice" {
		t.Errorf("the server got %q", body)
	}
}

func TestAStandingAnswerIsShownBeforeItIsGivenAndCanBeForgotten(t *testing.T) {
	u, sent := holding(t, formType, "do=save")
	u.WaitFor("A and V would cover")
	u.Press("A")
	<-sent
	u.isAsked(2)
	u.reads("D", "Standing answers", "always POST http://wiki.test/doku.php")
	u.reads("x", "Forgotten")
	if rules := u.snapshot().Rules; len(rules) != 0 {
		t.Errorf("the rules are %v", rules)
	}
}
