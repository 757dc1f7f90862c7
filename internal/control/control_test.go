package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/color"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tabstep/tabstep/session"
)

// stubRun is a controller whose state the test sets, and whose rewind lasts until a stop.
type stubRun struct {
	mu       sync.Mutex
	snapshot session.Snapshot
	changed  chan struct{}
	commands chan session.Command
	stopped  chan struct{}
}

func newStubRun() *stubRun {
	run := &stubRun{changed: make(chan struct{}), commands: make(chan session.Command, 16), stopped: make(chan struct{})}
	run.snapshot.Live, run.snapshot.Status = true, session.RunLive
	return run
}

func (r *stubRun) Snapshot() (session.Snapshot, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.snapshot, r.changed
}

func (r *stubRun) change(apply func(*session.Snapshot)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.snapshot.Steps = slices.Clone(r.snapshot.Steps)
	apply(&r.snapshot)
	close(r.changed)
	r.changed = make(chan struct{})
}

func (r *stubRun) Send(_ context.Context, command session.Command) error {
	r.commands <- command
	if command.Verb == session.Rewind {
		<-r.stopped
		return errors.New("the rewind was stopped")
	}
	return nil
}

func (r *stubRun) Stop() error { close(r.stopped); return nil }

func (r *stubRun) Frame(_ context.Context, id session.FrameID) (*session.Frame, error) {
	frame := &session.Frame{ID: id, Title: "上海"}
	switch id {
	case 1:
		pixels := image.NewRGBA(image.Rect(0, 0, 30, 20))
		pixels.Set(29, 19, color.RGBA{1, 2, 3, 255})
		frame.Picture = session.PictureFromImage(pixels)
	case 3:
		return nil, errors.New("there is no frame 3")
	}
	return frame, nil
}

func (r *stubRun) Turn(_ context.Context, id session.TurnID) (*session.Turn, error) {
	return &session.Turn{ID: id, Reply: "reply", Wire: []byte("unmasked")}, nil
}

func (r *stubRun) Events(_ context.Context, step session.StepID) ([]session.Event, error) {
	return []session.Event{{Step: step, Text: "event"}}, nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func serve(t *testing.T, home string) (*stubRun, *Server, Endpoint) {
	t.Helper()
	run := newStubRun()
	server := must(Serve(home, "run1", run))
	t.Cleanup(server.Close)
	live := must(Find(t.Context(), home))
	if len(live) != 1 || live[0].RunID != "run1" {
		t.Fatalf("live runs: %v", live)
	}
	return run, server, live[0]
}

func await(client session.Controller, holds func(session.Snapshot) bool) session.Snapshot {
	for {
		snapshot, changed := client.Snapshot()
		if holds(snapshot) {
			return snapshot
		}
		<-changed
	}
}

func TestEveryClientEndsWithTheRunsLastSnapshot(t *testing.T) {
	run, server, endpoint := serve(t, t.TempDir())
	var clients []*Client
	for id := session.StepID(1); id <= 30; id++ {
		if id%10 == 1 {
			clients = append(clients, must(endpoint.Dial(t.Context())))
		}
		run.change(func(s *session.Snapshot) { s.Steps = append(s.Steps, &session.Step{ID: id, Status: session.Waiting}) })
		await(clients[0], func(s session.Snapshot) bool { return s.Step(id) != nil })
		run.change(func(s *session.Snapshot) {
			s.Steps[id-1] = &session.Step{ID: id, Status: session.OK}
			s.Steps[0] = &session.Step{ID: 1, Result: fmt.Sprint("masked anew at ", id)}
			s.Writes = append(s.Writes, session.Event{Step: id})
		})
	}
	if !server.Watched() {
		t.Error("the server does not know of its clients")
	}
	run.change(func(s *session.Snapshot) { s.Live, s.Status = false, session.RunDone })
	server.Close()
	want, _ := run.Snapshot()
	for _, client := range clients {
		if got := await(client, func(s session.Snapshot) bool { return !s.Live }); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
		client.Close()
	}
}

func TestADeltaLeavesOutWhatWasSent(t *testing.T) {
	var sent session.Snapshot
	for id := range session.StepID(1000) {
		sent.Steps = append(sent.Steps, &session.Step{ID: id + 1})
		sent.Writes = append(sent.Writes, session.Event{Step: id + 1})
	}
	now := sent
	now.Steps = append(slices.Clone(sent.Steps), &session.Step{ID: 1001})
	if size := len(must(json.Marshal(deltaBetween(sent, now)))); size > 1000 {
		t.Errorf("one new step took %d bytes", size)
	}
}

func TestStopOvertakesCommandsUnderWay(t *testing.T) {
	run, _, endpoint := serve(t, t.TempDir())
	answers := make(chan error)
	for range 8 {
		go func() { answers <- endpoint.Send(t.Context(), session.Command{Verb: session.Rewind, Step: 2}) }()
		if got := <-run.commands; got.Step != 2 {
			t.Fatalf("the run received %+v", got)
		}
	}
	if err := endpoint.Stop(); err != nil {
		t.Fatal(err)
	}
	for range 8 {
		if err := <-answers; err == nil || err.Error() != "the rewind was stopped" {
			t.Errorf("got %v, want the run's own words", err)
		}
	}
}

func TestFramesTurnsAndEventsCrossTheSocket(t *testing.T) {
	_, _, endpoint := serve(t, t.TempDir())
	frame := must(endpoint.Frame(t.Context(), 1))
	if got := must(frame.Picture.Pixels()).RGBAAt(29, 19); frame.Title != "上海" || got != (color.RGBA{1, 2, 3, 255}) {
		t.Errorf("title %q, last pixel %v", frame.Title, got)
	}
	if must(endpoint.Frame(t.Context(), 2)).Picture != nil {
		t.Error("a frame without a picture gained one")
	}
	if _, err := endpoint.Frame(t.Context(), 3); err == nil || err.Error() != "there is no frame 3" {
		t.Errorf("a missing frame: %v", err)
	}
	if turn := must(endpoint.Turn(t.Context(), 4)); turn.ID != 4 || turn.Reply != "reply" || turn.Wire != nil {
		t.Errorf("turn: %+v", turn)
	}
	if events := must(endpoint.Events(t.Context(), 5)); len(events) != 1 || events[0].Step != 5 {
		t.Errorf("events: %+v", events)
	}
}

func TestARunWhoseProcessDiesReadsInterrupted(t *testing.T) {
	_, server, endpoint := serve(t, t.TempDir())
	client := must(endpoint.Dial(t.Context()))
	defer client.Close()
	if err := server.http.Close(); err != nil {
		t.Fatal(err)
	}
	if got := await(client, func(s session.Snapshot) bool { return !s.Live }); got.Status != session.RunInterrupted {
		t.Errorf("status %s", got.Status)
	}
	if err := client.Stop(); !errors.Is(err, ErrGone) {
		t.Errorf("stop: %v", err)
	}
}

func TestASocketUnderALongHomeIsOwnerOnlyAndDeadOnesAreSwept(t *testing.T) {
	home := filepath.Join(t.TempDir(), strings.Repeat("long", 50))
	dead := filepath.Join(socketDir(home), "run1.OLD"+socketSuffix)
	if err := must(listen(dead)).Close(); err != nil {
		t.Fatal(err)
	}
	_, server, endpoint := serve(t, home)
	if dir, socket := must(os.Stat(socketDir(home))).Mode().Perm(), must(os.Stat(endpoint.path)).Mode().Perm(); dir != 0o700 || socket != 0o600 {
		t.Errorf("folder %o, socket %o", dir, socket)
	}
	linked, release, err := throughLink(endpoint.path)
	if err != nil {
		t.Fatal(err)
	}
	defer release()
	if err := errors.Join(must(net.Dial("unix", linked)).Close(), endpoint.Stop()); err != nil {
		t.Fatal(err)
	}
	server.Close()
	if left := must(os.ReadDir(socketDir(home))); len(left) != 0 {
		t.Errorf("left behind: %v", left)
	}
}
