package nettest

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/tabstep/tabstep/session"
)

func mentions(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

func TestAWriteIsNotSentAgainAfterGoingLive(t *testing.T) {
	t.Parallel()
	s := serve(t)
	release := make(chan struct{})
	s.HandleFunc("POST /slow", func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
			_, _ = io.WriteString(w, "slow answer")
		case <-r.Context().Done():
		}
	})
	s.HandleFunc("/rotate", func(w http.ResponseWriter, _ *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "sid", Value: strconv.Itoa(s.count("GET /rotate")), HttpOnly: true})
	})
	s.HandleFunc("/whoami", func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, "as "+r.Header.Get("Cookie")) })
	r := open(t, s.at("shop", "/autosave.html"), setup{})
	r.do(click("Rotate"), click("Slow"))
	s.await(1, "POST /slow")
	r.do(click("Edit"))
	undone := r.do(click("Rotate"))
	close(release)
	r.do(until("slow answer"), click("Order"), click("Beacon"), until("saved 3"))
	snapshot, _ := r.Snapshot()
	listed := fmt.Sprint(snapshot.WritesUndoneBy(undone.ID))
	if mentions(t, listed, "/seen", "looked"); strings.Contains(listed, "/heartbeat") {
		t.Errorf("a heartbeat is listed as a write: %s", listed)
	}

	r.rewindExactly(s, undone.ID)
	mentions(t, r.notes(), "has since replaced these cookies", "sid")
	r.send(session.Command{Verb: session.NewestCookies})
	// The order is equal to an undone one too, but a new action causes it.
	r.do(click("Order"), until("saved 3"), until("slow answer"), click("Who"), until("as sid=2"))
	s.heardExactly(2, "POST /order")
	for _, write := range []string{"POST /slow", "POST /save/fetch", "POST /save/form", "POST /save/xhr"} {
		s.heardExactly(1, write)
	}
	mentions(t, fmt.Sprint(r.events(session.EventNotice)), "/save/fetch was sent before the rewind", "/slow was sent before the rewind")

	// The new branch's tape has the answers and the cookie, and its own edits are saved.
	r.rewindExactly(s, r.do(look).ID)
	r.do(click("Edit"), until("saved 6"))
	s.heardExactly(2, "POST /save/fetch")
}

func TestASocketThatSignedInIsReopenedByItsPageAndOthersAreSwapped(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.HandleFunc("/members", func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
		if err != nil {
			return
		}
		defer func() { _ = conn.CloseNow() }()
		for known := false; ; {
			_, message, err := conn.Read(context.Background())
			if err != nil {
				return
			} else if known {
				s.hear("ORDER")
				_ = conn.Write(context.Background(), websocket.MessageText, fmt.Append(nil, "order ", s.count("ORDER")))
			}
			known = known || string(message) == "sign in"
		}
	})
	r := open(t, s.at("shop", "/sockets.html"), setup{})
	r.do(until("both open"), click("Order"), until("order 1"))
	undone := r.do(click("Order"))
	r.do(until("order 2"))
	snapshot, _ := r.Snapshot()
	if writes := snapshot.WritesUndoneBy(undone.ID); len(writes) != 1 || writes[0].Method != session.MethodMessage || writes[0].Text != "one kettle" {
		t.Errorf("the undone writes are %+v", writes)
	}
	if all := fmt.Sprint(snapshot.Writes); strings.Contains(all, "ping") {
		t.Errorf("a heartbeat is listed as a write: %s", all)
	}

	for order, step := 3, undone.ID; order <= 4; order++ {
		r.rewindExactly(s, step)
		r.do(click("Order"), until(fmt.Sprint("order ", order)))
		mentions(t, r.notes(), "/members was closed, and the page has reconnected", "/socket/ has a new connection, unseen")
		step = r.do(look).ID
	}
	s.heardExactly(4, "ORDER")
	s.heardExactly(1, "GET /sockets.html")
}

func TestARecordedReplyIsGivenTheIDThatTheRebuiltPageAskedWith(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.HandleFunc("/asking", func(w http.ResponseWriter, _ *http.Request) {
		// The browser draws an object URL itself, so the id differs in every rebuild.
		_, _ = io.WriteString(w, `<!doctype html><p id="out"></p><script>
			const socket = new WebSocket("/socket/", "shop"), id = URL.createObjectURL(new Blob()).slice(-36);
			socket.onopen = () => socket.send(new TextEncoder().encode("ask " + id));
			socket.onmessage = ({ data }) => data.includes(id) && out.append("answered");</script>`)
	})
	r := open(t, s.at("shop", "/asking"), setup{})
	r.rewindExactly(s, r.do(until("answered"), look).ID)
}
