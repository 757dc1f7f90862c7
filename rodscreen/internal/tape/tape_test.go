package tape

import (
	"slices"
	"strings"
	"testing"
	"time"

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
		"a time in the query, a step early or late": {
			[]Entry{answer("past", 1, "GET /k?1.000000000 XHR"), answer("other", 11, "GET /k?all XHR"), answer("later", 31, "GET /k?31.00000000 XHR")},
			[]string{"GET /k?12.00000000 XHR", "GET /k?13.00000000 XHR"}, "later past",
		},
		"a new answer before a used one with the very same time": {
			[]Entry{answer("a", 11, "GET /k?11.00000000 XHR"), answer("b", 15, "GET /k?15.00000000 XHR")},
			[]string{"GET /k?10.00000000 XHR", "GET /k?11.00000000 XHR"}, "a b",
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
		return Entry{Kind: tapeformat.KindCookies, ID: "chain", Status: status, Index: index, Headers: []Header{{Name: "Set-Cookie", Value: value}}}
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

func TestATapeEndsWithWhatItsPageLastSaw(t *testing.T) {
	mark := func(kind tapeformat.Kind, at Time) Entry { return Entry{Kind: kind, At: at} }
	for name, test := range map[string]struct {
		after []Entry
		want  Time
	}{
		"a fork's blank browser":     {[]Entry{{Kind: tapeformat.KindStorage, At: 9e6, Body: []byte("other")}, mark(tapeformat.KindFrozen, 9e6)}, 11},
		"an answer to a frozen page": {[]Entry{mark(tapeformat.KindFrozen, 20), answer("b", 500, "GET /n XHR")}, 20},
		"an answer after it went on": {[]Entry{mark(tapeformat.KindFrozen, 20), mark(tapeformat.KindThawed, 400), answer("b", 500, "GET /n XHR")}, 501},
	} {
		recording := load(t, append([]Entry{mark(tapeformat.KindStorage, 1), answer("a", 10, "GET /n XHR")}, test.after...)...)
		if recording.End != test.want || recording.StorageState != nil {
			t.Errorf("%s: it ends at %v, want %v; its storage is %q", name, recording.End, test.want, recording.StorageState)
		}
	}
}

func TestOnlyTimesNearNowAndRandomFractionsAreBlanked(t *testing.T) {
	const now = 1_800_000_000_000 // 2027-01-15
	for text, want := range map[string]string{
		"/a?_=1800000000123&s=1800000500":         "/a?_=0&s=0",
		"/a?r=0.8342398472398471":                 "/a?r=0",
		`{"at":"2027-01-15T08:00:01.5Z","n":12}`:  `{"at":"0Z","n":12}`,
		"/a?at=2027-01-15T08%3A00%3A01":           "/a?at=0",
		"/order/1234567890?price=0.25&page=2":     "/order/1234567890?price=0.25&page=2",
		"/a?day=2027-01-15&from=2020-01-15T08:00": "/a?day=2027-01-15&from=2020-01-15T08:00",
	} {
		if got := withoutClock(text, now); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}

// refs stands for a stored tape, and counts the bodies that are read.
func refs(reads *int, entries ...Entry) (all []session.TapeRef) {
	for _, entry := range entries {
		all = append(all, session.TapeRef{
			At:   time.UnixMilli(int64(entry.At)),
			Meta: func() ([]byte, error) { return entry.Encode().Meta, nil },
			Body: func() ([]byte, error) { *reads++; return entry.Body, nil },
		})
	}
	return all
}

func TestWhatCameBeforeACheckpointIsReadOnlyWhenAskedFor(t *testing.T) {
	script, reads := answer("script", 1, "GET /app.js Script"), 0
	script.Body = []byte("code")
	checkpoint := func(at Time) Entry {
		return Entry{Kind: tapeformat.KindCheckpoint, At: at, Request: &Request{At: at - 5}}
	}
	path := refs(&reads, script, answer("image", 2, "GET /i Image"), answer("page", 996, "GET /two Document"), checkpoint(1000),
		checkpoint(2000), Entry{Kind: tapeformat.KindResumed, At: 3000, Played: 1500})
	found, err := LastCheckpoint(path, 4000)
	if err != nil || found.Began != 1000 || reads != 0 {
		t.Fatalf("got %+v (%v) after %d reads; the one at 2000 is an abandoned page's", found, err, reads)
	}
	recording, err := ReadFrom(path, found)
	if err != nil || len(recording.Exchanges) != 1 {
		t.Fatalf("got %+v (%v)", recording, err)
	}
	before := reads
	if cached := recording.Match(request("GET /app.js Script"), Window{1000, 1100}); cached == nil || string(cached.Body(Never)) != "code" || reads != before+1 {
		t.Errorf("got %+v after %d more reads", cached, reads-before)
	}
}

func TestTheNewestCookiesAreThoseThatThePathHasNotSeen(t *testing.T) {
	setting := func(id string, at Time, line string) Entry {
		entry := answer(id, at, "GET http://shop.test/account/renew XHR")
		entry.Request.Chain, entry.Headers = id, []Header{{Name: "Set-Cookie", Value: line}}
		return entry
	}
	path := load(t, setting("a", 1000, "sid=1; Path=/"), setting("b", 9000, "theme=dark"))
	undone, err := ReadUndone(refs(new(int), setting("c", 2000, "sid=2; Path=/"), setting("d", 2999, `sid={"n":3}; Path=/; Max-Age=60`), setting("e", 4000, "theme=light")), path)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := undone.NewestCookies(path), []SetCookie{{"sid", `{"n":3}`, "shop.test", "/", 63}}; !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
