package session_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tabstep/tabstep/session"
)

func TestAReplacementSaysWhatGoes(t *testing.T) {
	for _, c := range []struct{ old, typed, summary, difference string }{
		{"", "Ada", "", ""},
		{" \n", "Ada", "", ""},
		{"Ada", "Ada", "", ""},
		{"Ada\r\nGrace\r\n", "Ada\nGrace", "", ""},
		{"Ada", "Grace", `replaces "Ada"`, ""},
		{"Ada", "", `replaces "Ada"`, ""},
		{"Ada\nGrace\nEdsger", "Margaret", "replaces 3 lines (3 removed, 1 added)", "- Ada|- Grace|- Edsger|+ Margaret"},
		{"Ada", "Ada\nGrace", "replaces 1 line (0 removed, 1 added)", "+ Grace"},
		{"a\nb\nc\nd\ne", "x\na\nc\nD\ne", "replaces 5 lines (2 removed, 2 added)", "+ x|- b|- d|+ D"},
		{strings.Repeat("a\n", 3000), strings.Repeat("b\n", 3000), "replaces 3000 lines (3000 removed, 3000 added)", strings.Repeat("- a|", 40) + "… and 5960 more changed lines"},
	} {
		step := session.Step{Action: session.Action{Kind: session.Type, Value: c.typed}, Target: &session.Target{Replaces: c.old}}
		if summary, difference := step.Replacement(); summary != c.summary || strings.Join(difference, "|") != c.difference {
			t.Errorf("%.20q over %.20q: %q, %q", c.typed, c.old, summary, difference)
		}
	}
}

func TestTypingOverTextSaysSoBeforeAndAfter(t *testing.T) {
	var content atomic.Value
	content.Store("Ada\nkey " + planted)
	screen := newScreen()
	screen.located = func(target *session.Target) { target.Replaces = fmt.Sprint(content.Load()) }
	r := start(t, session.Config{Screen: screen, Agent: agentOf(t, typeHello, typeBye), Secrets: []session.Secret{{Name: "KEY", Value: planted}}})
	asked := r.pending()
	wantText(t, asked.Summary, `type "hello"`, "replaces 2 lines")
	wantText(t, asked.Detail, "- Ada\n- key {{KEY}}\n+ hello")
	r.approve()

	r.pending()
	content.Store("written while the step waited")
	r.approve()
	last := r.ends(session.RunDone, "ok withdrawn")
	wantText(t, last.Steps[0].Result, "replaces 2 lines", "- Ada\n- key {{KEY}}\n+ hello")
	wantText(t, last.Steps[1].Result, "the text that it would replace changed")
}

func TestTheTimeLimitEndsTheWaitForASilentAgent(t *testing.T) {
	silent := agentFunc(func(ctx context.Context, _ session.Situation) (*session.Turn, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	})
	limits := session.Limits{Time: 5 * time.Second}
	synctest.Test(t, func(t *testing.T) {
		last := unattended(t, session.Config{Agent: silent, Limits: limits}).ends(session.RunNeedsHuman, "")
		if wantText(t, last.Summary, "time limit of 5s"); last.Elapsed != limits.Time {
			t.Errorf("the run took %s", last.Elapsed)
		}

		r := start(t, session.Config{Agent: silent, Limits: limits})
		r.in(session.StatePaused)
		time.Sleep(time.Hour) // which does not count
		r.send(session.Command{Verb: session.Resume})
		r.in(session.StateThinking)
		if again := r.in(session.StatePaused); again.Elapsed != 2*limits.Time {
			t.Errorf("the run paused again after %s", again.Elapsed)
		}
	})
}

func TestAStepsTimeLeavesOutTheWaitForTheOperator(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		screen := newScreen()
		screen.during = func(ctx context.Context, _ session.Order) error {
			time.Sleep(2 * time.Second)
			return screen.admit(ctx, session.Request{Method: "POST", URL: "http://synthetic.invalid/save"})
		}
		r := start(t, session.Config{Screen: screen, Agent: agentOf(t, typeHello), HoldWrites: true})
		r.pending()
		time.Sleep(time.Minute)
		r.approve()
		r.until("the request", func(s session.Snapshot) bool { return len(s.Queue) > 0 && s.Queue[0].Kind == session.PendingRequest })
		time.Sleep(time.Hour)
		r.approve()
		if step := r.ends(session.RunDone, "ok").Steps[0]; step.Duration() != 2*time.Second || step.Held != time.Hour {
			t.Errorf("the step took %s, and was held for %s", step.Duration(), step.Held)
		}
	})
}
