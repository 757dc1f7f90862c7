package session_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/session"
)

const askCode = `{"action": "ask", "value": "Which code?"}`

func TestAQuestionWaitsForItsAnswerInEveryAttendedMode(t *testing.T) {
	for _, mode := range []session.Approval{session.ApproveAll, session.ApproveRisky} {
		agent := agentOf(t, askCode, askCode, done)
		r := start(t, session.Config{Agent: agent, Approval: mode})
		asked := r.pending()
		if asked.Kind != session.PendingQuestion || asked.Summary != "Which code?" || asked.Step != 1 {
			t.Fatalf("what waits is %+v", asked)
		}
		r.refuses(session.Command{Verb: session.Approve, ID: asked.ID}, "answer it")
		r.refuses(session.Command{Verb: session.Continue, ID: asked.ID}, "answer it")
		r.refuses(session.Command{Verb: session.Edit, ID: asked.ID, Action: action(t, done)}, "answer it")
		r.refuses(session.Command{Verb: session.Answer, ID: asked.ID, Text: " "}, "needs some text")
		r.refuses(session.Command{Verb: session.TakeOver, Action: action(t, askCode)}, "for the agent")
		r.send(session.Command{Verb: session.Answer, ID: asked.ID, Text: "the blue one"})
		r.refuses(session.Command{Verb: session.Answer, ID: asked.ID, Text: "the red one"}, "nothing waits")
		r.send(session.Command{Verb: session.Veto, ID: r.pending().ID, Text: "find out yourself"})

		r.ends(session.RunDone, "ok vetoed ok")
		path := agent.lastTold().Path
		wantText(t, path[0].Result, "the blue one")
		wantText(t, path[1].Result, "declined", "find out yourself")
		if orders := r.screen.done(); len(orders) > 0 {
			t.Errorf("the screen was given %v", orders)
		}
	}
}

func TestAStepTakesNoAnswer(t *testing.T) {
	r := start(t, session.Config{Agent: agentOf(t, typeHello)})
	r.refuses(session.Command{Verb: session.Answer, ID: r.pending().ID, Text: "yes"}, "approve or veto")
}

func TestASecretAnswerIsTypedAndShownNowhere(t *testing.T) {
	const code = "493817"
	agent := agentOf(t, askCode, `{"action": "type", "target": "E0", "value": "{{ANSWER_1}}"}`, done)
	r := start(t, session.Config{Agent: agent, Approval: session.ApproveRisky})
	r.send(session.Command{Verb: session.Answer, ID: r.pending().ID, Text: code, Secret: true})
	last := r.ends(session.RunDone, "ok ok ok")
	if typed := r.screen.done()[0].Action.Value; typed != code {
		t.Errorf("the page got %q", typed)
	}
	wantText(t, last.Steps[0].Result, "{{ANSWER_1}}")
	told := agent.lastTold()
	everything := []any{last, told.Path, told.Frame, told.Notices}
	for step := range session.StepID(4) {
		events, err := r.Events(t.Context(), step)
		check(t, err)
		everything = append(everything, events)
	}
	text, err := json.Marshal(everything)
	check(t, err)
	if strings.Contains(string(text), `"`+code) || strings.Contains(string(text), " "+code) {
		t.Errorf("the code is in %s", text)
	}
}

func TestOnlyYesLetsTheActionsBehindAConsentRun(t *testing.T) {
	for want, commands := range map[string][]session.Command{
		"ok ok":          {{Verb: session.Answer, Text: " Y"}, {Verb: session.Answer, Text: "yes"}, {Verb: session.Approve}},
		"vetoed skipped": {{Verb: session.Answer, Text: "yes, but not that"}, {Verb: session.Answer, Text: "no"}, {Verb: session.Veto}},
	} {
		for _, command := range commands {
			agent := agentOf(t, askCode+"\n"+typeHello)
			agent.turns[0][0].NeedsYes = true
			r := start(t, session.Config{Agent: agent, Approval: session.ApproveRisky})
			command.ID = r.pending().ID
			r.send(command)
			r.ends(session.RunDone, want)
		}
	}
}

func TestAskingNobodyAndGivingUpNeedAHuman(t *testing.T) {
	passing := session.Config{Checks: []session.Check{{Kind: session.CheckText, Want: "Submit"}}}
	asked := unattended(t, passing, askCode+"\n"+typeHello).ends(session.RunNeedsHuman, "blocked skipped")
	wantText(t, asked.Summary, "Which code?")
	failed := unattended(t, passing, `{"action": "fail", "value": "It is sold out"}`+"\n"+typeHello).ends(session.RunNeedsHuman, "ok skipped")
	if failed.Summary != "the agent gave up: It is sold out" || len(failed.Checks) > 0 {
		t.Errorf("the outcome is %q, with the checks %v", failed.Summary, failed.Checks)
	}
}
