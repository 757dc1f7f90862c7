package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/rodscreen/internal/page"
	"github.com/tabstep/tabstep/session"
)

// inspector reads a page for the agent, and runs the agent's script in it.
type inspector struct {
	*step
	sender *sender
	aimer  *aimer
}

// readLimit caps what a looking action returns, in bytes.
const readLimit = 50000

// inspect carries out an action that only looks.
func (i *inspector) inspect(ctx context.Context) (text string, err error) {
	c := i.context
	switch i.Kind {
	case session.Done:
		return i.Value, nil
	case session.Screenshot:
		return "Took a screenshot.", nil
	case session.Zoom:
		return i.zoom()
	case session.ListTabs:
		return i.describeTabs(ctx)
	case session.ReadConsole:
		return c.TakeConsole(), nil
	case session.ReadNetwork:
		return c.Traffic.TakeLog(), nil
	}
	withSnapshot := i.tab.WithSnapshot
	if i.Kind == session.ReadPage && i.Filter != "all" && i.Place().IsZero() {
		withSnapshot = i.tab.WithNearSnapshot
	}
	err = withSnapshot(ctx, func(ctx context.Context, snapshot *dom.Page) (err error) {
		if i.before = snapshot; reachesElement(i.Action) {
			if err := i.aimer.identify(ctx); err != nil {
				return err
			}
		}
		text, err = i.readPage(ctx)
		return err
	})
	return text, err
}

// zoom only checks the region: whoever shows the frame crops it.
func (i *inspector) zoom() (string, error) {
	region, options := i.Region, i.browser.Options
	if region[2] <= 0 || region[3] <= 0 || region[0] >= options.Width || region[1] >= options.Height {
		return "", page.Missf("the region lies outside the %dx%d viewport", options.Width, options.Height)
	}
	return fmt.Sprintf("Zoomed in on (%d, %d) to (%d, %d).", region[0], region[1], region[2], region[3]), nil
}

func (i *inspector) readPage(ctx context.Context) (_ string, err error) {
	var lines []string
	switch i.Kind {
	case session.Find:
		for _, n := range i.before.Search(i.Value, 20) {
			lines = append(lines, i.describeMatch(n))
		}
		return cmp.Or(strings.Join(lines, "\n"), "Nothing matches "+page.Quote(i.Value)+"; try the words that the page uses, or read_page."), nil
	case session.PageText:
		if i.node == nil && i.tab.ShowsPDF(ctx) {
			if lines, err = i.pdfLines(ctx); err != nil {
				return "", err
			}
			break
		}
		text := i.before.Article()
		if i.node != nil {
			text = i.node.RenderedText()
		}
		lines = shortLines(cmp.Or(text, "The page shows no text."))
	default:
		lines = i.before.Lines(dom.Outline{
			Within: i.node, Everything: i.Filter == "all" || i.node != nil, ControlsOnly: i.Filter == "interactive",
			Depth: max(i.Depth, 0), Ref: i.tab.Refs.Of,
		})
		if len(lines) == 0 {
			lines = []string{`Nothing is there to list; "filter": "all" includes what is out of view.`}
		}
	}
	return page.Excerpt(lines, i.Offset, readLimit, "the same "+string(i.Kind))
}

// shortLines splits a text into lines, and breaks a long one, at a space if it
// can, so that an offset reaches every part of it.
func shortLines(text string) (lines []string) {
	const longest = 4000
	for line := range strings.SplitSeq(text, "\n") {
		for len(line) > longest {
			end := strings.LastIndexByte(line[:longest], ' ') + 1
			if end < longest/2 {
				end = len(strings.ToValidUTF8(line[:longest], ""))
			}
			lines, line = append(lines, line[:end]), line[end:]
		}
		lines = append(lines, line)
	}
	return lines
}

func (i *inspector) describeMatch(n *dom.Node) string {
	line := i.before.Line(n, i.tab.Refs.Of(n))
	if !n.Interactive {
		line = fmt.Sprintf("%s %s [%s]", cmp.Or(n.Role, "text"), page.Quote(n.Label()), i.tab.Refs.Of(n))
	}
	if n.Visible().Empty() {
		line += " (out of view)"
	}
	return line
}

// runJavaScript returns the bare value of the last expression.
func (i *inspector) runJavaScript(ctx context.Context) (string, error) {
	value, err := evaluate(i.Value, func(request proto.Request) (*chrome.Pending, error) {
		return i.sender.ask(ctx, i.tab.Root.Session, request)
	})
	if thrown := page.ScriptError(""); errors.As(err, &thrown) {
		return "", page.Missf("the script threw %s", dom.Shorten(string(thrown), 2000))
	} else if err != nil {
		return "", err
	}
	text := page.DescribeValue(value)
	if value.ObjectID != "" {
		if written, err := page.ValueOf[string](i.tab.Root.Start(ctx, page.Invoke("stringify", value.ObjectID))); err == nil {
			text = written
		}
	}
	return dom.Shorten(text, readLimit), nil
}

// evaluate runs source as a console does, and waits for a promise that it gives.
func evaluate(source string, call func(proto.Request) (*chrome.Pending, error)) (*proto.RuntimeRemoteObject, error) {
	var request proto.Request = proto.RuntimeEvaluate{
		Expression: source, ReplMode: true, AwaitPromise: true, UserGesture: true, ObjectGroup: page.ObjectGroup,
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
			return nil, page.ScriptError(page.DescribeException(answer.ExceptionDetails))
		case answer.Result.Subtype != proto.RuntimeRemoteObjectSubtypePromise:
			return answer.Result, nil
		}
		request = proto.RuntimeAwaitPromise{PromiseObjectID: answer.Result.ObjectID}
	}
}

func (i *inspector) describeTabs(ctx context.Context) (string, error) {
	var lines []string
	for _, t := range i.context.Tabs.List(ctx) {
		line := fmt.Sprintf("%s %s %s", t.ID, page.Quote(t.Title), t.URL)
		if t.Active {
			line += " (active)"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n"), nil
}
