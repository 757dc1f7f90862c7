package traffic_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/runtest"
	"github.com/tabstep/tabstep/internal/tapeformat"
	"github.com/tabstep/tabstep/internal/traffic"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type (
	entry  = tapeformat.Entry
	header = tapeformat.Header
)

func asking(at tapeformat.Time, method, url string, headers ...header) *tapeformat.Request {
	return &tapeformat.Request{At: at, Method: method, URL: url, Type: "Fetch", Chain: url, Headers: headers}
}

// logOf stores the sample run with this tape, by step, and returns its log and its data folder.
func logOf(t *testing.T, tape map[session.StepID][]entry, events ...session.Event) (*traffic.Log, string) {
	home, run := t.TempDir(), runtest.Sample("run1")
	run.Tape, run.Events, run.Frames, run.Turns = nil, events, nil, nil
	run.Secrets = []session.Secret{{Name: "PIN", Value: "open sesame"}}
	for step := range session.StepID(len(run.Steps)) {
		for _, each := range tape[step] {
			stored := each.Encode()
			stored.Step, stored.Branch = step, 1
			run.Tape = append(run.Tape, stored)
		}
	}
	library, err := recorder.Open(home)
	check(t, err)
	record, err := library.Create(t.Context(), "run1")
	check(t, err)
	check(t, record.Commit(t.Context(), run))
	check(t, record.Close())
	view, err := library.View(t.Context(), "run1")
	check(t, err)
	t.Cleanup(func() { _, _ = view.Close(), library.Close() })
	return traffic.NewLog(view), home
}

func asText(t *testing.T, log *traffic.Log, step session.StepID) string {
	t.Helper()
	requests, err := log.OfStep(t.Context(), step)
	check(t, err)
	var text strings.Builder
	for _, request := range requests {
		fmt.Fprintln(&text, request.Outcome(), request.Method, request.URL, request.Facts())
		for _, section := range request.Sections() {
			fmt.Fprintln(&text, section.Title, section.Text, section.Remark)
		}
	}
	return text.String()
}

func inOrder(t *testing.T, text string, wants ...string) {
	t.Helper()
	rest := text
	for _, want := range wants {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing, or out of order, in:\n%s", want, text)
		}
	}
}

func TestRequestsComeInOrderWithTheirBodiesOrAReason(t *testing.T) {
	t.Parallel()
	slow, old := asking(10, "GET", "http://a.test/slow"), asking(30, "POST", "http://a.test/old")
	old.Digest = "abc"
	log, _ := logOf(t, map[session.StepID][]entry{
		0: {{Kind: tapeformat.KindSocket, ID: "w", Request: asking(1, "GET", "ws://a.test/")}, {Kind: tapeformat.KindSignal, ID: "w", Signal: "open"}},
		1: {
			{Kind: tapeformat.KindResponse, ID: "2", At: 25, Request: asking(20, "GET", "http://a.test/gbk"), Status: 200,
				Headers: []header{{Name: "Content-Type", Value: "text/plain; charset=gbk"}}, Body: []byte{0xd5, 0xc5, 0xc8, 0xfd}},
			{Kind: tapeformat.KindResponse, ID: "1", At: 40, Request: slow, Status: 500, Streamed: true},
			{Kind: tapeformat.KindChunk, ID: "1", Index: 1, Body: []byte(`sesame"}`)},
			{Kind: tapeformat.KindChunk, ID: "1", Body: []byte(`{"said":"open `)},
			{Kind: tapeformat.KindEnd, ID: "1", At: 50},
			{Kind: tapeformat.KindRequest, ID: "3", Request: old},
			{Kind: tapeformat.KindResponse, ID: "4", Request: asking(40, "GET", "http://a.test/film"), Status: 200, Missing: true},
			{Kind: tapeformat.KindResponse, ID: "5", Request: asking(50, "GET", "http://a.test/logo"), Status: 200, Body: []byte{0, 1}},
			{Kind: tapeformat.KindSent, ID: "w", Signal: "text", Body: []byte("ping")},
		},
		2: {{Kind: tapeformat.KindSignal, ID: "w", Signal: "text", Body: []byte("pong")}},
	},
		session.Event{Kind: session.EventRequest, Step: 1, Branch: 1, At: runtest.At(1), Method: "GET", URL: "http://a.test/slow", Status: 500},
		session.Event{Kind: session.EventRequest, Step: 1, Branch: 1, At: runtest.At(1), Method: "GET", URL: "http://a.test/cached", Status: 200})
	text := asText(t, log, 1)
	inOrder(t, text, "101 GET ws://a.test/", "Sent at", "ping", "500 GET http://a.test/slow [fetch 22 B 40ms]", "{\n  \"said\": \"{{PIN}}\"\n}", "张三",
		"open POST http://a.test/old", "kept no request bodies", "film", "too large", "2 B of binary data", "cached", "from its cache")
	if strings.Contains(text, "pong") || strings.Count(text, "/slow") != 1 {
		t.Error(text)
	}
	inOrder(t, asText(t, log, 2), "ws://a.test/", "Received at", "pong")
}

func TestCredentialsAreMaskedWhereverTheyStand(t *testing.T) {
	t.Parallel()
	login := asking(1, "POST", "http://a.test/login?api_key=HIDDEN-1")
	log, home := logOf(t, map[session.StepID][]entry{
		1: {
			{Kind: tapeformat.KindRequest, ID: "1", Request: login, Body: []byte("user=ada&word=open+sesame&password=HIDDEN-2")},
			{Kind: tapeformat.KindResponse, ID: "1", Request: login, Status: 200, Body: []byte(`{"it":"HIDDEN-345678901234567","sid":"HIDDEN-45678901234567"}`)},
			{Kind: tapeformat.KindCookies, ID: login.Chain, Status: 200, Headers: []header{{Name: "Set-Cookie", Value: "sid=HIDDEN-45678901234567; Path=/"}}},
		},
		2: {{Kind: tapeformat.KindRequest, ID: "2", Request: asking(2, "GET", "http://a.test/me",
			header{Name: "authorization", Value: "Bearer HIDDEN-345678901234567"}, header{Name: "Cookie", Value: "a=HIDDEN==; HIDDEN; b=HIDDEN"},
			header{Name: "X-CSRF-Token", Value: "HIDDEN"}, header{Name: "Accept", Value: "text/html"})}},
	}, session.Event{Kind: session.EventRequest, Step: 1, Branch: 1, Method: "POST", URL: login.URL, Status: 200})
	text := asText(t, log, 1) + asText(t, log, 2)
	inOrder(t, text, "user=ada&word={{PIN}}", "Set-Cookie: sid={{CREDENTIAL}}; Path=/", "Bearer {{CREDENTIAL}}", "a={{CREDENTIAL}}; {{CREDENTIAL}}; b={{CREDENTIAL}}", "text/html")
	for request, err := range log.OfPath(t.Context(), runtest.Sample("").Steps[:2]) {
		check(t, err)
		encoded, err := json.Marshal(request)
		check(t, err)
		text += string(encoded) + request.Curl()
	}
	if strings.Contains(text, "HIDDEN") || strings.Contains(text, "sesame") {
		t.Error(text)
	}
	check(t, os.Remove(filepath.Join(home, "tabstep.key")))
	inOrder(t, asText(t, traffic.NewLog(viewOf(t, home)), 1), "200 POST", "not available", "tabstep.key is missing")
}

func viewOf(t *testing.T, home string) *recorder.View {
	library, err := recorder.Open(home)
	check(t, err)
	view, err := library.View(t.Context(), "run1")
	check(t, err)
	t.Cleanup(func() { _, _ = view.Close(), library.Close() })
	return view
}

func TestCurlSendsTheSameRequestAndRunsNothingElse(t *testing.T) {
	t.Parallel()
	const body, note = "@file '; echo ran; $(echo ran) \\n \x1b[201~\n张三!", "it's `echo ran`"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprint(w, r.Method, r.URL.RawQuery, r.Header.Get("X-Note"), string(got))
	}))
	defer server.Close()
	log, _ := logOf(t, map[session.StepID][]entry{1: {{Kind: tapeformat.KindRequest, ID: "1", Body: []byte(body),
		Request: asking(1, "PUT", server.URL+"/?a[1-2]='", header{Name: "X-Note", Value: note}, header{Name: "@/no/such/file"})}}})
	requests, err := log.OfStep(t.Context(), 1)
	check(t, err)
	command := requests[0].Curl()
	output, err := exec.CommandContext(t.Context(), "bash", "-c", command+" --noproxy '*'").Output()
	if string(output) != "PUTa[1-2]='"+note+body || err != nil || strings.Contains(command, "\x1b") {
		t.Errorf("%s\ngave %q, %v", command, output, err)
	}
}
