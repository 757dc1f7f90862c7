package nettest

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

// patience only bounds a test that would otherwise hang.
const patience = 2 * time.Minute

// run is a live session whose agent proposes what the test tells it to.
type run struct {
	*session.Session
	t       testing.TB
	screen  *countingScreen
	actions chan session.Action
	// quit ends the run and waits until the browser is gone.
	quit func()
}

type setup struct {
	session.Config
	options rodscreen.Options
}

// countingScreen says how the last rewind was done.
type countingScreen struct {
	*rodscreen.Screen
	// quick is the last quick rebuild, and full counts those that took no shortcut.
	quick session.StagedRebuild
	full  int
	// opened, if not nil, is called once a quick rebuild has its first page.
	opened func()
}

func (s *countingScreen) Restore(ctx context.Context, opening session.Opening) (session.Rebuild, error) {
	s.full++
	return s.Screen.Restore(ctx, opening)
}

func (s *countingScreen) RestoreQuickly(ctx context.Context, opening session.Opening, path []session.TapeRef, from time.Time) (session.Rebuild, error) {
	rebuild, err := s.Screen.RestoreQuickly(ctx, opening, path, from)
	if s.quick, _ = rebuild.(session.StagedRebuild); err == nil && s.opened != nil {
		s.opened()
	}
	return rebuild, err
}

// rewindByShortcut is rewindExactly, and fails unless a shortcut gave the page.
func (r *run) rewindByShortcut(site *site, step session.StepID) {
	r.t.Helper()
	before := r.screen.full
	r.rewindExactly(site, step)
	if r.screen.full != before || r.screen.quick.Shortcuts() == 0 {
		r.t.Fatalf("the rewind to step %d took %d shortcuts, and %d full replays", step, r.screen.quick.Shortcuts(), r.screen.full-before)
	}
}

// notes returns those of the live branch.
func (r *run) notes() string {
	snapshot, _ := r.Snapshot()
	return strings.Join(snapshot.Branches[snapshot.Branch-1].Notes, "\n")
}

func (r *run) Next(ctx context.Context, _ session.Situation) (*session.Turn, error) {
	select {
	case action := <-r.actions:
		return &session.Turn{Proposals: []session.Proposal{{Action: action}}}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func open(t testing.TB, url string, with setup) *run {
	t.Helper()
	r := launch(t, url, with)
	r.await("the first frame", func(s session.Snapshot) bool { return s.State == session.StateThinking })
	return r
}

func launch(t testing.TB, url string, with setup) *run {
	t.Helper()
	with.options.Width, with.options.Height = 800, 600
	screen, err := rodscreen.New(with.options)
	check(t, err)
	r := &run{t: t, screen: &countingScreen{Screen: screen}, actions: make(chan session.Action)}
	config := with.Config
	config.Screen, config.Agent, config.Linger = r.screen, r, true
	config.Run.URL, config.Guards = url, session.Guards{Repeats: -1, Stalls: -1, Cycles: -1}
	if config.Policy.Sites == nil {
		config.Policy.Sites = []string{"shop.localhost", "other.localhost"}
	}
	r.Session, err = session.New(config)
	check(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = r.Run(ctx) })
	r.quit = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(r.quit)
	return r
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r *run) await(what string, holds func(session.Snapshot) bool) session.Snapshot {
	r.t.Helper()
	timeout := time.After(patience)
	for {
		snapshot, changed := r.Snapshot()
		if holds(snapshot) {
			return snapshot
		}
		if snapshot.Status == session.RunFailed {
			r.t.Fatalf("waiting for %s, the run failed: %s", what, snapshot.Summary)
		}
		select {
		case <-changed:
		case <-timeout:
			r.t.Fatalf("no %s; the run is %s (%s) with %v waiting", what, snapshot.State, snapshot.Notice, snapshot.Queue)
		}
	}
}

func (r *run) send(command session.Command) {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	check(r.t, r.Send(ctx, command))
}

func (r *run) pending(kind session.PendingKind) session.Pending {
	r.t.Helper()
	ofKind := func(p session.Pending) bool { return p.Kind == kind }
	queue := r.await("pending "+string(kind), func(s session.Snapshot) bool { return slices.ContainsFunc(s.Queue, ofKind) }).Queue
	return queue[slices.IndexFunc(queue, ofKind)]
}

// begin has an action proposed and approves it, and returns its step's id.
func (r *run) begin(text string) session.StepID {
	r.t.Helper()
	action, err := session.ParseAction([]byte(text))
	check(r.t, err)
	before, _ := r.Snapshot()
	if before.State == session.StatePaused || before.State == session.StateStopped {
		r.send(session.Command{Verb: session.Resume})
	}
	r.await("the agent's turn", func(s session.Snapshot) bool { return s.State == session.StateThinking })
	r.actions <- action
	id := session.StepID(len(before.Steps) + 1)
	proposed := r.await(text, func(s session.Snapshot) bool {
		return s.Step(id) != nil && (s.Step(id).Status != session.Waiting || len(s.Queue) > 0 && s.Queue[0].Step == id)
	})
	if proposed.Step(id).Status == session.Waiting {
		r.send(session.Command{Verb: session.Approve, ID: proposed.Queue[0].ID})
	}
	return id
}

func (r *run) finished(id session.StepID) *session.Step {
	r.t.Helper()
	snapshot := r.await("end of the step", func(s session.Snapshot) bool { return s.Step(id).Status.Finished() })
	return snapshot.Step(id)
}

// do carries out actions that must succeed, and returns the last one's step.
func (r *run) do(actions ...string) (step *session.Step) {
	r.t.Helper()
	for _, text := range actions {
		if step = r.finished(r.begin(text)); !step.Status.Succeeded() {
			r.t.Fatalf("%s: %s: %s\n%s", text, step.Status, step.Result, r.text())
		}
	}
	return step
}

func click(name string) string { return fmt.Sprintf(`{"action":"click","name":%q}`, name) }

func typeIn(name, text string) string {
	return fmt.Sprintf(`{"action":"type","name":%q,"value":%q}`, name, text)
}

func until(text string) string { return fmt.Sprintf(`{"action":"wait","until":%q,"value":30}`, text) }

const look = `{"action":"screenshot"}`

func (r *run) frame(id session.FrameID) *session.Frame {
	r.t.Helper()
	frame, err := r.Frame(r.t.Context(), id)
	check(r.t, err)
	return frame
}

func (r *run) text() string {
	r.t.Helper()
	snapshot, _ := r.Snapshot()
	return r.frame(snapshot.Frame).VisibleText()
}

func (r *run) shows(want string) {
	r.t.Helper()
	if text := r.text(); !strings.Contains(text, want) {
		r.t.Fatalf("the page does not show %q:\n%s", want, text)
	}
}

// events returns the log of the whole run, of one kind.
func (r *run) events(kind session.EventKind) []session.Event {
	r.t.Helper()
	snapshot, _ := r.Snapshot()
	var all []session.Event
	for step := range len(snapshot.Steps) + 1 {
		events, err := r.Events(r.t.Context(), session.StepID(step))
		check(r.t, err)
		all = append(all, events...)
	}
	return slices.DeleteFunc(all, func(event session.Event) bool { return event.Kind != kind })
}

func (r *run) rewind(step session.StepID) session.Comparison {
	r.t.Helper()
	r.send(session.Command{Verb: session.Rewind, Step: step})
	snapshot, _ := r.Snapshot()
	return snapshot.Branches[len(snapshot.Branches)-1].Comparison
}

// rewindExactly rewinds to each step in turn, and fails unless the page is as it
// was and the site has heard nothing.
func (r *run) rewindExactly(site *site, steps ...session.StepID) {
	r.t.Helper()
	check(r.t, r.Stop())
	before := site.quiet()
	for _, step := range steps {
		comparison := r.rewind(step)
		if comparison.Fidelity != session.FidelityExact {
			r.keepPicture("recorded.png", comparison.Recorded)
			r.keepPicture("rebuilt.png", comparison.Rebuilt)
			r.t.Fatalf("the rewind to step %d is %s:\n%s\nThe page shows:\n%s", step, comparison.Fidelity, strings.Join(comparison.Differences, "\n"), r.text())
		}
		for _, aspect := range []string{"URL", "element tree", "pixels", "form values", "storage", "cookies", "scroll"} {
			if !slices.Contains(comparison.Checked, aspect) && !site.hasDialogs {
				r.t.Errorf("the rewind to step %d checked only %v", step, comparison.Checked)
			}
		}
	}
	if after := site.quiet(); after != before {
		r.t.Fatalf("the rewind reached the server: %q", site.log()[before:])
	}
}

// keepPicture saves a frame for `go test -artifacts`.
func (r *run) keepPicture(name string, id session.FrameID) {
	r.t.Helper()
	if id == 0 {
		return
	}
	data, err := r.frame(id).Picture.PNG()
	check(r.t, err)
	check(r.t, os.WriteFile(filepath.Join(r.t.ArtifactDir(), name), data, 0o600))
}

// trusting returns options for a browser that accepts a test server's certificate.
func trusting(t testing.TB, server *httptest.Server) rodscreen.Options {
	t.Helper()
	if server.TLS == nil {
		return rodscreen.Options{}
	}
	browser, err := rodscreen.FindBrowser("")
	check(t, err)
	key := sha256.Sum256(server.Certificate().RawSubjectPublicKeyInfo)
	wrapper := filepath.Join(t.TempDir(), "browser")
	script := fmt.Sprintf("#!/bin/sh\nexec '%s' --ignore-certificate-errors-spki-list=%s \"$@\"\n", browser, base64.StdEncoding.EncodeToString(key[:]))
	check(t, os.WriteFile(wrapper, []byte(script), 0o700))
	return rodscreen.Options{Browser: wrapper}
}
