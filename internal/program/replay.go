package program

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/tabstep/tabstep/internal/guest"
	"github.com/tabstep/tabstep/session"
)

const (
	// replayPatience is how much longer than in the recording the program may take to reach a step.
	replayPatience = 30 * time.Second
	// scriptPatience is the same for a script that was observed, which need not change the page again.
	scriptPatience = 3 * time.Second
	// maxGap bounds the recorded time between two steps, which may hold a long pause.
	maxGap = 5 * time.Minute
)

// replay rebuilds a page by running the program again, on the taped pages and model replies.
type replay struct {
	session.StagedRebuild
	screen *screen
	in     *instance
	// path holds the recorded steps that the program has not passed yet.
	path []*session.Step
	// since is when the last step that it passed had ended, in the recording.
	since    time.Time
	diverged bool
}

// Restore implements [session.Restorer].
func (s *screen) Restore(ctx context.Context, opening session.Opening) (session.Rebuild, error) {
	now, _ := s.controller.Snapshot()
	target := now.Step(now.Rewind.Step)
	if target == nil {
		return nil, errors.New("a program's run cannot go on after its end; name a step")
	}
	path := now.Path(target.Parent)
	calls, pageTape := splitTape(opening.Tape)
	taped, err := repliesFor(calls, path, target)
	if err != nil {
		return nil, err
	}
	opening.URL, opening.Tape = "", pageTape
	s.screenUse.Lock()
	defer s.screenUse.Unlock()
	page, err := s.browser.Restore(ctx, opening)
	if err != nil {
		return nil, err
	}
	r := &replay{StagedRebuild: page.(session.StagedRebuild), screen: s, path: path, since: opening.Span.Observed}
	if r.in, err = s.start(page.(guest.Host).Guest(), taped); err != nil {
		page.Discard()
		return nil, err
	}
	r.passUnexecuted()
	return r, nil
}

// repliesFor returns the model replies that lead up to target, without the one that produced it.
func repliesFor(calls map[string]*tapedCall, path []*session.Step, target *session.Step) ([]*tapedCall, error) {
	if !target.Manual {
		return callsBefore(calls, guest.CauseOf(target))
	}
	for _, step := range slices.Backward(path) {
		if cause := guest.CauseOf(step); cause != "" {
			earlier, err := callsBefore(calls, cause)
			return append(earlier, calls[cause]), err
		}
	}
	return []*tapedCall{}, nil
}

// passUnexecuted moves on to the next step that reached the page. The program
// is told again of those that were refused on the way.
func (r *replay) passUnexecuted() {
	for ; len(r.path) > 0; r.path = r.path[1:] {
		step := r.path[0]
		if !step.Started.IsZero() && !step.Manual {
			return
		}
		if next := append(slices.Clip(r.path), nil)[1]; !step.Manual && !staysHeld(step, next) {
			r.in.refusals.add(step)
		}
	}
	r.goIdle()
}

// goIdle leaves the program waiting for the run to go live.
func (r *replay) goIdle() {
	r.in.replaying.Store(false)
	r.in.changed.Notify()
}

// Redo implements [session.Rebuild].
func (r *replay) Redo(ctx context.Context, order session.Order, span session.Span) error {
	if r.diverged {
		return session.Miss("the program had already gone another way")
	}
	if len(r.path) == 0 || r.path[0].ID != order.Step { // the operator's own step
		return r.StagedRebuild.Redo(ctx, order, span)
	}
	step := r.path[0]
	if step.Proposed != nil {
		r.in.refusals.add(step)
	} else {
		r.in.pages.Delegate(func(ctx context.Context, order session.Order) (session.Order, guest.Send, error) {
			return r.await(ctx, step, order)
		})
	}
	err := r.StagedRebuild.Redo(ctx, order, span)
	r.in.pages.Delegate(nil)
	if r.path, r.since = r.path[1:], step.Ended; r.diverged {
		r.in.models.dropTape()
		r.goIdle()
	} else {
		r.passUnexecuted()
	}
	return err
}

// await waits for the program to come to a recorded step, and checks that it does the same.
func (r *replay) await(ctx context.Context, step *session.Step, order session.Order) (session.Order, guest.Send, error) {
	observed, patience := step.DecidedBy == session.Observed, replayPatience
	if observed {
		patience = scriptPatience
	}
	timeout := time.After(patience + min(step.Created.Sub(r.since), maxGap))
	for in := r.in; ; {
		woken, exited := in.changed.Next(), in.exited()
		g, err := in.nextGesture(ctx, !observed && order.Action.Kind == session.JavaScript)
		var instead string
		switch {
		case err != nil:
			return order, nil, err
		case g != nil && g.first.observed && !observed:
			continue // a script that the recording lacks shows in the comparison of the pages
		case g != nil && observed:
			if !g.first.observed {
				g.putBack()
			}
			return order, nil, nil
		case g != nil:
			return r.compare(g, step, order)
		case exited:
			instead = fmt.Sprintf("ends with exit code %d", in.process.ExitCode())
		case in.models.isWaiting():
			instead = "makes a model call that the recording does not have"
		default:
			select {
			case <-woken:
				continue
			case <-in.process.Exited():
				continue
			case <-ctx.Done():
				return order, nil, context.Cause(ctx)
			case <-timeout:
				instead = "does nothing"
			}
		}
		if observed {
			return order, nil, nil
		}
		return order, nil, r.diverge(step, instead)
	}
}

func (r *replay) diverge(step *session.Step, instead string) error {
	r.diverged = true
	text := fmt.Sprintf("in place of step %d (%s) the program now %s. If you go on, it goes on live from there, and may repeat requests that the recording has already sent",
		step.ID, step.Headline(), instead)
	r.in.log.notice(text)
	return session.Miss(text)
}

func (r *replay) compare(g *gesture, step *session.Step, order session.Order) (session.Order, guest.Send, error) {
	describe := func(action session.Action) string {
		if action = r.in.redacted(action); g.target != nil && g.target.Password {
			action.Value = "…"
		}
		return "does " + (&session.Step{Action: action, Target: g.target}).Headline()
	}
	same := func(action session.Action, whole bool) bool {
		return g.matches(action, whole, order.Action, order.Target) || g.matches(action, whole, step.Action, step.Target)
	}
	if !same(g.action, false) {
		g.putBack()
		return order, nil, r.diverge(step, describe(g.action))
	}
	send := g.sender(order.Action.Value)
	return session.Order{Step: order.Step, Action: g.action, Target: g.target}, func(ctx context.Context, await guest.Await) (session.Action, error) {
		done, err := send(ctx, await)
		if err == nil && !same(done, true) {
			err = r.diverge(step, describe(done))
		}
		return done, err
	}, nil
}

// matches compares the gesture's action with a recorded one. Unless it is whole,
// what shows only once it is sent is left out: typed keys, and the kind of a click.
func (g *gesture) matches(action session.Action, whole bool, recorded session.Action, target *session.Target) bool {
	pressing := []session.Kind{session.Click, session.DoubleClick, session.TripleClick, session.RightClick, session.MiddleClick, session.Drag, session.MouseDown}
	sameKind := action.Kind == recorded.Kind || !whole && slices.Contains(pressing, action.Kind) && slices.Contains(pressing, recorded.Kind)
	sameValue := !whole && action.Kind == session.Type && !g.first.KnownText
	for _, value := range []string{action.Value, g.in.redactor.Redact(action.Value)} {
		address, err := session.NormalizeURL(value)
		sameValue = sameValue || value == recorded.Value || action.Kind == session.Navigate && err == nil && address == recorded.Value
	}
	samePaths := slices.EqualFunc(action.Paths, recorded.Paths, func(a, b string) bool { return filepath.Base(a) == filepath.Base(b) })
	return sameKind && sameValue && samePaths && sameElement(g.target, target)
}

// sameElement goes by role and name. The selector makes up for a name with a time or a count in it.
func sameElement(a, b *session.Target) bool {
	if a == nil || b == nil {
		return a == b
	}
	if a.Role == b.Role && a.Name == b.Name {
		return a.Nth == b.Nth
	}
	return a.Role == b.Role && a.Selector != "" && a.Selector == b.Selector && withoutDigits(a.Name) == withoutDigits(b.Name)
}

func withoutDigits(text string) string {
	return string(slices.DeleteFunc([]rune(text), func(c rune) bool { return '0' <= c && c <= '9' }))
}

// Finish implements [session.StagedRebuild]. The program gets no more of the page until it is live.
func (r *replay) Finish(ctx context.Context) (session.Handover, error) {
	r.goIdle()
	r.in.freeze()
	return r.StagedRebuild.Finish(ctx)
}

// Adopt implements [session.Rebuild].
func (r *replay) Adopt(ctx context.Context) error {
	if err := r.StagedRebuild.Adopt(ctx); err != nil {
		r.in.close()
		return err
	}
	r.screen.adopt(r.in)
	return nil
}

// Discard implements [session.Rebuild].
func (r *replay) Discard() {
	r.in.close()
	r.StagedRebuild.Discard()
}
