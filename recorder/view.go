package recorder

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/tabstep/tabstep/internal/broadcast"
	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/session"
)

// followInterval is how often a view looks for what another process has added.
const followInterval = 250 * time.Millisecond

// View is a stored run as a [session.Controller]. It follows a run that is
// still live, but cannot steer it: the one command that it takes is a note.
type View struct {
	*reader
	library *Library
	stop    context.CancelFunc
	stopped chan struct{}

	refreshing sync.Mutex
	mutex      sync.Mutex
	outline    schema.Outline
	changed    broadcast.Signal
}

var _ session.Controller = (*View)(nil)

// View opens a run for replay. ctx bounds this call only.
func (l *Library) View(ctx context.Context, id string) (*View, error) {
	view := &View{reader: l.reader(id), library: l}
	if err := view.refresh(ctx); err != nil {
		return nil, err
	}
	return view.startFollowing(ctx), nil
}

func (v *View) startFollowing(ctx context.Context) *View {
	ctx, v.stop = context.WithCancel(context.WithoutCancel(ctx))
	v.stopped = make(chan struct{})
	go v.follow(ctx)
	return v
}

func (v *View) follow(ctx context.Context) {
	defer close(v.stopped)
	ticker := time.NewTicker(followInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			// What is shown stays true if this fails, and the next tick tries again.
			_ = v.refresh(ctx)
		}
	}
}

func (v *View) refresh(ctx context.Context) error {
	v.refreshing.Lock()
	defer v.refreshing.Unlock()
	known := v.current()
	outline, err := v.db.Outline(ctx, v.run, known)
	unwritable := false
	if err == nil && unsettled(outline) && !v.library.IsLive(v.run) {
		unwritable = v.library.recover(ctx, v.run) != nil
		if outline, err = v.db.Outline(ctx, v.run, outline); unwritable {
			outline = interrupted(outline)
		}
	}
	if err != nil || outline.Revision == known.Revision && !unwritable {
		return err
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.outline = outline
	v.changed.Notify()
	return nil
}

func (v *View) current() schema.Outline {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	return v.outline
}

// Snapshot returns the run as last read, and a channel that closes when it has changed.
func (v *View) Snapshot() (session.Snapshot, <-chan struct{}) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	return session.Snapshot{Recording: v.outline.Recording}, v.changed.Next()
}

// Frame returns one of the run's frames, with every pixel as it was recorded.
func (v *View) Frame(ctx context.Context, id session.FrameID) (*session.Frame, error) {
	return v.frame(ctx, id)
}

// Events returns the events stamped with step, oldest first.
func (v *View) Events(ctx context.Context, step session.StepID) ([]session.Event, error) {
	return v.db.Events(ctx, v.run, step)
}

// Turn returns one of the run's turns, without its Wire.
func (v *View) Turn(ctx context.Context, id session.TurnID) (*session.Turn, error) {
	return steadily(func() (*session.Turn, error) { return v.turn(ctx, id, nil) })
}

// TurnText is like [View.Turn], and much faster: an image of the prompt has its MediaType and no Image.
func (v *View) TurnText(ctx context.Context, id session.TurnID) (*session.Turn, error) {
	return steadily(func() (*session.Turn, error) {
		row, err := v.db.Turn(ctx, v.run, id)
		if err != nil {
			return nil, err
		}
		turn, _, err := v.turnText(ctx, row)
		return turn, err
	})
}

// Send stores a [session.Note], and refuses every other command.
func (v *View) Send(ctx context.Context, command session.Command) error {
	if command.Verb != session.Note {
		return v.onlyAReplay()
	}
	outline := v.current()
	step := outline.Step(command.Step)
	if step == nil {
		return fmt.Errorf("there is no step %d to put a note on; `tabstep show %s` lists the steps", command.Step, v.run)
	}
	if strings.TrimSpace(command.Text) == "" {
		return errors.New("the note is empty")
	}
	note := session.Event{Kind: session.EventNote, Step: step.ID, Branch: step.Branch, At: time.Now(), Text: command.Text}
	if outline.Secrets != nil {
		// Without the key nothing is known to be a secret, and notes must still work.
		if _, secrets, err := v.library.unlock(outline); err == nil {
			note = session.NewMask(secrets).Event(note)
		}
	}
	if err := v.db.Commit(ctx, v.run, schema.Change{Events: []session.Event{note}}); err != nil {
		return err
	}
	return v.refresh(context.WithoutCancel(ctx))
}

// Stop fails if the run is live in some process, since a view cannot stop it.
func (v *View) Stop() error {
	if v.library.IsLive(v.run) {
		return schema.Faultf(ErrLive, "a replay cannot stop the live run: use `tabstep stop %s`", v.run)
	}
	return nil
}

func (v *View) onlyAReplay() error {
	if v.library.IsLive(v.run) {
		return fmt.Errorf("this is a replay: steer the live run with `tabstep attach %s`", v.run)
	}
	return fmt.Errorf("this is a replay: go on from a step with `tabstep fork %s --at STEP`", v.run)
}

// Close stops following the run.
func (v *View) Close() error {
	v.stop()
	<-v.stopped
	return nil
}
