package program

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/tabstep/tabstep/internal/guest"
	"github.com/tabstep/tabstep/internal/program/devtools"
	"github.com/tabstep/tabstep/internal/program/recognize"
	"github.com/tabstep/tabstep/session"
)

const (
	// leadWait is how long a focus or a modifier key waits for the input that it leads up to.
	leadWait = 250 * time.Millisecond
	// togetherWait is how long a mouse move waits for a press that was sent with it.
	togetherWait = 50 * time.Millisecond
)

// gesture is the calls that make up one action. It is held at its first call.
type gesture struct {
	in *instance
	// leads come before first, and are sent with it.
	leads []*call
	first *call

	// action holds secrets as the program wrote them.
	action session.Action
	place  guest.Place
	target *session.Target

	// withdrawn closes when the program has given up on the action.
	withdrawn chan struct{}
	withdraw  func()
}

// take removes the next gesture from the queue, and runs the scripts that come
// before it. It returns nil once the queue is empty.
func (in *instance) take(ctx context.Context, holdScripts bool) (*gesture, error) {
	var leads []*call
	for {
		var patience time.Duration
		if len(leads) > 0 {
			patience = togetherWait
			if leads[len(leads)-1].Role == recognize.Lead {
				patience = leadWait
			}
		}
		next := in.queue.peek(ctx, patience, nil)
		if ctx.Err() != nil {
			in.queue.pushFront(leads...)
			return nil, context.Cause(ctx)
		}
		if len(leads) > 0 && !leadsUpTo(leads[len(leads)-1], next) {
			// It stands alone after all, as a hover or a bare focus.
			next, leads = leads[len(leads)-1], leads[:len(leads)-1]
		} else if next == nil {
			return nil, nil
		} else if in.queue.remove(next); next.Role == recognize.Lead || next.Input == recognize.MouseMove {
			leads = append(leads, next)
			continue
		}
		isScript := next.Role == recognize.Script || next.Input == recognize.Focus
		if next.observed || isScript && holdScripts || !isScript && next.Role != recognize.Tail && next.Input != recognize.Modifier {
			g := &gesture{in: in, leads: leads, first: next, withdrawn: make(chan struct{})}
			g.withdraw = sync.OnceFunc(func() { close(g.withdrawn) })
			return g, nil
		}
		for i, c := range append(leads, next) {
			if err := c.sendUnheld(ctx); err != nil {
				in.queue.pushFront(append(leads, next)[i:]...)
				return nil, err
			}
		}
		leads = nil
	}
}

func (c *call) sendUnheld(ctx context.Context) error {
	if c.Role == recognize.Script {
		return c.sendWatched(ctx)
	}
	_, err := c.send(ctx)
	return err
}

// leadsUpTo reports whether lead is the preparation for next.
func leadsUpTo(lead, next *call) bool {
	if next == nil || next.client != lead.client || next.Session != lead.Session {
		return false
	}
	follows := map[recognize.Input][]recognize.Input{
		recognize.Focus:     {recognize.KeyDown, recognize.Text, recognize.Clear, recognize.Modifier},
		recognize.MouseMove: {recognize.MousePress, recognize.Wheel},
		recognize.Modifier:  {recognize.Modifier, recognize.KeyDown, recognize.MouseMove, recognize.MousePress},
	}
	return slices.Contains(follows[lead.Input], next.Input)
}

// putBack returns a gesture that was not sent to the head of the queue.
func (g *gesture) putBack() {
	g.in.queue.hold(nil)
	g.in.queue.pushFront(append(g.leads, g.first)...)
}

// name finds the gesture's action and real target. It needs the screen.
func (g *gesture) name(ctx context.Context) (err error) {
	first := g.first
	on := first.client.Session(first.Session)
	g.action, g.place = first.Action, guest.Place{Page: on.Page, Target: on.Target}
	if first.observed {
		return nil
	}
	for _, c := range append([]*call{first}, g.leads...) {
		if g.place.Node == 0 && err == nil {
			g.place.Node, err = c.node(ctx)
		}
	}
	if err != nil {
		return err
	}
	g.refine(ctx)
	if tab, front := g.in.pages.Tab(g.place.Page); !front || g.action.Kind == session.CloseTab {
		g.action.Tab = tab
	}
	if g.target, err = g.locate(ctx, g.action); err != nil {
		return err
	}
	g.pointAtTarget()
	return nil
}

// refine adds what one call alone does not show.
func (g *gesture) refine(ctx context.Context) {
	first := g.first
	if first.Point != nil {
		g.action.X, g.action.Y = &first.Point.X, &first.Point.Y
	}
	switch {
	case g.action.Kind == session.Type && !first.KnownText:
		g.action.Value = session.UnknownText
	case g.action.Kind == session.CloseTab:
		g.place.Page = first.client.Closes(first.Message)
	case first.Method == "Page.navigateToHistoryEntry":
		answer, _ := first.client.Ask(ctx, first.Session, "Page.getNavigationHistory", nil) // without it, "back" stands
		history := devtools.Decode[struct {
			CurrentIndex int
			Entries      []struct{ ID int }
		}](answer)
		entry := devtools.Decode[struct{ EntryID int }](first.Params).EntryID
		if slices.Index(history.Entries, struct{ ID int }{entry}) > history.CurrentIndex {
			g.action.Value = "forward"
		}
	case first.Input == recognize.MousePress:
		// A double click's second press is already waiting.
		track := newTrack(g)
		for _, c := range append([]*call{first}, g.in.queue.waiting()...) {
			if c != first && !track.belongs(c) {
				break
			}
			track.note(c)
		}
		g.action.Kind = cmp.Or(track.pressed, g.action.Kind)
	}
}

// locate finds the target. An element that cannot be named does not keep the program from acting on it.
func (g *gesture) locate(ctx context.Context, action session.Action) (*session.Target, error) {
	// A fill replaces the field's content, as a type that names its field does. Keys go in at the caret.
	if action.Kind == session.Type {
		if action = (session.Action{Kind: session.Type, Value: action.Value}); g.first.Input == recognize.Clear {
			action.Selector = ":focus"
		}
	}
	target, err := g.in.pages.Locate(ctx, g.place, action)
	if errors.As(err, new(session.Miss)) {
		return nil, nil
	}
	return target, err
}

// pointAtTarget writes the element into the action, as a script would name it.
func (g *gesture) pointAtTarget() {
	action, target := &g.action, g.target
	if action.Kind == session.Drag {
		action.To = &session.Place{Name: "where the program drops it"}
	}
	switch {
	case action.X != nil || action.Kind == session.JavaScript:
	case g.place.Node == 0 && action.Kind != session.Type:
	case target != nil && target.Name != "":
		action.Role, action.Name = target.Role, target.Name
	case target != nil && target.Selector != "":
		action.Selector = target.Selector
	default:
		action.Name = "an element without a name"
	}
}

// refuse answers the gesture's calls with an error. Nothing of it is sent.
func (g *gesture) refuse(ctx context.Context, text string) {
	g.in.queue.hold(nil)
	track := newTrack(g)
	for _, c := range append(g.leads, g.first) {
		c.refuse(text)
	}
	for track.note(g.first); g.first.Input == recognize.MousePress; {
		var patience time.Duration
		if track.buttonDown {
			patience = togetherWait
		}
		next := g.in.queue.peek(ctx, patience, nil)
		if next == nil || next.Role != recognize.Act || !track.belongs(next) {
			return
		}
		g.in.queue.remove(next)
		track.note(next)
		next.refuse(text)
	}
}
