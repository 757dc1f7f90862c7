package rodscreen

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/page"
)

// Evaluate returns an expression's value in the rebuilt page as JSON. What it throws is a [session.Miss].
func (r *rebuild) Evaluate(ctx context.Context, expression string) (string, error) {
	return r.driver.Evaluate(ctx, expression)
}

// openDevTools is a call that rod's protocol tables lack.
type openDevTools struct {
	TargetID proto.TargetTargetID `json:"targetId"`
}

func (openDevTools) ProtoReq() string { return "Target.openDevTools" }

// OpenDevTools opens DevTools on the rebuilt page's active tab.
func (r *rebuild) OpenDevTools(ctx context.Context) error {
	t, err := r.context.Tabs.Front(ctx)
	if err != nil {
		return err
	}
	if err := r.context.Browser.Conn.Browser().Start(ctx, openDevTools{t.Root.TargetID}).Wait(nil); err != nil {
		return fmt.Errorf("this browser does not open DevTools on request (%w); press F12 in its window", err)
	}
	return nil
}

// AwaitClose returns once the user has closed the rebuilt page's tabs or the browser, or ctx has ended.
func (r *rebuild) AwaitClose(ctx context.Context) {
	const interval = 200 * time.Millisecond
	isOpen := func(t *page.Tab) bool { return !t.Status().Closed }
	for r.context.Health.Fatal(ctx) == nil && slices.ContainsFunc(r.context.Tabs.All(), isOpen) && chrome.Sleep(ctx, interval) == nil {
		continue
	}
}
