package tui

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/ptytest"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/console"
	"github.com/tabstep/tabstep/tui/internal/termimg"
)

// waitingRun is a live run whose first step waits. It records the commands that reach it.
type waitingRun struct {
	session.Controller
	sent []session.Verb
}

func (*waitingRun) Snapshot() (session.Snapshot, <-chan struct{}) {
	snapshot := session.Snapshot{Live: true, State: session.StatePaused, Queue: []session.Pending{{ID: "p1", Kind: session.PendingStep, Step: 1}}}
	snapshot.Status, snapshot.Branch = session.RunLive, 1
	snapshot.Steps = []*session.Step{{ID: 1, Branch: 1, Status: session.Waiting, Action: session.Action{Kind: session.Click, Target: "E0"}}}
	return snapshot, nil
}

func (r *waitingRun) Send(_ context.Context, command session.Command) error {
	r.sent = append(r.sent, command.Verb)
	return nil
}

func (*waitingRun) Stop() error { return nil }

// finish runs a command and all that follows from it.
func finish(v *viewer, command tea.Cmd) {
	if command == nil {
		return
	}
	message := command()
	if batch, ok := message.(tea.BatchMsg); ok {
		for _, next := range batch {
			finish(v, next)
		}
		return
	}
	finish(v, v.Update(message))
}

func TestNoCommandFromBeforeAStopReachesTheRun(t *testing.T) {
	t.Parallel()
	tty := ptytest.Open(t, ptytest.Options{}).TTY
	for keys, want := range map[string][]session.Verb{
		"e ctrl+s c":               {session.Edit, session.Resume},
		"e ctrl+s ctrl+c c":        {session.Resume},
		"e ctrl+s ctrl+c c ctrl+c": nil,
	} {
		w, run := hiddenWindow(t, tty, termimg.None), &waitingRun{}
		synctest.Test(t, func(*testing.T) {
			v := newViewer(w, run, Options{})
			var commands []tea.Cmd
			for key := range strings.FieldsSeq(keys) {
				var message tea.Msg = keyOf(key)
				if key == "ctrl+c" {
					v.sender.stop.trigger()
					message = console.Interrupt{}
				}
				commands = append(commands, v.Update(message))
			}
			finish(v, tea.Batch(commands...))
		})
		if !slices.Equal(run.sent, want) {
			t.Errorf("%s: the run got %v, want %v", keys, run.sent, want)
		}
	}
}
