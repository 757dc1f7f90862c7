package input

import (
	"context"
	"errors"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/internal/search"
	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/rodscreen/internal/page"
	"github.com/tabstep/tabstep/session"
)

// Check tests the page in front. A page that cannot be read fails it, with the reason.
func (d *Driver) Check(ctx context.Context, check session.Check) (session.Check, error) {
	c := d.Context
	t, err := c.Tabs.Front(ctx)
	if err != nil {
		return check, err
	}
	if status := t.Status(); status.Closed {
		return check, c.Health.Explain(ctx, t, page.ErrTabGone)
	} else if check.Kind == session.CheckURL {
		check.Passed, check.Detail = strings.Contains(status.URL, check.Want), "the URL is "+status.URL
	} else {
		err = t.WithSnapshot(ctx, func(ctx context.Context, snapshot *dom.Page) (err error) {
			check.Passed, check.Detail, err = evaluateCheck(ctx, t, snapshot, check)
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

func evaluateCheck(ctx context.Context, t *page.Tab, snapshot *dom.Page, check session.Check) (passed bool, detail string, err error) {
	if check.Kind == session.CheckText {
		if snapshot.Shows(check.Want) {
			return true, "", nil
		}
		return false, search.Nearest(snapshot.Article(), check.Want), nil
	}
	if check.Kind != session.CheckJS {
		return false, "", page.Missf("unknown kind of check %q; use text, url or js", check.Kind)
	}
	value, err := evaluate(check.Want, func(request proto.Request) (*chrome.Pending, error) { return t.Root.Start(ctx, request), nil })
	if thrown := page.ScriptError(""); errors.As(err, &thrown) {
		return false, "it threw " + page.Quote(string(thrown)), nil
	} else if err != nil {
		return false, "", err
	}
	text := page.DescribeValue(value)
	if value.Type == proto.RuntimeRemoteObjectTypeString {
		return text != "", `it gave ""`, nil
	}
	falsy := value.ObjectID == "" && strings.Contains(" false 0 -0 0n NaN null undefined ", " "+text+" ")
	return !falsy, "it gave " + text, nil
}
