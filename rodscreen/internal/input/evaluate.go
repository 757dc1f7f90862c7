package input

import (
	"context"
	"errors"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/page"
)

// Evaluate runs an expression in the active tab, as a console does, and returns
// its value as JSON. What the expression throws is a Miss.
func (d *Driver) Evaluate(ctx context.Context, expression string) (string, error) {
	c := d.Context
	t, err := c.Tabs.Front(ctx)
	if err != nil {
		return "", err
	}
	if t.Status().Dialog != nil {
		return "", page.Missf("a dialog is open, so the page runs no script")
	}
	value, err := evaluate(expression, func(request proto.Request) (*chrome.Pending, error) { return t.Root.Start(ctx, request), nil })
	if thrown := page.ScriptError(""); errors.As(err, &thrown) {
		return "", page.Missf("%s", thrown)
	}
	switch {
	case errors.Is(err, chrome.ErrTimeout):
		return "", page.Missf("it gave no value in time; the page's clock stands still, so a timer never fires")
	case err != nil:
		return "", c.Health.Explain(ctx, t, err)
	case value.Type == proto.RuntimeRemoteObjectTypeUndefined:
		return "null", nil
	case value.UnserializableValue != "" || value.Type == proto.RuntimeRemoteObjectTypeSymbol: // such as NaN
		return plainjson.Text(page.DescribeValue(value)), nil
	case value.ObjectID == "":
		return plainjson.Text(value.Value.Val()), nil
	}
	text, err := page.ValueOf[string](t.Root.Start(ctx, page.Invoke("json", value.ObjectID)))
	if err != nil && ctx.Err() == nil {
		return "", page.Missf("its value cannot be written as JSON (%v); ask for a part of it", err)
	}
	return text, err
}
