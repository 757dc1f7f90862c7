package conformance

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tabstep/tabstep/session"
)

// patience bounds any one wait of a case, so that a hang is a failure.
const patience = 90 * time.Second

// driver plays the agent in one case.
type driver struct {
	*testing.T
	*run
	// refusal, if not empty, is a result that ends the case as expected.
	refusal string
}

// open shows a page of that HTML.
func (d *driver) open(html string) {
	d.Helper()
	path := "/" + d.Name()[strings.LastIndex(d.Name(), "/")+1:]
	d.route(path, page(html))
	d.visit(path)
}

func (d *driver) visit(path string) {
	d.Helper()
	d.ok(fmt.Sprintf(`{"action": "navigate", "value": %q}`, d.site+path))
}

func (d *driver) hand(action session.Action) {
	d.Helper()
	select {
	case d.actions <- action:
	case <-d.ended:
	case <-time.After(patience):
		d.Fatal("the session never asked for the next action")
	}
}

// propose hands the session an action, and returns the id that its step will have.
func (d *driver) propose(text string) session.StepID {
	d.Helper()
	action, err := session.ParseAction([]byte(text))
	if err != nil {
		d.Fatalf("%s: %v", text, err)
	}
	d.hand(session.Action{})
	before, _ := d.session.Snapshot()
	d.hand(action)
	return session.StepID(len(before.Steps) + 1)
}

func (d *driver) await(what string, holds func(session.Snapshot) bool) session.Snapshot {
	d.Helper()
	deadline := time.After(patience)
	for over := false; ; {
		snapshot, changed := d.session.Snapshot()
		if holds(snapshot) {
			return snapshot
		} else if over {
			d.Fatalf("waited for %s, but the run is %s: %s", what, snapshot.Status, snapshot.Summary)
		}
		select {
		case <-changed:
		case <-d.ended:
			over = true
		case <-deadline:
			over = true
		}
	}
}

// outcome waits for a step's end, and approves it if it waits for that.
func (d *driver) outcome(id session.StepID) *session.Step {
	d.Helper()
	for {
		snapshot := d.await("the step's end", func(s session.Snapshot) bool {
			return len(s.Queue) > 0 || s.Step(id) != nil && s.Step(id).Status.Finished()
		})
		step := snapshot.Step(id)
		if !step.Status.Finished() {
			if err := d.session.Send(d.Context(), session.Command{Verb: session.Approve, ID: snapshot.Queue[0].ID}); err != nil {
				d.Fatal(err)
			}
			continue
		}
		d.Logf("%s: %s (%s): %s", step.Headline(), step.Status, step.Ended.Sub(step.Created).Round(time.Millisecond), step.Result)
		if d.refusal != "" && step.Status == session.Failed && strings.Contains(step.Result, d.refusal) {
			panic(refused{})
		}
		return step
	}
}

// expect does an action and requires its status, and that its result has each of the texts.
func (d *driver) expect(status session.Status, action string, texts ...string) *session.Step {
	d.Helper()
	step := d.outcome(d.propose(action))
	if step.Status != status {
		d.Fatalf("%s is %s, want %s", action, step.Status, status)
	}
	d.has("the result", step.Result, texts...)
	return step
}

func (d *driver) ok(action string, texts ...string) *session.Step {
	d.Helper()
	return d.expect(session.OK, action, texts...)
}

func (d *driver) fails(action string, texts ...string) {
	d.Helper()
	d.expect(session.Failed, action, texts...)
}

// has requires each text, or the absence of one that starts with "!".
func (d *driver) has(what, got string, texts ...string) {
	d.Helper()
	for _, text := range texts {
		if part, absent := strings.CutPrefix(text, "!"); strings.Contains(got, part) == absent {
			d.Fatalf("want %q in %s:\n%s", text, what, got)
		}
	}
}

// seen returns the frame that the agent is shown next.
func (d *driver) seen() *session.Frame {
	d.Helper()
	d.hand(session.Action{})
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.frame
}

func (d *driver) shows(texts ...string) {
	d.Helper()
	d.has("the visible text", d.seen().VisibleText(), texts...)
}

func (d *driver) lists(texts ...string) {
	d.Helper()
	d.has("the tree", d.seen().Tree, texts...)
}

func (d *driver) element(name string) session.Element {
	d.Helper()
	frame := d.seen()
	at := slices.IndexFunc(frame.Elements, func(e session.Element) bool { return e.Name == name })
	if at < 0 {
		d.Fatalf("no element is named %q:\n%s", name, frame.Tree)
	}
	return frame.Elements[at]
}

// clickAt returns a click on the middle of an element's box, by coordinates.
func (d *driver) clickAt(name string) string {
	d.Helper()
	box := d.element(name).Box
	return fmt.Sprintf(`{"action": "click", "x": %d, "y": %d}`, box.X+box.Width/2, box.Y+box.Height/2)
}

func click(name string) string { return fmt.Sprintf(`{"action": "click", "name": %q}`, name) }

func typeInto(name, text string) string {
	return fmt.Sprintf(`{"action": "type", "name": %q, "value": %q}`, name, text)
}

func press(keys string) string { return fmt.Sprintf(`{"action": "press", "value": %q}`, keys) }

func jsonString(text string) []byte {
	encoded, _ := json.Marshal(text) // a string always encodes
	return encoded
}
