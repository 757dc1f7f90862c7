package modeltest

import (
	"context"
	"testing"
	"time"

	"github.com/tabstep/tabstep/session"
)

// patience is generous, since a loaded machine must not fail a test.
const patience = 3 * time.Minute

// Operator steers a real session from a test.
type Operator struct {
	*session.Session
	t     testing.TB
	ended chan struct{}
}

// Start runs a session until it ends, or the test does.
func Start(t testing.TB, config session.Config) *Operator {
	t.Helper()
	live, err := session.New(config)
	if err != nil {
		t.Fatal(err)
	}
	operator := &Operator{Session: live, t: t, ended: make(chan struct{})}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer close(operator.ended)
		_ = live.Run(ctx) // a failure is in the snapshot too
	}()
	t.Cleanup(func() {
		cancel()
		<-operator.ended
	})
	return operator
}

// Until waits for a snapshot of which holds is true.
func (o *Operator) Until(what string, holds func(session.Snapshot) bool) session.Snapshot {
	o.t.Helper()
	deadline := time.After(patience)
	for {
		now, changed := o.Snapshot()
		if holds(now) {
			return now
		}
		if !now.Live {
			o.t.Fatalf("the run ended as %s before %s: %s", now.Status, what, now.Summary)
		}
		select {
		case <-changed:
		case <-deadline:
			o.t.Fatalf("waited in vain until %s; the run is %s: %s", what, now.State, now.Notice)
		}
	}
}

// Waiting returns the next step that waits, and the id of its question.
func (o *Operator) Waiting() (*session.Step, string) {
	o.t.Helper()
	now := o.Until("a step waits", func(now session.Snapshot) bool { return len(now.Queue) > 0 })
	return now.Step(now.Queue[0].Step), now.Queue[0].ID
}

// Answer sends the command for the next step that waits, and returns that step's id.
func (o *Operator) Answer(command session.Command) session.StepID {
	o.t.Helper()
	step, id := o.Waiting()
	command.ID = id
	o.Do(command)
	return step.ID
}

// Do sends a command that must succeed.
func (o *Operator) Do(command session.Command) {
	o.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err := o.Send(ctx, command); err != nil {
		o.t.Fatalf("%s: %v", command.Verb, err)
	}
}

// End waits for the run to end, which it must do with that status.
func (o *Operator) End(want session.RunStatus) session.Snapshot {
	o.t.Helper()
	o.Until("it ends", func(now session.Snapshot) bool { return !now.Live })
	<-o.ended
	last, _ := o.Snapshot()
	if last.Status != want {
		for _, step := range last.Steps {
			o.t.Logf("%d %s %s: %.300s", step.ID, step.Status, step.Headline(), step.Result)
		}
		o.t.Fatalf("the run ended as %s, want %s: %s", last.Status, want, last.Summary)
	}
	return last
}
