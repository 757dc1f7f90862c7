package session_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"html"
	"image"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tabstep/tabstep/internal/fakescreen"
	"github.com/tabstep/tabstep/internal/proptest"
	"github.com/tabstep/tabstep/session"
)

const planted = `Tr0ub4dor &"<密>/\`

// everything returns all that a session shows or has recorded, as JSON.
func everything(t *testing.T, r *run) string {
	snapshot := r.now()
	var all strings.Builder
	encoder := json.NewEncoder(&all)
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	must(encoder.Encode(snapshot))
	for _, step := range snapshot.Steps {
		frame, err := r.Frame(t.Context(), step.After)
		must(err)
		turn, err := r.Turn(t.Context(), step.Turn)
		must(err)
		must(encoder.Encode(frame))
		must(encoder.Encode(turn))
	}
	return all.String()
}

func TestAGivenSecretIsTypedButNeverShown(t *testing.T) {
	agent := agentOf(t, `{"action": "type", "target": "E0", "value": "{{KEY}}"}`, `{"action": "read_page"}`, done)
	r := unattended(t, session.Config{Agent: agent, Secrets: []session.Secret{{Name: "KEY", Value: planted}}, Linger: true})
	r.in(session.StateDone)
	if typed := r.screen.done()[0].Action.Value; typed != planted {
		t.Fatalf("typed %q", typed)
	}
	if all := everything(t, r); strings.Contains(all, "Tr0ub4dor") {
		t.Errorf("the secret shows in %s", all)
	}
	frame := agent.lastTold().Frame
	wantText(t, frame.Tree, "{{KEY}}")
	pixels, err := frame.Picture.Pixels()
	if err != nil {
		t.Fatal(err)
	}
	box := frame.Elements[0].Box.Rect()
	for y := box.Min.Y; y < box.Max.Y; y++ {
		for x := box.Min.X; x < box.Max.X; x++ {
			if pixels.RGBAAt(x, y) != pixels.RGBAAt(box.Min.X, box.Min.Y) {
				t.Fatalf("the field is not covered at %v", image.Pt(x, y))
			}
		}
	}
	r.send(session.Command{Verb: session.Rewind, Step: 3})
	if branch := r.now().Branches[1]; branch.Fidelity != session.FidelityExact {
		t.Errorf("branch = %+v", branch)
	}
}

func TestASecretIsTypedOnlyOnATrustedSite(t *testing.T) {
	screen := newScreen()
	screen.located = func(target *session.Target) { target.FrameURL = "https://ads.example/frame" }
	r := unattended(t, session.Config{Screen: screen, Secrets: []session.Secret{{Name: "KEY", Value: planted}}, Policy: session.Policy{Sites: []string{"*"}}},
		`{"action": "type", "target": "E0", "value": "x {{KEY}}"}`, `{"action": "navigate", "url": "https://ads.example/?k={{KEY}}"}`)
	wantText(t, r.ends(session.RunDone, "blocked ok").Steps[0].Result, "start site")
	if orders := screen.done(); len(orders) != 1 || strings.Contains(orders[0].Action.Value, "Tr0ub4dor") {
		t.Errorf("orders = %+v", orders)
	}
}

func TestWhatIsTypedIntoAPasswordFieldBecomesASecret(t *testing.T) {
	screen := newScreen()
	screen.located = func(target *session.Target) { target.Password = target.Ref == "E0" }
	screen.seen = func(frame *session.Frame) { frame.Elements[0].Password = true }
	batch := `{"action": "click", "target": "E0", "reason": "to type hunter22"}` + "\n" + `{"action": "type", "text": "hunter22"}`
	r := start(t, session.Config{Screen: screen, Run: session.Run{Task: "log in with hunter22"}, Agent: agentOf(t, batch, `{"action": "type", "target": "E0", "text": "abc"}`)})
	r.pending()
	if all := snapshotJSON(t, r.now()); strings.Contains(all, "hunter22") {
		t.Errorf("the password shows while its turn waits: %s", all)
	}
	for range 3 {
		r.approve()
	}
	snapshot := r.ends(session.RunDone, "ok ok ok")
	if all := everything(t, r); strings.Contains(all, "hunter22") || snapshot.Steps[2].Action.Value != "{{PASSWORD_2}}" {
		t.Errorf("a password shows in %s", all)
	}
	if orders := screen.done(); orders[1].Action.Value != "hunter22" || orders[2].Action.Value != "abc" {
		t.Errorf("orders = %+v", orders)
	}
}

func snapshotJSON(t *testing.T, snapshot session.Snapshot) string {
	encoded, err := json.Marshal(snapshot)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func TestMaskKnowsEveryEncoding(t *testing.T) {
	asJSON := func(text string) string {
		encoded, _ := json.Marshal(text)
		return string(encoded[1 : len(encoded)-1])
	}
	encoders := []func(string) string{
		func(text string) string { return text }, url.QueryEscape, url.PathEscape, asJSON, html.EscapeString, strings.ToUpper,
		func(text string) string { return url.QueryEscape(asJSON(text)) },
		func(text string) string { return asJSON(asJSON(text)) },
		func(text string) string { return html.EscapeString(asJSON(text)) },
		func(text string) string { return url.QueryEscape(url.QueryEscape(text)) },
		func(text string) string { return base64.RawStdEncoding.EncodeToString([]byte(text)) },
		func(text string) string { return string([]rune(text)[:4]) + "…" },
	}
	proptest.Check(t, func(t *rapid.T) {
		secret := rapid.StringOfN(rapid.RuneFrom([]rune(`ab1 &"'<>/\%+=?#é密🔑`)), 4, 12, -1).Draw(t, "secret") + "z"
		encoder := rapid.IntRange(0, len(encoders)-1).Draw(t, "encoder")
		mask := session.NewMask([]session.Secret{{Name: "KEY", Value: secret}})
		got := mask.Text("(" + encoders[encoder](secret) + ")")
		if got != "({{KEY}})" || mask.Text(got) != got {
			t.Fatalf("%q masked as %q", encoders[encoder](secret), got)
		}
	})
}

func TestMaskFindsASecretThatWrapsOverLines(t *testing.T) {
	mask := session.NewMask([]session.Secret{{Name: "KEY", Value: "correct horse battery"}})
	frame := mask.Frame(&session.Frame{Text: []session.TextBox{{Text: "It is correct"}, {Text: "horse bat"}, {Text: "tery, truly"}}})
	if got, want := frame.VisibleText(), "It is {{KEY}}\n\n, truly"; got != want {
		t.Errorf("text = %q, want %q", got, want)
	}
}

func passwordScreen() *watchedScreen {
	screen := newScreen()
	screen.located = func(target *session.Target) { target.Password = target.Ref == "E0" }
	return screen
}

func TestTheAgentCannotSendOnWhatItWasNeverTold(t *testing.T) {
	screen := passwordScreen()
	screen.seen = func(frame *session.Frame) { frame.URL += "?q={{KEY}}" }
	agent := agentOf(t, clickSubmit, `{"action": "navigate", "url": "/?p={{OPERATOR_PASSWORD_1}}"}`, `{"action": "navigate", "url": "#x"}`)
	r := start(t, session.Config{Screen: screen, Agent: agent, Approval: session.ApproveRisky, Secrets: []session.Secret{{Name: "KEY", Value: planted}}})
	r.pending()
	r.send(session.Command{Verb: session.TakeOver, Action: action(t, `{"action": "type", "target": "E0", "value": "hunter22"}`)})
	r.send(session.Command{Verb: session.Resume})
	r.approve()
	wantText(t, r.ends(session.RunDone, "withdrawn ok ok ok ok").Steps[1].Action.Value, "{{OPERATOR_PASSWORD_1}}")
	for _, order := range screen.done()[2:] {
		if url := order.Action.Value; strings.Contains(url, "hunter22") || strings.Contains(url, "Tr0ub4dor") {
			t.Errorf("the browser was sent to %s", url)
		}
	}
}

func TestASkippedPasswordIsHiddenToo(t *testing.T) {
	batch := `{"action": "click", "target": "E9"}` + "\n" + `{"action": "type", "selector": "#text", "value": "hunter22"}`
	r := unattended(t, session.Config{Screen: passwordScreen()}, batch)
	r.ends(session.RunDone, "failed skipped")
	if all := everything(t, r); strings.Contains(all, "hunter22") {
		t.Errorf("the password shows in %s", all)
	}
}

// redoWatcher notes what its rewinds are given.
type redoWatcher struct {
	*watchedScreen
	opening session.Opening
	redone  []session.Order
}

type watchedRebuild struct {
	session.Rebuild
	watcher *redoWatcher
}

func (w *redoWatcher) Restore(ctx context.Context, opening session.Opening) (session.Rebuild, error) {
	rebuild, err := w.watchedScreen.Restore(ctx, opening)
	w.opening, w.redone = opening, nil
	return watchedRebuild{rebuild, w}, err
}

func (r watchedRebuild) Redo(ctx context.Context, order session.Order, span session.Span) error {
	r.watcher.redone = append(r.watcher.redone, order)
	return r.Rebuild.Redo(ctx, order, span)
}

func (w *redoWatcher) wantTyped(t *testing.T, want ...string) {
	t.Helper()
	var typed []string
	for _, order := range w.redone {
		typed = append(typed, order.Action.Value)
	}
	if !slices.Equal(typed, want) {
		t.Errorf("the rebuilt page got %q, want %q", typed, want)
	}
}

func TestARewindTypesEveryKindOfSecretAgain(t *testing.T) {
	screen := &redoWatcher{watchedScreen: passwordScreen()}
	r := unattended(t, session.Config{
		Screen: screen, Linger: true, Run: session.Run{URL: fakescreen.URL + "?token=t0ken"},
		Secrets: []session.Secret{{Name: "KEY", Value: planted}, {Name: "TOKEN", Value: "t0ken"}},
	}, `{"action": "type", "target": "E0", "value": "{{KEY}}"}`, `{"action": "type", "target": "E0", "value": "hunter22"}`, done)
	r.in(session.StateDone)
	r.send(session.Command{Verb: session.TakeOver, Action: action(t, `{"action": "type", "target": "E0", "value": "swordfish"}`)})
	r.send(session.Command{Verb: session.TakeOver, Action: action(t, clickSubmit)})
	r.send(session.Command{Verb: session.Rewind, Step: 5})

	screen.wantTyped(t, planted, "hunter22", "swordfish")
	if url := screen.opening.URL; url != fakescreen.URL+"?token=t0ken" {
		t.Errorf("the rebuilt page was opened at %s", url)
	}
	now := r.now()
	if all := snapshotJSON(t, now); now.Branches[now.Branch-1].Fidelity != session.FidelityExact || regexp.MustCompile(`Tr0ub4dor|hunter22|swordfish|t0ken`).MatchString(all) {
		t.Errorf("after the rewind: %s", all)
	}
}

func TestAForkTypesTheStoredSecretsWithoutBeingGivenThem(t *testing.T) {
	stored, past := recorded(t, session.Config{Screen: passwordScreen(), Secrets: []session.Secret{{Name: "KEY", Value: planted}}},
		`{"action": "type", "target": "E0", "value": "{{KEY}}"}`, `{"action": "type", "target": "E0", "value": "hunter22"}`, done)
	screen := &redoWatcher{watchedScreen: passwordScreen()}
	r := start(t, session.Config{Screen: screen, Recorder: stored, Past: past, ForkAt: 3, Agent: agentOf(t, typeHello, typeHello, typeBye)})
	r.pending()
	screen.wantTyped(t, planted, "hunter22")
}

func TestAPasswordLearntLateIsMaskedInARewindsFindings(t *testing.T) {
	screen := passwordScreen()
	screen.seen = func(frame *session.Frame) { frame.URL += "?hunter22" }
	r := unattended(t, session.Config{Screen: screen, Linger: true}, done)
	r.in(session.StateDone)
	r.send(session.Command{Verb: session.Rewind, Step: 1})
	wantText(t, r.now().Branches[1].Differences[0], "hunter22")
	r.send(session.Command{Verb: session.TakeOver, Action: action(t, `{"action": "type", "target": "E0", "value": "hunter22"}`)})
	if all := snapshotJSON(t, r.now()); strings.Contains(all, "hunter22") {
		t.Errorf("the password shows in %s", all)
	}
}

func TestASecretInTheNameOfAFrameIsMasked(t *testing.T) {
	const frame = "pay.test/hunter2222"
	mask := session.NewMask([]session.Secret{{Name: "KEY", Value: "hunter2222"}})
	masked := mask.Step(&session.Step{Action: session.Action{Frame: frame, To: &session.Place{Frame: frame}}}).Action
	wantText(t, masked.Frame, "pay.test/{{KEY}}")
	wantText(t, masked.To.Frame, "pay.test/{{KEY}}")
}
