package input

import (
	"context"
	"errors"
	"strings"

	"github.com/tabstep/tabstep/internal/guest"
	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/rodscreen/internal/page"
	"github.com/tabstep/tabstep/rodscreen/internal/relay"
	"github.com/tabstep/tabstep/session"
)

// Guest returns the driver's context as a program that drives it too needs it.
func (d *Driver) Guest() guest.Pages { return guestPages{d} }

type guestPages struct{ *Driver }

func (g guestPages) IDs() (context, firstPage string) {
	return string(g.Context.ID), string(g.Context.Tabs.All()[0].Root.TargetID)
}

func (g guestPages) Connect(ctx context.Context) (guest.Wire, error) {
	wire, err := relay.Open(ctx, g.Context.Browser.Conn, guestPolicy{g.Context})
	if err != nil {
		return nil, err
	}
	return wire, nil
}

// guestPolicy passes everything but input during a stop. The guest's supervisor does the rest.
type guestPolicy struct{ context *page.Context }

func (guestPolicy) Show(chrome.Message) bool { return true }

func (p guestPolicy) Handle(r *relay.Relay, call chrome.Message) (err error) {
	if !strings.HasPrefix(call.Method, "Input.dispatch") && call.Method != "Input.insertText" {
		return r.Forward(call)
	}
	front := p.context.Tabs.Active().Root.Session
	stopped := p.context.AdmitInput(func() {
		err = r.Forward(call)
		p.context.Held.Note(front, inputOf(call))
	})
	return errors.Join(stopped, err)
}

func (g guestPages) AwaitTarget(ctx context.Context, target string) {
	g.Context.AwaitTarget(ctx, target)
}

func (g guestPages) Tab(target string) (id string, front bool) {
	if _, t := g.Context.FindTarget(target); t != nil {
		return t.ID, t == g.Context.Tabs.Active()
	}
	return "", true
}

func (g guestPages) Delegate(next guest.Next) { g.guest = next }

func (g guestPages) Locate(ctx context.Context, place guest.Place, action session.Action) (found *session.Target, err error) {
	c := g.Context
	source, t := c.FindTarget(place.Target)
	if t == nil || action.Kind == session.CloseTab {
		return nil, nil
	}
	if t != c.Tabs.Active() {
		if err := c.Tabs.Activate(ctx, t); err != nil {
			return nil, err
		}
	}
	if place.Node == 0 && !reachesElement(action) {
		return nil, nil
	}
	// The guest may have scrolled since the last reading.
	t.Invalidate()
	withSnapshot := t.WithSnapshot
	if place.Node != 0 && source == t.Root {
		withSnapshot = t.WithNearSnapshot
	}
	err = withSnapshot(ctx, func(ctx context.Context, snapshot *dom.Page) (err error) {
		var n *dom.Node
		if place.Node != 0 {
			if snapshot, err = t.Including(ctx, snapshot, page.Wanted{Key: dom.Key{Source: snapshot.Main.Source, Backend: place.Node}}); err == nil {
				n = nodeIn(snapshot, source, place.Node, action.Kind)
			}
		} else {
			// The name in the action was written from the focus, which is what counts.
			aimed := session.Action{Kind: action.Kind, X: action.X, Y: action.Y}
			n, err = locator{t}.receiver(ctx, snapshot, aimed)
		}
		if n != nil {
			found = locator{t}.fullTarget(ctx, snapshot, n, action)
		}
		return err
	})
	return found, err
}

// nodeIn returns the control that input to a node of a target reaches, or nil.
func nodeIn(snapshot *dom.Page, source *page.Target, backend int, kind session.Kind) *dom.Node {
	for _, n := range snapshot.Nodes {
		if n.Key.Backend != backend || n.Key.Session != string(source.ID) {
			continue
		}
		if fillsField(kind) {
			return fieldOf(n)
		}
		return n.Receiver()
	}
	return nil
}

// doAsGuest has the guest give an order's input. It settles and reports only if reports is set.
func (d *Driver) doAsGuest(ctx context.Context, order session.Order, reports bool) (session.Outcome, error) {
	order, send, err := d.guest(ctx, order)
	if err != nil {
		return session.Outcome{}, err
	}
	a, err := d.prepare(ctx, order)
	if err != nil {
		return session.Outcome{}, err
	}
	a.settler.reports = reports
	defer a.settler.stopTracing()
	text, err := a.letGuestAct(ctx, send)
	if err != nil {
		return session.Outcome{}, err
	}
	if !reports {
		return session.Outcome{}, a.settler.followNewTab(ctx)
	}
	if err := a.settler.wait(ctx); err != nil {
		return session.Outcome{}, a.failedAfter(ctx, text, err)
	}
	return a.settler.report(ctx, text)
}

// letGuestAct is perform for input that the guest has aimed itself.
func (a *stages) letGuestAct(parent context.Context, send guest.Send) (string, error) {
	c, t := a.context, a.tab
	ctx := parent
	if status := t.Status(); status.Obstacle() == nil && a.Kind != session.CloseTab {
		var done func()
		ctx, done = c.Health.WhileResponsive(parent, t)
		defer done()
	}
	if send != nil && !a.worksOnStuckPage() {
		// Without a reading the report only says less.
		if a.before, _ = t.Recent(ctx); a.before != nil && a.order.Target != nil {
			a.node = nodeOf(a.before, a.order.Target.Handle)
		}
	}
	a.settler.startTracing(ctx)
	t.Invalidate()
	if send == nil {
		return "The program ran this by itself, and it was seen only afterwards.", nil
	}
	switch a.Kind {
	case session.Navigate:
		a.trace.ExpectNavigation()
	case session.Dialog:
		a.trace.Note("The dialog closed.")
	}
	done, err := send(ctx, func(answered <-chan struct{}) error { return a.sender.await(ctx, answered) })
	if a.Action = done; a.X != nil {
		a.point = dom.Point{X: float64(*a.X), Y: float64(*a.Y)}
	}
	if a.Kind == session.Drag && a.node == nil {
		a.before = nil // the report of a drag follows its element
	}
	if a.To != nil && a.To.X != nil {
		a.drop = dom.Point{X: float64(*a.To.X), Y: float64(*a.To.Y)}
	}
	var text string
	if a.node != nil {
		text = "The program acted on " + a.where() + "."
	} else if a.Kind == session.JavaScript {
		text = "The program ran its script."
	}
	c.Browser.Conn.Flush(parent)
	switch {
	case err == nil || errors.As(err, new(session.Miss)):
		return text, err
	case parent.Err() == nil && (page.IsDialog(context.Cause(ctx)) || t.Status().Closed):
		return text, nil // the input went in, and the page answered with a dialog or by closing
	}
	return text, a.failedAfter(parent, text, err)
}
