package tui_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tabstep/tabstep/internal/agent"
	"github.com/tabstep/tabstep/internal/fakescreen"
	"github.com/tabstep/tabstep/internal/ptytest"
	"github.com/tabstep/tabstep/internal/runtest"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui"
)

const (
	enter  = ptytest.Enter
	escape = ptytest.Escape
	ctrlC  = ptytest.CtrlC
	ctrlS  = ptytest.CtrlS
)

const formScript = `
{"action": "type", "target": "E0", "value": "张三", "reason": "the name field is empty"}
{"action": "type", "target": "E0", "value": "Ada", "reason": "a second thought"}
{"action": "type", "target": "E0", "value": "Grace", "reason": "a third thought"}
{"action": "click", "name": "Submit", "reason": "the form is complete"}
{"action": "done", "value": "Form sent"}`

// shop is the synthetic screen, with a Submit button that can post an order.
type shop struct {
	*fakescreen.Screen
	gate   session.Gate
	posts  bool
	orders atomic.Int32
	// fickle makes a rebuilt page another page.
	fickle bool
	title  string
	// secretive makes the text box a password field.
	secretive bool
}

func (s *shop) Open(ctx context.Context, url string, gate session.Gate) error {
	s.gate = gate
	return s.Screen.Open(ctx, url, gate)
}

func (s *shop) Observe(ctx context.Context) (*session.Frame, error) {
	frame, err := s.Screen.Observe(ctx)
	frame.Elements[0].Password = s.secretive
	frame.Title = cmp.Or(s.title, frame.Title)
	return frame, err
}

func (s *shop) post(ctx context.Context, path string) {
	request := session.Request{
		Method: "POST", URL: "http://shop.test" + path,
		ContentType: "application/x-www-form-urlencoded", Body: []byte("item=blue+kettle&total=%2442"),
	}
	if s.gate.Admit(ctx, request) == nil {
		s.orders.Add(1)
	}
}

func (s *shop) Do(ctx context.Context, order session.Order) (session.Outcome, error) {
	if s.posts && order.Action.Kind == session.Click {
		s.post(ctx, "/orders")
	}
	return s.Screen.Do(ctx, order)
}

func (s *shop) Restore(ctx context.Context, opening session.Opening) (session.Rebuild, error) {
	rebuild, err := s.Screen.Restore(ctx, opening)
	if s.fickle {
		rebuild = forgetful{rebuild}
	}
	return rebuild, err
}

// forgetful is a rebuilt page that ignores what is done to it.
type forgetful struct{ session.Rebuild }

func (forgetful) Redo(context.Context, session.Order, session.Span) error { return nil }

// listener is a script that remembers what it was told.
type listener struct {
	*agent.Script
	mutex sync.Mutex
	told  []string
}

func (l *listener) Next(ctx context.Context, situation session.Situation) (*session.Turn, error) {
	l.mutex.Lock()
	l.told = append(l.told, situation.Instructions...)
	l.mutex.Unlock()
	return l.Script.Next(ctx, situation)
}

func (l *listener) heard(text string) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.ContainsFunc(l.told, func(told string) bool { return strings.Contains(told, text) })
}

// scene is how a story is set up. The zero value is the form, with every step waiting.
type scene struct {
	script   string
	shop     *shop
	config   func(*session.Config)
	terminal ptytest.Options
	options  tui.Options
}

func (s scene) session() (*session.Session, *listener, error) {
	script, err := agent.ParseScript("script", []byte(cmp.Or(s.script, formScript)))
	if err != nil {
		return nil, nil, err
	}
	screen := cmp.Or(s.shop, &shop{})
	screen.Screen = fakescreen.New()
	listener := &listener{Script: script}
	config := session.Config{
		Screen: screen, Agent: listener, HoldWrites: true, Linger: true,
		Run: session.Run{Task: "Send the form", Agent: "script", Backend: "fake", Width: fakescreen.Width, Height: fakescreen.Height},
	}
	if s.config != nil {
		s.config(&config)
	}
	run, err := session.New(config)
	return run, listener, err
}

// user sits at a terminal that shows a UI.
type user struct {
	*ptytest.Terminal
	t     *testing.T
	run   session.Controller
	agent *listener

	left   chan struct{}
	result tui.Result
	err    error
}

// sit starts a UI in this process, in a terminal of its own.
func sit(t *testing.T, terminal ptytest.Options, options tui.Options, show func(context.Context, *user, tui.Options) error) *user {
	u := &user{Terminal: ptytest.Open(t, terminal), t: t, left: make(chan struct{})}
	options.In, options.Out = u.TTY, u.TTY
	go func() {
		defer close(u.left)
		u.err = show(t.Context(), u, options)
	}()
	t.Cleanup(func() { <-u.left })
	return u
}

func view(t *testing.T, run session.Controller, terminal ptytest.Options, options tui.Options) *user {
	u := sit(t, terminal, options, func(ctx context.Context, u *user, options tui.Options) (err error) {
		u.result, err = tui.Run(ctx, run, options)
		return err
	})
	u.run = run
	return u
}

// supervise starts a live run and its UI.
func supervise(t *testing.T, scene scene) *user {
	t.Helper()
	t.Parallel()
	run, listener, err := scene.session()
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = run.Run(t.Context()) // stories read the outcome from the snapshot
	}()
	t.Cleanup(func() { <-ended })
	u := view(t, run, scene.terminal, scene.options)
	u.agent = listener
	return u
}

// record stores runs in a new library.
func record(t testing.TB, changes ...session.Change) *recorder.Library {
	t.Helper()
	library, err := recorder.Open(t.TempDir())
	must(t, err)
	t.Cleanup(func() { _ = library.Close() })
	for _, change := range changes {
		writer, err := library.Create(t.Context(), change.Run.ID)
		must(t, err)
		must(t, writer.Commit(t.Context(), change))
		must(t, writer.Close())
	}
	return library
}

func stored(t testing.TB, library *recorder.Library, id string) session.Controller {
	t.Helper()
	run, err := library.View(t.Context(), id)
	must(t, err)
	t.Cleanup(func() { _ = run.Close() })
	return run
}

// replay shows the sample recording.
func replay(t *testing.T, terminal ptytest.Options, options tui.Options) *user {
	t.Helper()
	t.Parallel()
	u := view(t, stored(t, record(t, runtest.Sample("sample")), "sample"), terminal, options)
	u.WaitFor("REPLAY")
	return u
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (u *user) snapshot() session.Snapshot {
	snapshot, _ := u.run.Snapshot()
	return snapshot
}

// isAsked waits until a step can be approved.
func (u *user) isAsked(step int) {
	u.t.Helper()
	u.WaitFor("WAITING FOR YOU", fmt.Sprintf("▶ Step %d ", step))
}

func (u *user) approves(steps ...int) {
	u.t.Helper()
	for _, step := range steps {
		u.isAsked(step)
		u.Press("a")
	}
}

func (u *user) escapes(from string) {
	u.t.Helper()
	u.Press(escape)
	u.WaitGone(from)
}

// clicksOn clicks the first place where the screen shows text, in a row of narrow characters.
func (u *user) clicksOn(text string) {
	u.t.Helper()
	u.WaitFor(text)
	for row, line := range strings.Split(u.Screen(), "\n") {
		if before, _, found := strings.Cut(line, text); found {
			u.Click(len([]rune(before)), row)
			return
		}
	}
}

func (u *user) leaves() {
	u.t.Helper()
	u.WaitUntil("the UI ends", func() bool {
		select {
		case <-u.left:
			return true
		default:
			return false
		}
	})
}

// sees checks the status of every step so far.
func (u *user) sees(want ...session.Status) {
	u.t.Helper()
	var got []session.Status
	for _, step := range u.snapshot().Steps {
		got = append(got, step.Status)
	}
	if !slices.Equal(got, want) {
		u.t.Fatalf("the steps are %v, want %v; the screen:\n%s", got, want, u.Screen())
	}
}
