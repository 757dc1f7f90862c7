package tape

import (
	"slices"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/tapeformat"
	"github.com/tabstep/tabstep/session"
)

func load(t *testing.T, entries ...Entry) *Recording {
	t.Helper()
	var stored []session.TapeEntry
	for _, entry := range entries {
		stored = append(stored, entry.Encode())
	}
	recording, err := Load(stored)
	if err != nil {
		t.Fatal(err)
	}
	return recording
}

// request reads "METHOD URL TYPE [BODY]".
func request(text string) Request {
	words := append(strings.Fields(text), "")
	return Request{Method: words[0], URL: words[1], Type: words[2], Digest: tapeformat.Digest([]byte(words[3]))}
}

func answer(id string, at Time, text string) Entry {
	asked := request(text)
	asked.At, asked.Chain = at, "chain"
	return Entry{Kind: tapeformat.KindResponse, ID: id, At: at + 1, Request: &asked, Status: 200}
}

func TestMatch(t *testing.T) {
	for name, test := range map[string]struct {
		tape     []Entry
		requests []string
		want     string
	}{
		"the same request, in order": {
			[]Entry{answer("b", 12, "GET /n XHR"), answer("a", 11, "GET /n XHR")},
			[]string{"GET /n XHR", "GET /n XHR"}, "a b",
		},
		"the same body before an earlier one": {
			[]Entry{answer("a", 11, "POST /n XHR one"), answer("b", 12, "POST /n XHR two")},
			[]string{"POST /n XHR two", "POST /n XHR other"}, "b a",
		},
		"a write is answered once": {
			[]Entry{answer("a", 11, "POST /n XHR one")},
			[]string{"POST /n XHR one", "POST /n XHR one"}, "a -",
		},
		"a loose match only from this window": {
			[]Entry{answer("past", 1, "POST /n?1 XHR"), answer("now", 11, "POST /n?2 XHR"), answer("later", 31, "POST /n?3 XHR")},
			[]string{"POST /n?4 XHR", "POST /n?5 XHR"}, "now -",
		},
		"another method or path is a miss": {
			[]Entry{answer("a", 11, "GET /n XHR")},
			[]string{"POST /n XHR", "GET /m XHR"}, "- -",
		},
		"an image that a cache spared the recording": {
			[]Entry{answer("old", 1, "GET /i Image"), answer("new", 2, "GET /i Image"), answer("later", 31, "GET /i Image")},
			[]string{"GET /i Image", "GET /i Image"}, "new new",
		},
		"a poll waits for its next answer": {
			[]Entry{answer("a", 11, "GET /n XHR"), answer("b", 31, "GET /n XHR")},
			[]string{"GET /n XHR", "GET /n XHR"}, "a b",
		},
		"a page that is behind gets its answers in order": {
			[]Entry{answer("a", 1, "GET /n XHR"), answer("b", 2, "GET /n XHR")},
			[]string{"GET /n XHR", "GET /n XHR"}, "a b",
		},
		"a poll cannot spin": {
			[]Entry{answer("a", 11, "GET /n XHR")},
			slices.Repeat([]string{"GET /n XHR"}, 4), "a a a -",
		},
	} {
		t.Run(name, func(t *testing.T) {
			recording := load(t, test.tape...)
			var got []string
			for _, text := range test.requests {
				id := "-"
				if exchange := recording.Match(request(text), Window{10, 20}); exchange != nil {
					id = exchange.ID
				}
				got = append(got, id)
			}
			if strings.Join(got, " ") != test.want {
				t.Errorf("matched %v, want %s", got, test.want)
			}
		})
	}
}

func TestCookiesJoinTheirOwnHop(t *testing.T) {
	cookies := func(status, index int, value string) Entry {
		return Entry{Kind: tapeformat.KindCookies, ID: "chain", Status: status, Index: index, Headers: []Header{{"Set-Cookie", value}}}
	}
	first, second := answer("a", 1, "POST /login Document"), answer("b", 2, "GET /sso Document")
	first.Status, second.Status = 302, 302
	recording := load(t, cookies(302, 1, "second"), first, second, answer("c", 3, "GET /home Document"), cookies(304, 0, "revalidated"))
	for i, want := range []string{"", "second", "revalidated"} {
		if got := tapeformat.HeaderValue(recording.Exchanges[i].Headers, "set-cookie"); got != want {
			t.Errorf("hop %d sets %q, want %q", i, got, want)
		}
	}
}

func TestAStreamIsOrderedAndWhatAnAbandonedPageGotIsLeftOut(t *testing.T) {
	head := answer("s", 1, "GET /feed XHR")
	head.Streamed = true
	chunk := func(index int, at Time, text string) Entry {
		return Entry{Kind: tapeformat.KindChunk, ID: "s", Index: index, At: at, Body: []byte(text)}
	}
	recording := load(t, head, chunk(1, 5, "b"), chunk(0, 2, "a"), chunk(2, 15, "abandoned"), Entry{Kind: tapeformat.KindResumed, At: 20, Played: 10})
	stream := recording.Exchanges[0]
	if early, all := string(stream.Body(3)), string(stream.Body(Never)); early != "a" || all != "ab" || stream.Ended != Never || recording.End != 20 {
		t.Errorf("bodies %q and %q, ended %v, tape ends %v", early, all, stream.Ended, recording.End)
	}
}

func TestAStreamEndsAfterItsLastChunk(t *testing.T) {
	head := answer("s", 1, "GET /big XHR")
	head.Streamed = true
	recording := load(t, head, Entry{Kind: tapeformat.KindChunk, ID: "s", Index: 1, At: 90, Body: []byte("tail")}, Entry{Kind: tapeformat.KindEnd, ID: "s", At: 70})
	if stream := recording.Exchanges[0]; string(stream.Body(stream.Ended)) != "tail" {
		t.Errorf("it ends at %v, without its tail", stream.Ended)
	}
}

func TestASocketIsTakenOnce(t *testing.T) {
	recording := load(t,
		Entry{Kind: tapeformat.KindSocket, ID: "w", Request: &Request{At: 11, Method: "GET", URL: "ws://h/live?token=1"}},
		Entry{Kind: tapeformat.KindSignal, ID: "w", At: 12, Signal: "text", Body: []byte("hi")})
	if socket := recording.TakeSocket("ws://h/live?token=2", Window{10, 20}); socket == nil || socket.Signals[0] != (Signal{12, "text", "hi"}) {
		t.Errorf("got %+v", socket)
	}
	if recording.TakeSocket("ws://h/live?token=1", Window{10, 20}) != nil {
		t.Error("it was taken twice")
	}
}

func TestReadingsAreGatheredByDocumentAndJunkIsSkipped(t *testing.T) {
	batch := func(text string) Entry { return Entry{Kind: tapeformat.KindReadings, Body: []byte(text)} }
	recording := load(t, batch(`{"id":"b","born":2,"readings":[1]}`), batch(`{"id":7}`), batch(`{"id":"a","born":1}`), batch(`{"id":"b","readings":[2]}`))
	if d := recording.Documents; len(d) != 2 || d[0].ID != "a" || len(d[1].Readings) != 2 {
		t.Errorf("got %+v", d)
	}
}

func TestATapeThatCannotBeReadSaysWhy(t *testing.T) {
	for meta, want := range map[string]string{`{"v":99}`: "upgrade", `{}`: "damaged", `junk`: "damaged"} {
		if _, err := Load([]session.TapeEntry{{Meta: []byte(meta)}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", meta, err, want)
		}
	}
}
