// Package runtest makes recordings for the tests of what stores, exports and compares them.
package runtest

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"iter"
	"slices"
	"testing"
	"time"

	"github.com/tabstep/tabstep/session"
)

// At returns a fixed moment plus some seconds.
func At(seconds int) time.Time {
	return time.Date(2026, 1, 31, 12, 0, seconds, 123456789, time.UTC).Local()
}

// Sample returns a small finished run that uses every part of a recording: a
// veto, an edit, a failure, a rewind, turns with images, events and a tape.
//
//	branch 1: 1 type, 2 vetoed, 3 type, 4 edited, 5 failed, 6 click
//	branch 2, in place of 6: 7 click, 8 done
func Sample(id string) session.Change {
	change := session.Change{
		Run: &session.Run{
			ID: id, Task: "Order a kettle for 张三", Status: session.RunDone, URL: "http://shop.test/", Agent: "ollama/qwen3-vl",
			Backend: "cdp", Width: 320, Height: 200, Started: At(0), Ended: At(60), Opening: 1, Branch: 2, Summary: "Order 1042 placed",
			Checks: []session.Check{{Kind: session.CheckText, Want: "Thank you", Passed: true}},
			Usage:  session.Usage{InputTokens: new(800), OutputTokens: new(80), Cost: new(0.02)},
		},
		Branches: []session.Branch{{ID: 1}, {ID: 2, ForkStep: 6, Opening: 6, Comparison: session.Comparison{
			Fidelity: session.FidelityClose, Checked: []string{"url", "pixels"}, Differences: []string{"step 4: a clock differs"},
			DifferedAt: 4, Recorded: 4, Rebuilt: 6,
		}}},
		Steps:  sampleSteps(),
		Events: sampleEvents(),
		Tape: []session.TapeEntry{
			{Branch: 1, At: At(0), Meta: []byte(`{"url":"http://shop.test/","cookie":"basket=private"}`), Body: []byte("<h1>Private shop</h1>")},
			{Step: 6, Branch: 1, At: At(6), Meta: []byte(`{"url":"http://shop.test/again"}`), Body: []byte("<h1>Private shop</h1>")},
			{Step: 7, Branch: 2, At: At(7), Meta: []byte(`{"url":"http://shop.test/jingle"}`), Media: true},
		},
	}
	first, last, run := &change.Branches[0], &change.Branches[1], change.Run
	first.Status, first.Summary, first.Agent, first.Started, first.Ended = session.RunStopped, "the operator ended the run", "script", At(0), At(19)
	last.Status, last.Summary, last.Agent, last.Checks, last.Started, last.Ended = run.Status, run.Summary, run.Agent, run.Checks, At(19), run.Ended
	last.Expects, last.Settings = []session.Expectation{{Kind: session.CheckText, Want: "Thank you"}}, []string{"max-steps=20"}
	for _, step := range change.Steps {
		branch := &change.Branches[step.Branch-1]
		branch.Usage = branch.Usage.Plus(step.Usage)
	}
	for i, page := range []Page{
		{Fields: []string{"", "", ""}},
		{Fields: []string{"Ada", "", ""}},
		{Fields: []string{"Ada", "London", ""}},
		{Fields: []string{"Ada", "London", "1"}, Scroll: 40},
		{Seed: 1},
		{Fields: []string{"Ada", "London", "1"}, Scroll: 40},
		{Seed: 2},
	} {
		page.Width, page.Height = 320, 200
		change.Frames = append(change.Frames, page.Frame(session.FrameID(i+1)))
	}
	change.Frames = append(change.Frames, &session.Frame{
		ID: 8, At: At(8), URL: "http://shop.test/thanks", Problem: "the page crashed",
		Dialog: &session.PageDialog{Type: "alert", Message: "Thank you"},
	})
	for _, step := range change.Steps {
		change.Turns = append(change.Turns, sampleTurn(step, change.Frames[step.Before-1]))
	}
	return change
}

func sampleSteps() []*session.Step {
	on := func(role, name, selector string) *session.Target {
		box := session.Box{X: 10, Y: 10, Width: 86, Height: lineHeight}
		return &session.Target{Element: session.Element{Ref: "E0", Role: role, Name: name, Box: box}, Selector: selector}
	}
	click := session.Action{Kind: session.Click, Target: "E0"}
	steps := []*session.Step{
		{Action: session.Action{Kind: session.Type, Target: "E0", Value: "Ada"}, Target: on("textbox", "Name", "#name"), Status: session.OK, Before: 1, After: 2},
		{Action: click, Target: on("button", "Add warranty", ""), Status: session.Vetoed, Note: "no extras", Risk: "submits a form", Before: 2},
		{
			Action: session.Action{Kind: session.Type, Target: "E1", Value: "London"}, Target: on("textbox", "City", ""), Status: session.OK,
			Instructions: []string{"ship to London"}, Before: 2, After: 3,
		},
		{
			Action: session.Action{Kind: session.Type, Target: "E2", Value: "1"}, Proposed: &session.Action{Kind: session.Type, Target: "E2", Value: "10"},
			Target: on("textbox", "Quantity", "#quantity"), Status: session.OK, Before: 3, After: 4,
		},
		{Action: session.Action{Kind: session.Click, X: new(0), Y: new(199)}, Status: session.Failed, Before: 4, After: 4},
		{Action: click, Target: on("button", "Express order", "#express"), Status: session.OK, Before: 4, After: 5},
		{Action: click, Target: on("button", "Place order", "#order"), Status: session.OK, Before: 6, After: 7},
		{Action: session.Action{Kind: session.Done, Value: "Order 1042 placed"}, Status: session.OK, Before: 7, After: 8},
	}
	for i, step := range steps {
		step.ID, step.Parent, step.Branch, step.Turn = session.StepID(i+1), session.StepID(i), 1, session.TurnID(i+1)
		step.Call, step.Reason, step.Result = "call", "it comes next", string(step.Status)+": "+step.Headline()
		step.DecidedBy, step.URL, step.Changed = session.ByOperator, "http://shop.test/page/0", 0.125
		step.Usage = session.Usage{InputTokens: new(100), OutputTokens: new(10), Cost: new(0.0025)}
		step.Created, step.Ended = At(3*i+1), At(3*i+3)
		if step.Status != session.Vetoed {
			step.Started = At(3*i + 2)
		}
	}
	steps[6].Parent, steps[6].Branch, steps[7].Branch = 5, 2, 2
	return steps
}

func sampleEvents() []session.Event {
	return []session.Event{
		{Kind: session.EventRequest, Branch: 1, At: At(0), Method: "GET", URL: "http://shop.test/", Status: 200, MIME: "text/html", Duration: time.Millisecond},
		{Kind: session.EventConsole, Step: 1, Branch: 1, At: At(1), Level: session.LevelError, Text: "error: <b>no kettle</b>"},
		{Kind: session.EventWrite, Step: 6, Branch: 1, At: At(6), Method: "POST", URL: "http://shop.test/orders"},
		{Kind: session.EventDownload, Step: 7, Branch: 2, At: At(7), Download: &session.Download{ID: "d", State: "completed", Name: "bill.pdf", Size: 9}},
		{Kind: session.EventNote, Step: 1, Branch: 1, At: At(70), Text: "look here"},
	}
}

// sampleTurn puts its image on the wire in even turns.
func sampleTurn(step *session.Step, frame *session.Frame) *session.Turn {
	image, err := frame.Picture.PNG()
	if err != nil {
		panic(err)
	}
	turn := &session.Turn{
		ID: step.Turn, Frame: frame.ID, At: step.Created, Latency: time.Second, Model: "qwen3-vl", Reply: step.Headline(), Usage: step.Usage,
		Sent: []session.Part{
			{Role: "system", Text: "You drive a browser."},
			{Role: "user", Text: frame.Tree},
			{Role: "user", Image: image, MediaType: "image/png"},
		},
	}
	if turn.ID%2 == 0 {
		turn.Wire = []byte(`{"signature":"only-on-the-wire","image":"` + base64.StdEncoding.EncodeToString(image) + `"}`)
	}
	return turn
}

// Same fails the test unless both values have the same JSON.
func Same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	gotText, gotErr := json.Marshal(got)
	wantText, wantErr := json.Marshal(want)
	if gotErr != nil || wantErr != nil || !bytes.Equal(gotText, wantText) {
		t.Fatalf("%s differs:\n got %.3000s\nwant %.3000s", what, gotText, wantText)
	}
}

// SameFrame fails the test unless both frames have the same fields and pixels.
func SameFrame(t testing.TB, got, want *session.Frame) {
	t.Helper()
	Same(t, "a frame", got, want)
	if !SamePixels(got.Picture, want.Picture) {
		t.Fatalf("frame %d has other pixels", want.ID)
	}
}

// SamePixels reports whether two pictures are equal, or both absent.
func SamePixels(a, b *session.Picture) bool {
	if a == nil || b == nil {
		return a == b
	}
	first, firstErr := a.Pixels()
	second, secondErr := b.Pixels()
	return firstErr == nil && secondErr == nil && first.Rect == second.Rect && bytes.Equal(first.Pix, second.Pix)
}

// SameTurn fails the test unless both turns are equal but for their Wire and how their PNGs are compressed.
func SameTurn(t testing.TB, got, want *session.Turn) {
	t.Helper()
	aligned := *got
	aligned.Sent = append([]session.Part(nil), got.Sent...)
	for i := range min(len(got.Sent), len(want.Sent)) {
		if SamePixels(session.PictureFromPNG(got.Sent[i].Image), session.PictureFromPNG(want.Sent[i].Image)) {
			aligned.Sent[i].Image = want.Sent[i].Image
		}
	}
	Same(t, "a turn", &aligned, want)
}

// Run is a whole run in memory, for what reads a recording.
type Run struct {
	session.Recording
	Bulk session.Change
}

// Load returns the run that one change holds.
func Load(change session.Change) *Run {
	return &Run{session.Recording{Run: *change.Run, Steps: change.Steps, Branches: change.Branches}, change}
}

// Line returns the path of a branch.
func (r *Run) Line(branch session.BranchID) []*session.Step { return r.Path(r.Tip(branch)) }

// Frame implements [session.Reader].
func (r *Run) Frame(_ context.Context, id session.FrameID) (*session.Frame, error) {
	return r.Bulk.Frames[id-1], nil
}

// Turn implements [session.Reader].
func (r *Run) Turn(_ context.Context, id session.TurnID) (*session.Turn, error) {
	return r.Bulk.Turns[id-1], nil
}

// Events implements [session.Reader].
func (r *Run) Events(_ context.Context, step session.StepID) ([]session.Event, error) {
	return slices.DeleteFunc(slices.Clone(r.Bulk.Events), func(event session.Event) bool { return event.Step != step }), nil
}

// Gather joins a run's changes into one.
func Gather(t testing.TB, changes iter.Seq2[session.Change, error]) (whole session.Change) {
	t.Helper()
	for change, err := range changes {
		if err != nil {
			t.Fatal(err)
		}
		if change.Run != nil {
			whole = change
			continue
		}
		whole.Frames, whole.Turns = append(whole.Frames, change.Frames...), append(whole.Turns, change.Turns...)
		whole.Tape = append(whole.Tape, change.Tape...)
	}
	return whole
}
