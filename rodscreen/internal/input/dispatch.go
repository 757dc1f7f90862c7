package input

import (
	"context"
	"errors"
	"fmt"

	"github.com/tabstep/tabstep/rodscreen/internal/page"
	"github.com/tabstep/tabstep/session"
)

// stages holds the parts that take one order through aim, dispatch, settle and report.
type stages struct {
	*step
	sender    *sender
	delegator *delegator
	aimer     *aimer
	mouse     *mouse
	keyboard  *keyboard
	typist    *typist
	filler    *filler
	navigator *navigator
	inspector *inspector
	settler   *settler
}

// perform aims and gives the input. It returns what was done to what.
func (a *stages) perform(parent context.Context, mayDelegate bool) (string, error) {
	c, t := a.context, a.tab
	if err := checkKeys(a.Action, c.Browser.Mac); err != nil {
		return "", err
	}
	if mayDelegate {
		if err := a.delegator.attachExecutor(parent); err != nil {
			return "", err
		}
	}
	defer c.OwnInput(parent)()
	ctx := parent
	if !a.worksOnStuckPage() {
		var done func()
		ctx, done = c.Health.WhileResponsive(parent, t)
		defer done()
		if err := a.aimer.aim(ctx); err != nil {
			return "", c.Health.ExplainAndRecover(parent, t, err)
		}
	} else if a.Kind == session.Wait || a.Kind == session.Dialog {
		a.before = t.Snapshot
	}
	a.settler.startTracing(ctx)
	defer c.ReleaseKeys()
	text, err := a.dispatch(ctx)
	if a.delegator.delegation != nil && a.delegator.relayed.Inputs == 0 && errors.As(err, new(session.Miss)) {
		text = "" // the executor failed before any input
	}
	// The input went in, and the page answered with a dialog or by closing.
	if c.Browser.Conn.Flush(parent); err != nil && !errors.As(err, new(session.Miss)) && parent.Err() == nil {
		if page.IsDialog(context.Cause(ctx)) || page.IsDialog(err) || t.Status().Closed {
			return text, nil
		}
	}
	return text, a.failedAfter(parent, text, err)
}

// failedAfter explains an error, with what had been done by then.
func (a *stages) failedAfter(ctx context.Context, done string, err error) error {
	var miss session.Miss
	if err = a.context.Health.ExplainAndRecover(ctx, a.tab, err); done != "" && errors.As(err, &miss) {
		return page.Missf("%s But %s", done, miss)
	}
	return err
}

// dispatch gives the input. Its text stands even if the page then stops answering.
func (a *stages) dispatch(ctx context.Context) (string, error) {
	switch a.Kind {
	case session.Click, session.DoubleClick, session.TripleClick, session.RightClick, session.MiddleClick:
		return a.mouse.click(ctx)
	case session.Hover, session.MouseMove:
		return "Moved the mouse to " + a.where() + ".", a.mouse.hover(ctx)
	case session.MouseDown, session.MouseUp:
		return a.mouse.halfClick(ctx)
	case session.Drag:
		return a.mouse.drag(ctx)
	case session.Scroll:
		return a.mouse.scroll(ctx)
	case session.ScrollTo:
		return "Scrolled to " + a.where() + ".", a.aimer.scrollIntoView(ctx, "center")
	case session.Type, session.Select, session.FormInput:
		return a.filler.fill(ctx)
	case session.Press, session.HoldKey:
		return a.keyboard.press(ctx)
	case session.Upload:
		return a.filler.upload(ctx)
	case session.JavaScript:
		return a.inspector.runJavaScript(ctx)
	case session.Navigate:
		return a.navigator.navigate(ctx)
	case session.Dialog:
		return a.navigator.answerDialog(ctx)
	case session.Wait:
		return a.navigator.wait(ctx)
	case session.NewTab:
		return a.navigator.newTab(ctx)
	case session.SwitchTab:
		a.trace.Note("It shows " + a.url + ".")
		return fmt.Sprintf("Switched to tab %s.", a.tab.ID), nil
	case session.CloseTab:
		return a.navigator.closeTab(ctx)
	}
	return "", page.Missf("the browser cannot do %q", a.Kind)
}
