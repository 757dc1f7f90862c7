package session_test

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/fakescreen"
	"github.com/tabstep/tabstep/session"
)

// keptOut fails if the pattern is in anything that the run shows, has recorded or has logged.
func keptOut(t *testing.T, r *run, pattern string) {
	t.Helper()
	all := everything(t, r)
	for step := range len(r.now().Steps) + 1 {
		events, err := r.Events(t.Context(), session.StepID(step))
		if err != nil {
			t.Fatal(err)
		}
		all += fmt.Sprint(events)
	}
	if found := regexp.MustCompile(`.{0,60}(` + pattern + `).{0,60}`).FindString(all); found != "" {
		t.Errorf("the record holds %s", found)
	}
}

// withInputs adds fields to a frame, as a Screen shows them.
func withInputs(frame *session.Frame, inputs ...session.Input) {
	for i, input := range inputs {
		input.Ref, input.Box = fmt.Sprint("E", i+2), session.Box{X: 200 + 20*i, Y: 5, Width: 15, Height: 15}
		input.Handle = input.Ref
		frame.Inputs = append(frame.Inputs, input)
		frame.Elements = append(frame.Elements, session.Element{Ref: input.Ref, Role: "textbox", Name: input.Label, Value: input.Value, Box: input.Box})
		frame.Text = append(frame.Text, session.TextBox{Text: input.Label}, session.TextBox{Text: input.Value, Box: input.Box})
		frame.Tree += fmt.Sprintf("\ntextbox %q [%s] type=tel value=%q", input.Label, input.Ref, input.Value)
	}
}

// postingScreen sends the form when Submit is clicked.
func postingScreen(form string) *watchedScreen {
	screen := newScreen()
	screen.during = func(ctx context.Context, order session.Order) error {
		if order.Action.Kind == session.Click {
			return screen.admit(ctx, post("verify", formType, form))
		}
		return nil
	}
	return screen
}

func TestASecretThatFieldsSplitOrCutStaysMaskedAndNothingElseIs(t *testing.T) {
	screen := postingScreen("b=80&x=1&a=47&count=47&short=4780165")
	screen.seen = func(frame *session.Frame) {
		inputs := []session.Input{{Label: "Part A", Name: "a"}, {Label: "Part B", Name: "b"}, {Label: "Short"}, {Label: "Count", Name: "count", Value: "47"}}
		if frame.Elements[0].Value != "" {
			inputs[0].Value, inputs[1].Value, inputs[2].Value = "47", "80", "4780165"
		}
		withInputs(frame, inputs...)
	}
	agent := agentOf(t, `{"action": "type", "target": "E0", "value": "{{KEY}}"}`, clickSubmit, done)
	r := unattended(t, session.Config{Screen: screen, Agent: agent, Secrets: []session.Secret{{Name: "KEY", Value: "4780165293"}}})
	snapshot := r.ends(session.RunDone, "ok ok ok")
	if got := snapshot.Writes[0].Text; got != "b={{KEY}}&x=1&a={{KEY}}&count=47&short={{KEY}}" {
		t.Errorf("the write is %s", got)
	}
	frame := agent.lastTold().Frame
	wantText(t, frame.Tree, `"Part A" [E2] type=tel value="{{KEY}}"`, `"Count" [E5] type=tel value="47"`)
	wantText(t, frame.VisibleText(), "Part A\n{{KEY}}\nPart B\n{{KEY}}", "Count\n47")
	keptOut(t, r, `4780165|"80\\?"`)
}

func TestWhatASecretFieldHoldsIsMaskedWhoeverFilledIt(t *testing.T) {
	screen := postingScreen("u=admin&pass=admin&key=Prefilled-77&check=737")
	screen.seen = func(frame *session.Frame) {
		kind := session.InputPassword
		if frame.Elements[0].Value != "" {
			kind = "" // the page shows its passwords now
		}
		withInputs(frame, session.Input{Label: "Key", Name: "key", Value: "Prefilled-77", Kind: kind},
			session.Input{Label: "Pass", Name: "pass", Value: "admin", Kind: kind}, session.Input{Label: "CVC", Value: "737", Kind: session.InputCard})
	}
	agent := agentOf(t, typeHello, clickSubmit, done)
	r := unattended(t, session.Config{Screen: screen, Agent: agent})
	if got := r.ends(session.RunDone, "ok ok ok").Writes[0].Text; got != "u={{FIELD_PASSWORD_2}}&pass={{FIELD_PASSWORD_2}}&key={{FIELD_PASSWORD_1}}&check={{FIELD_CARD_1}}" {
		t.Errorf("the write is %s", got)
	}
	keptOut(t, r, `Prefilled|admin|"737`)
	if names := agent.lastTold().Secrets; len(names) != 0 {
		t.Errorf("the agent is offered %v", names)
	}
}

func TestTypingIntoACodeOrCardOrShownPasswordFieldIsSecretAndIsRedone(t *testing.T) {
	for kind, typed := range map[session.InputKind]string{session.InputCode: "902114", session.InputCard: "737", session.InputPassword: "shown-pw-1"} {
		screen := &redoWatcher{watchedScreen: newScreen()}
		screen.seen = func(frame *session.Frame) {
			frame.Inputs = []session.Input{{Ref: "E0", Handle: "E0", Label: "Text", Value: frame.Elements[0].Value, Kind: kind}}
			if kind == session.InputPassword && len(screen.done()) > 0 {
				frame.Inputs[0].Kind = ""
			}
		}
		r := unattended(t, session.Config{Screen: screen, Linger: true}, clickAir, `{"action": "type", "target": "E0", "value": "`+typed+`"}`, done)
		step := r.in(session.StateDone).Steps[1]
		if want := "{{" + strings.ToUpper(string(kind)) + "_1}}"; step.Action.Value != want || strings.Contains(step.Result, typed) {
			t.Errorf("%s: the step is %+v", kind, step)
		}
		r.send(session.Command{Verb: session.Rewind, Step: 3})
		screen.wantTyped(t, "", typed)
		if branch := r.now().Branches[1]; branch.Fidelity != session.FidelityExact {
			t.Errorf("%s: branch = %+v", kind, branch)
		}
	}
}

func TestPasswordsAndTokensInURLsAreMaskedAndGoOnlyToTheirSite(t *testing.T) {
	screen := &redoWatcher{watchedScreen: newScreen()}
	screen.during = func(ctx context.Context, _ session.Order) error {
		screen.gate.Log(session.Event{Kind: session.EventConsole, Text: "Bearer pageTOKEN123456"})
		return screen.admit(ctx, session.Request{Method: "GET", URL: fakescreen.URL + "api?access_token=pageTOKEN123456"})
	}
	opening := strings.Replace(fakescreen.URL, "//", "//ada:pw@", 1) + "?token=Start-4417"
	r := unattended(t, session.Config{Screen: screen, Linger: true, Run: session.Run{URL: opening}, Policy: session.Policy{Sites: []string{"*"}}},
		`{"action": "navigate", "url": "/a?api_key=Agent-99"}`, `{"action": "navigate", "url": "/b?t={{TOKEN_1}}"}`,
		`{"action": "navigate", "url": "https://other.example/?t={{TOKEN_1}}"}`, `{"action": "navigate", "url": "/c?sig={{TOKEN}}"}`, done)
	snapshot := r.in(session.StateDone)
	if want := "http://ada:{{URL_PASSWORD_1}}@synthetic.invalid/?token={{TOKEN_1}}"; snapshot.URL != want || statuses(snapshot) != "ok ok blocked blocked ok" {
		t.Errorf("the run starts at %s, and its steps are %s", snapshot.URL, statuses(snapshot))
	}
	keptOut(t, r, `Start-4417|Agent-99|pageTOKEN|:pw@`)
	r.send(session.Command{Verb: session.Rewind, Step: 5})
	screen.wantTyped(t, fakescreen.URL+"a?api_key=Agent-99", fakescreen.URL+"b?t=Start-4417")
	if screen.opening.URL != opening {
		t.Errorf("the rebuilt page was opened at %s", screen.opening.URL)
	}
}

func TestAnExportedScriptGetsItsURLTokenAsAGivenSecret(t *testing.T) {
	r := unattended(t, session.Config{Secrets: []session.Secret{{Name: "TOKEN_1", Value: "Agent-99"}}, Policy: session.Policy{Sites: []string{"*"}}},
		`{"action": "navigate", "url": "/a?api_key={{TOKEN_1}}"}`, `{"action": "navigate", "url": "https://other.example/?k={{TOKEN_1}}"}`)
	r.ends(session.RunDone, "ok blocked")
	if url := r.screen.done()[0].Action.Value; url != fakescreen.URL+"a?api_key=Agent-99" {
		t.Errorf("the browser was sent to %s", url)
	}
}

func TestABearerTokenIsMaskedWhereverItGoesNext(t *testing.T) {
	r := afterTyping(t, session.Config{})
	r.offer(session.Request{Method: "GET", URL: fakescreen.URL, Headers: map[string]string{"authorization": "Bearer 2ludCN/yi3y+3qxoIT="}})
	if got := r.offer(post("a", jsonType, `{"hello":"2ludCN/yi3y+3qxoIT="}`)).held.Summary; !strings.HasSuffix(got, `{"hello":"{{TOKEN_1}}"}`) {
		t.Errorf("the write is %s", got)
	}
}
