package rodscreen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/session"
)

// readLimit caps what a looking action returns, in bytes.
const readLimit = 50000

// inspect carries out an action that only looks.
func (a *act) inspect(ctx context.Context) (text string, err error) {
	w := a.world
	switch a.Kind {
	case session.Done:
		return a.Value, nil
	case session.Screenshot:
		return "Took a screenshot.", nil
	case session.Zoom:
		return a.zoom()
	case session.ListTabs:
		return a.describeTabs(ctx)
	case session.ReadConsole:
		w.mu.Lock()
		defer w.mu.Unlock()
		return w.console.take("console messages"), nil
	case session.ReadNetwork:
		w.mu.Lock()
		defer w.mu.Unlock()
		return w.traffic.log.take("requests"), nil
	}
	err = w.withPage(ctx, a.tab, func(ctx context.Context, page *dom.Page) (err error) {
		if a.page = page; reachesElement(a.Action) {
			if err := a.identify(ctx); err != nil {
				return err
			}
		}
		text, err = a.readPage()
		return err
	})
	return text, err
}

// zoom only checks the region: whoever shows the frame crops it.
func (a *act) zoom() (string, error) {
	region, options := a.Region, a.world.screen.options
	if region[2] <= 0 || region[3] <= 0 || region[0] >= options.Width || region[1] >= options.Height {
		return "", missf("the region lies outside the %dx%d viewport", options.Width, options.Height)
	}
	return fmt.Sprintf("Zoomed in on (%d, %d) to (%d, %d).", region[0], region[1], region[2], region[3]), nil
}

func (a *act) readPage() (string, error) {
	var lines []string
	switch a.Kind {
	case session.Find:
		for _, n := range a.page.Search(a.Value, 20) {
			lines = append(lines, a.describeMatch(n))
		}
		return cmp.Or(strings.Join(lines, "\n"), "Nothing matches "+quote(a.Value)+"; try the words that the page uses, or read_page."), nil
	case session.PageText:
		text := a.page.Article()
		if a.node != nil {
			text = a.node.RenderedText()
		}
		lines = strings.Split(cmp.Or(text, "The page shows no text."), "\n")
	default:
		lines = a.page.Lines(dom.Outline{
			Within: a.node, Everything: a.Filter == "all" || a.node != nil, ControlsOnly: a.Filter == "interactive",
			Depth: max(a.Depth, 0), Ref: a.tab.refs.of,
		})
		if len(lines) == 0 {
			lines = []string{`Nothing is there to list; "filter": "all" includes what is out of view.`}
		}
	}
	return excerpt(lines, a.Offset, readLimit, "the same "+string(a.Kind))
}

func (a *act) describeMatch(n *dom.Node) string {
	line := a.page.Line(n, a.tab.refs.of(n))
	if !n.Interactive {
		line = fmt.Sprintf("%s %s [%s]", cmp.Or(n.Role, "text"), quote(n.Label()), a.tab.refs.of(n))
	}
	if n.Visible().Empty() {
		line += " (out of view)"
	}
	return line
}

// runJavaScript returns the bare value of the last expression.
func (a *act) runJavaScript(ctx context.Context) (string, error) {
	value, err := evaluate(a.Value, func(request proto.Request) (*chrome.Pending, error) {
		return a.ask(ctx, a.tab.root.Session, request)
	})
	if thrown := scriptError(""); errors.As(err, &thrown) {
		return "", missf("the script threw %s", dom.Shorten(string(thrown), 2000))
	} else if err != nil {
		return "", err
	}
	text := describeValue(value)
	if value.ObjectID != "" {
		if written, err := valueOf[string](a.tab.root.Start(ctx, invoke("stringify", value.ObjectID))); err == nil {
			text = written
		}
	}
	return dom.Shorten(text, readLimit), nil
}

// evaluate runs source as a console does, and waits for a promise that it gives.
func evaluate(source string, call func(proto.Request) (*chrome.Pending, error)) (*proto.RuntimeRemoteObject, error) {
	var request proto.Request = proto.RuntimeEvaluate{
		Expression: source, ReplMode: true, AwaitPromise: true, UserGesture: true, ObjectGroup: objectGroup,
	}
	for {
		var answer proto.RuntimeEvaluateResult
		pending, err := call(request)
		if err == nil {
			err = pending.Wait(&answer)
		}
		switch {
		case err != nil:
			return nil, err
		case answer.ExceptionDetails != nil:
			return nil, scriptError(describeException(answer.ExceptionDetails))
		case answer.Result.Subtype != proto.RuntimeRemoteObjectSubtypePromise:
			return answer.Result, nil
		}
		request = proto.RuntimeAwaitPromise{PromiseObjectID: answer.Result.ObjectID}
	}
}

// check fails, with the reason, on a page that cannot be read.
func (w *world) check(ctx context.Context, check session.Check) (session.Check, error) {
	t, err := w.front(ctx)
	if err != nil {
		return check, err
	}
	if status := t.status(); status.closed {
		return check, w.explain(ctx, t, errTabGone)
	} else if check.Kind == session.CheckURL {
		check.Passed, check.Detail = strings.Contains(status.url, check.Want), "the URL is "+status.url
	} else {
		err = w.withPage(ctx, t, func(ctx context.Context, page *dom.Page) (err error) {
			check.Passed, check.Detail, err = t.test(ctx, page, check)
			return err
		})
	}
	if miss := session.Miss(""); errors.As(err, &miss) {
		check.Passed, check.Detail, err = false, string(miss), nil
	}
	if check.Passed {
		check.Detail = ""
	}
	return check, err
}

func (t *tab) test(ctx context.Context, page *dom.Page, check session.Check) (passed bool, detail string, err error) {
	if check.Kind == session.CheckText {
		return page.Shows(check.Want), "the page reads " + quote(page.Article()), nil
	}
	if check.Kind != session.CheckJS {
		return false, "", missf("unknown kind of check %q; use text, url or js", check.Kind)
	}
	value, err := evaluate(check.Want, func(request proto.Request) (*chrome.Pending, error) { return t.root.Start(ctx, request), nil })
	if thrown := scriptError(""); errors.As(err, &thrown) {
		return false, "it threw " + quote(string(thrown)), nil
	} else if err != nil {
		return false, "", err
	}
	text := describeValue(value)
	if value.Type == proto.RuntimeRemoteObjectTypeString {
		return text != "", `it gave ""`, nil
	}
	falsy := value.ObjectID == "" && strings.Contains(" false 0 -0 0n NaN null undefined ", " "+text+" ")
	return !falsy, "it gave " + text, nil
}
