package input

import (
	"context"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/rodscreen/internal/page"
)

// forever stands in for a call's deadline where await keeps one instead.
const forever = 365 * 24 * time.Hour

// sender sends the calls that change a page, unless the run is stopped, and times their answers.
type sender struct {
	*step
	started time.Time
	// heldAt is when a request of the action last waited for the operator.
	heldAt time.Time
	// opening is set for the start URL, which held writes do not delay.
	opening bool
}

// start sends calls that change the page, together and only if the stop allows it.
func (s *sender) start(ctx context.Context, link chrome.Session, requests ...proto.Request) (calls []*chrome.Pending, err error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	s.tab.Invalidate()
	err = s.context.AdmitInput(func() {
		for _, request := range requests {
			calls = append(calls, link.WithTimeout(forever).Start(ctx, request))
			s.context.Held.Note(link, request)
		}
	})
	return calls, err
}

// send is start, and waits until the page has taken the calls.
func (s *sender) send(ctx context.Context, link chrome.Session, requests ...proto.Request) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	calls, err := s.start(ctx, link, requests...)
	for _, call := range calls {
		if err == nil {
			err = s.await(ctx, call.Done())
		}
		if err == nil {
			err = call.Wait(nil)
		}
	}
	return err
}

// ask makes one call that changes the page, and returns it once it is answered.
func (s *sender) ask(ctx context.Context, link chrome.Session, request proto.Request) (*chrome.Pending, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	calls, err := s.start(ctx, link, request)
	if err != nil {
		return nil, err
	}
	return calls[0], s.await(ctx, calls[0].Done())
}

// runOn runs one of the js folder's functions, which changes the page, on a node.
func (s *sender) runOn(ctx context.Context, n *dom.Node, script string, values ...any) (string, error) {
	return callOn[string](ctx, s, n, script, values...)
}

// callOn is runOn for a function whose result is not a string.
func callOn[T any](ctx context.Context, s *sender, n *dom.Node, script string, values ...any) (result T, err error) {
	object, err := s.context.Reader.Resolve(ctx, n)
	if err != nil {
		return result, err
	}
	call, err := s.ask(ctx, s.context.Reader.SessionOf(n.Doc), page.Invoke(script, object, values...))
	if err != nil {
		return result, err
	}
	return page.ValueOf[T](call)
}

// await waits for done. The page's time does not run while the operator decides
// on a request or a server prepares a document.
func (s *sender) await(ctx context.Context, done <-chan struct{}) error {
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
		switch excused, err := s.waitingOutside(ctx); {
		case err != nil:
			return err
		case excused:
			since = time.Now()
		case time.Since(since) > s.browser.Options.PageTimeout:
			return chrome.ErrTimeout
		}
	}
}

// waitingOutside reports whether the page waits for the operator or for a server. It
// gives up on a server that takes too long.
func (s *sender) waitingOutside(ctx context.Context) (bool, error) {
	c, status := s.context, s.tab.Status()
	if c.Network.Holding(s.started) && (!s.opening || status.PendingURL != "") {
		s.heldAt = time.Now()
		return true, nil
	}
	if status.PendingURL == "" {
		return false, nil
	}
	patience := 2 * c.Browser.Options.PageTimeout
	if s.waited(status.PendingSince) < patience {
		return true, nil
	}
	_ = s.tab.Root.Start(ctx, proto.PageStopLoading{}).Wait(nil) // the miss stands either way
	return false, page.Missf("%s did not answer within %s, so loading was stopped; the server may still have received the request", status.PendingURL, patience)
}

// waited returns how long something has taken, counted anew once the operator has decided.
func (s *sender) waited(since time.Time) time.Duration {
	return min(time.Since(since), time.Since(s.heldAt))
}
