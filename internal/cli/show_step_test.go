package cli

import (
	"errors"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/runtest"
	"github.com/tabstep/tabstep/internal/tapeformat"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
)

// store puts a made-up run into the shell's data folder.
func (s *shell) store(run session.Change) {
	s.Helper()
	library, err := recorder.Open(s.env["TABSTEP_HOME"])
	if err != nil {
		s.Fatal(err)
	}
	record, err := library.Create(s.Context(), run.Run.ID)
	if err == nil {
		err = errors.Join(record.Commit(s.Context(), run), record.Close())
	}
	if err := errors.Join(err, library.Close()); err != nil {
		s.Fatal(err)
	}
}

func TestShowGivesAStepsRequestsConsoleAndPrompt(t *testing.T) {
	t.Parallel()
	s, run := newShell(t), runtest.Sample("run1")
	answer := tapeformat.Entry{
		Kind: tapeformat.KindResponse, ID: "1", Status: 500, Body: []byte(`{"error":"locked"}`),
		Headers: []tapeformat.Header{{Name: "X-Trace", Value: "\x1b[2J7"}}, Request: &tapeformat.Request{Method: "GET", URL: "http://shop.test/balance"},
	}.Encode()
	answer.Step, answer.Branch = 1, 1
	run.Tape = append(run.Tape, answer)
	run.Events = append(run.Events, session.Event{Kind: session.EventRequest, Step: 1, Branch: 1, Method: "GET", URL: "http://shop.test/balance", Status: 500})
	s.store(run)

	wantText(t, s.ok("show", "run1"), "problem in step 1: HTTP 500 from GET http://shop.test/balance")
	wantText(t, s.ok("show", "run1", "--step", "1"), "1. GET http://shop.test/balance 500", `  "error": "locked"`)
	wantText(t, s.ok("show", "run1", "--step", "1", "--request", "1"), "X-Trace: ␛[2J7", "curl ")
	wantText(t, s.ok("show", "run1", "--step", "0"), "GET http://shop.test/ 200")
	wantText(t, s.ok("show", "run1", "--step", "1", "--json"),
		`"status":"ok"`, `"status":500`, `"text":"{\"error\":\"locked\"}"`, "no kettle", `"prompt":[{"role":"system","text":"You drive a browser."}`)
	wantText(t, s.start("show", "run1", "--step", "1", "--request", "2").exits(exitUsage).stderr.String(), "has 1 request")
}

func TestAFailedCheckIsSaidOnceAndBeforeTheAgentsAnswer(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	ran := s.start(s.onFake(strings.Replace(greeting, "greeted", "All is well", 1), "--approve", "none", "--expect-text", "hallo")...).exits(exitNeedsHuman)
	for _, text := range []string{ran.stdout.String(), s.ok("show", "last"), s.stored("last").Summary} {
		check, claim := strings.Index(text, `the nearest text is "hello"`), strings.Index(text, "the agent said: All is well")
		if strings.Count(text, "hallo") != 1 || check < 0 || claim < check {
			t.Error(text)
		}
	}
}
