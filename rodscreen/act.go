package rodscreen

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/rodscreen/internal/relay"
	"github.com/tabstep/tabstep/session"
)

// act is one order while it is carried out.
type act struct {
	session.Action
	world *world
	order session.Order
	// tab is the tab in front, and first the one in which the action began, at url.
	tab, first *tab
	url        string
	// page is the tab just before the input; nil if the order needs no reading.
	page *dom.Page
	// node is the element acted on. The mouse goes from from to point, and in a drag on to drop.
	node              *dom.Node
	from, point, drop dom.Point
	// scrolled is set if the page was moved to bring the element into view.
	scrolled bool

	trace   *trace
	started time.Time
	// heldAt is when a request of the action last waited for the operator.
	heldAt time.Time
	// opening is set for the start URL, which held writes do not delay.
	opening bool
	watched []realm
	sensed  sensed
	// reports is set if an outcome is wanted; frame and after are the page that it tells of.
	reports bool
	frame   *session.Frame
	after   *dom.Page

	// delegation is set if an executor sends the input; relayed is what it last sent.
	delegation *delegation
	relayed    relay.Activity
}

func (w *world) newAct(ctx context.Context, order session.Order) (*act, error) {
	w.prepared = nil
	t, err := w.tabFor(ctx, order.Action)
	if err != nil {
		return nil, err
	}
	if t != w.activeTab() && order.Action.Kind != session.CloseTab {
		if dialog := w.activeTab().status().dialog; dialog != nil && !w.screen.options.Pinned {
			return nil, w.explain(ctx, w.activeTab(), errDialog)
		}
		if err := w.activate(ctx, t); err != nil {
			return nil, err
		}
	}
	a := &act{Action: order.Action, world: w, order: order, tab: t, trace: &trace{}, started: time.Now()}
	a.first, a.url, a.from = t, t.status().url, w.hands.pointer()
	return a, w.beforeOrder(ctx, order)
}

func (w *world) do(ctx context.Context, order session.Order) (session.Outcome, error) {
	a, err := w.newAct(ctx, order)
	if err != nil {
		return session.Outcome{}, err
	}
	if a.Kind.Passive() && a.Kind != session.Wait {
		text, err := a.inspect(ctx)
		return session.Outcome{Text: text}, err
	}
	a.reports = true
	defer a.stopTracing()
	text, err := a.carryOut(ctx, true)
	if err != nil {
		return session.Outcome{}, err
	}
	if err := a.settle(ctx); err != nil {
		return session.Outcome{}, a.failedAfter(ctx, text, err)
	}
	return a.report(ctx, text)
}

// redo gives an order's input and does not wait for what follows.
func (w *world) redo(ctx context.Context, order session.Order) error {
	a, err := w.newAct(ctx, order)
	if err != nil || a.Kind.Passive() {
		return err
	}
	defer a.stopTracing()
	if _, err := a.carryOut(ctx, false); err != nil {
		return err
	}
	return a.followNewTab(ctx)
}

// carryOut aims and gives the input. It returns what was done to what.
func (a *act) carryOut(parent context.Context, mayDelegate bool) (string, error) {
	w, t := a.world, a.tab
	if err := w.screen.checkKeys(a.Action); err != nil {
		return "", err
	}
	if mayDelegate {
		if err := a.attachExecutor(parent); err != nil {
			return "", err
		}
	}
	ctx := parent
	if !a.worksOnStuckPage() {
		var done func()
		ctx, done = w.responsive(parent, t)
		defer done()
		if err := a.aim(ctx); err != nil {
			return "", w.rescue(parent, t, err)
		}
	} else if a.Kind == session.Wait || a.Kind == session.Dialog {
		a.page = t.page
	}
	a.startTracing(ctx)
	defer w.hands.releaseKeys(w)
	text, err := a.dispatch(ctx)
	if a.delegation != nil && a.relayed.Inputs == 0 && errors.As(err, new(session.Miss)) {
		text = "" // the executor failed before any input
	}
	// The input went in, and the page answered with a dialog or by closing.
	if w.screen.conn.Flush(parent); err != nil && !errors.As(err, new(session.Miss)) && parent.Err() == nil {
		if isDialog(context.Cause(ctx)) || isDialog(err) || t.status().closed {
			return text, nil
		}
	}
	return text, a.failedAfter(parent, text, err)
}

func (a *act) worksOnStuckPage() bool {
	switch a.Kind {
	case session.Navigate, session.Dialog, session.Wait, session.NewTab, session.SwitchTab, session.CloseTab:
		return true
	}
	return false
}

// failedAfter explains an error, with what had been done by then.
func (a *act) failedAfter(ctx context.Context, done string, err error) error {
	var miss session.Miss
	if err = a.world.rescue(ctx, a.tab, err); done != "" && errors.As(err, &miss) {
		return missf("%s But %s", done, miss)
	}
	return err
}

// dispatch gives the input. Its text stands even if the page then stops answering.
func (a *act) dispatch(ctx context.Context) (string, error) {
	switch a.Kind {
	case session.Click, session.DoubleClick, session.TripleClick, session.RightClick, session.MiddleClick:
		return a.click(ctx)
	case session.Hover, session.MouseMove:
		return "Moved the mouse to " + a.where() + ".", a.hover(ctx)
	case session.MouseDown, session.MouseUp:
		return a.halfClick(ctx)
	case session.Drag:
		return a.drag(ctx)
	case session.Scroll:
		return a.scroll(ctx)
	case session.ScrollTo:
		return "Scrolled to " + a.where() + ".", a.scrollIntoView(ctx, "center")
	case session.Type, session.Select, session.FormInput:
		return a.fill(ctx)
	case session.Press, session.HoldKey:
		return a.press(ctx)
	case session.Upload:
		return a.upload(ctx)
	case session.JavaScript:
		return a.runJavaScript(ctx)
	case session.Navigate:
		return a.navigate(ctx)
	case session.Dialog:
		return a.answerDialog(ctx)
	case session.Wait:
		return a.wait(ctx)
	case session.NewTab:
		return a.newTab(ctx)
	case session.SwitchTab:
		a.note("It shows " + a.url + ".")
		return fmt.Sprintf("Switched to tab %s.", a.tab.id), nil
	case session.CloseTab:
		return a.closeTab(ctx)
	}
	return "", missf("the browser cannot do %q", a.Kind)
}

// where names the element acted on, and the point if the action gave one.
func (a *act) where() string {
	switch {
	case a.node == nil:
		return "the page"
	case a.X != nil:
		return fmt.Sprintf("%s at (%d, %d)", a.node, *a.X, *a.Y)
	}
	return a.node.String()
}

// forever stands in for a call's deadline where await keeps one instead.
const forever = 365 * 24 * time.Hour

// start sends calls that change the page, together and only if the stop allows it.
func (a *act) start(ctx context.Context, link chrome.Session, requests ...proto.Request) (calls []*chrome.Pending, err error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	a.tab.readAt = time.Time{}
	err = a.world.admitInput(func() {
		for _, request := range requests {
			calls = append(calls, link.WithTimeout(forever).Start(ctx, request))
			a.world.hands.note(link, request)
		}
	})
	return calls, err
}

// send is start, and waits until the page has taken the calls.
func (a *act) send(ctx context.Context, link chrome.Session, requests ...proto.Request) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	calls, err := a.start(ctx, link, requests...)
	for _, call := range calls {
		if err == nil {
			err = a.await(ctx, call.Done())
		}
		if err == nil {
			err = call.Wait(nil)
		}
	}
	return err
}

// ask makes one call that changes the page, and returns it once it is answered.
func (a *act) ask(ctx context.Context, link chrome.Session, request proto.Request) (*chrome.Pending, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	calls, err := a.start(ctx, link, request)
	if err != nil {
		return nil, err
	}
	return calls[0], a.await(ctx, calls[0].Done())
}

// runOn runs one of the js folder's functions, which changes the page, on a node.
func (a *act) runOn(ctx context.Context, n *dom.Node, script string, values ...any) (string, error) {
	object, err := a.world.resolve(ctx, n)
	if err != nil {
		return "", err
	}
	call, err := a.ask(ctx, a.world.peerOf(n.Doc), invoke(script, object, values...))
	if err != nil {
		return "", err
	}
	return valueOf[string](call)
}

// await waits for done. The page's time does not run while the operator decides
// on a request or a server prepares a document.
func (a *act) await(ctx context.Context, done <-chan struct{}) error {
	ticker := time.NewTicker(20 * time.Millisecond)
	defer ticker.Stop()
	for since := time.Now(); ; {
		select {
		case <-done:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-ticker.C:
		}
		switch excused, err := a.excused(ctx); {
		case err != nil:
			return err
		case excused:
			since = time.Now()
		case time.Since(since) > a.world.screen.options.PageTimeout:
			return chrome.ErrTimeout
		}
	}
}

// excused reports whether the page waits for the operator or for a server. It
// gives up on a server that takes too long.
func (a *act) excused(ctx context.Context) (bool, error) {
	w, status := a.world, a.tab.status()
	if w.holding(a.started) && (!a.opening || status.awaited != "") {
		a.heldAt = time.Now()
		return true, nil
	}
	if status.awaited == "" {
		return false, nil
	}
	patience := 2 * w.screen.options.PageTimeout
	if a.waited(status.awaitedSince) < patience {
		return true, nil
	}
	_ = a.tab.root.Start(ctx, proto.PageStopLoading{}).Wait(nil) // the miss stands either way
	return false, missf("%s did not answer within %s, so loading was stopped; the server may still have received the request", status.awaited, patience)
}

// waited returns how long something has taken, counted anew once the operator has decided.
func (a *act) waited(since time.Time) time.Duration {
	return min(time.Since(since), time.Since(a.heldAt))
}
