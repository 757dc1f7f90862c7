package rodscreen

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/session"
)

// world is one browser context and all that is known of it. A rewind builds a
// second one beside the live one, with the same code, and swaps it in.
type world struct {
	screen *Screen
	// id is empty for the user's own context in an attached browser.
	id  proto.BrowserBrowserContextID
	net worldNet
	// rebuilding is set while the world is not the live one: it then logs
	// nothing and saves no download.
	rebuilding atomic.Bool

	// mu guards what events change, here and in the world's tabs and peers.
	mu        sync.Mutex
	seeding   bool
	peers     map[proto.TargetSessionID]*peer
	frames    map[proto.PageFrameID]*tab
	tabs      []*tab
	active    *tab
	opened    int // tabs so far, which numbers them alike in every rebuild
	upstaged  bool
	traffic   traffic
	downloads map[string]*download
	console   backlog
	// trace collects what follows the action under way; nil between actions.
	trace *trace
	// interrupt ends the operation under way when its page can no longer answer.
	interrupt context.CancelCauseFunc

	hands hands
	// prepared is the frame that the last action ended on, until it is observed.
	prepared   *session.Frame
	preparedAt time.Time
}

func (s *Screen) blankWorld(rebuilding bool) *world {
	w := &world{
		screen: s, seeding: true, traffic: newTraffic(), downloads: map[string]*download{},
		peers: map[proto.TargetSessionID]*peer{}, frames: map[proto.PageFrameID]*tab{},
	}
	w.rebuilding.Store(rebuilding)
	return w
}

// newWorld opens a fresh context with the storage state and one blank tab.
func (s *Screen) newWorld(ctx context.Context, rebuilding bool, net worldNet, storage []byte) (*world, error) {
	w := s.blankWorld(rebuilding)
	w.net = net
	err := w.create(ctx, storage)
	if err == nil {
		_, err = w.openTab(ctx, true)
	}
	if err != nil {
		w.dispose(s.life)
		return nil, err
	}
	return w, nil
}

func (w *world) create(ctx context.Context, storage []byte) error {
	s := w.screen
	var request *proto.TargetCreateBrowserContext
	if !s.attached() || s.options.FreshContext || w.rebuilding.Load() {
		request = &proto.TargetCreateBrowserContext{DisposeOnDetach: true}
	}
	if err := w.prepareContext(ctx, request); err != nil {
		return err
	}
	if request != nil {
		created, err := request.Call(s.conn.Browser().In(ctx))
		if err != nil {
			return fmt.Errorf("open a browser context: %w", err)
		}
		w.id = created.BrowserContextID
	}
	s.mu.Lock()
	s.worlds = append(s.worlds, w)
	s.mu.Unlock()
	w.routeDownloads(ctx)
	if err := w.seed(ctx, storage); err != nil {
		return fmt.Errorf("load --storage-state: %w", err)
	}
	w.mu.Lock()
	w.seeding = false
	w.mu.Unlock()
	return nil
}

// dispose closes the context with all its tabs. A user's own is only let go of.
func (w *world) dispose(ctx context.Context) {
	s, gone := w.screen, false
	if w.id != "" {
		gone = proto.TargetDisposeBrowserContext{BrowserContextID: w.id}.Call(s.conn.Browser().In(ctx)) == nil
		s.conn.Flush(ctx)
	}
	s.mu.Lock()
	s.worlds = slices.DeleteFunc(s.worlds, func(other *world) bool { return other == w })
	s.mu.Unlock()
	w.closeLine(gone)
}

func (w *world) allPeers() []*peer {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Values(w.peers))
}

func (w *world) allTabs() []*tab {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.tabs)
}

// activeTab returns the tab that actions go to. It may have closed.
func (w *world) activeTab() *tab {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.active
}

func (w *world) tabOfFrame(id proto.PageFrameID) *tab {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.frames[id]
}

func (w *world) log(event session.Event) {
	if !w.rebuilding.Load() {
		w.screen.gate.Log(event)
	}
}

// The reasons why a page cannot answer.
var (
	errDialog  = errors.New("a dialog is open")
	errCrashed = errors.New("the page has crashed; navigate to reload, or to another URL")
	errTabGone = errors.New("the tab has closed")
)

// responsive returns a context that ends, with the cause, as soon as the tab
// opens a dialog, crashes or closes. Calls to it would otherwise hang.
func (w *world) responsive(ctx context.Context, t *tab) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	w.mu.Lock()
	defer w.mu.Unlock()
	outer := w.interrupt
	w.interrupt = func(cause error) {
		if t.obstacle() != nil {
			cancel(t.obstacle())
		} else if errors.Is(cause, errDialog) {
			cancel(cause) // a dialog blocks every tab that shares its renderer
		}
		if outer != nil {
			outer(cause)
		}
	}
	if cause := t.obstacle(); cause != nil {
		cancel(cause)
	}
	return ctx, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.interrupt = outer
		cancel(nil)
	}
}

func (w *world) interrupted(cause error) {
	if w.interrupt != nil {
		w.interrupt(cause)
	}
}

// lost returns the error that ends the caller's operation whatever the page
// does: its own context's, or the browser's death.
func (w *world) lost(ctx context.Context) error {
	select {
	case <-w.screen.conn.Done():
		return chrome.ErrClosed
	default:
		return ctx.Err()
	}
}

// explain turns the failure of a call to a tab into a Miss, unless the screen is lost.
func (w *world) explain(ctx context.Context, t *tab, err error) error {
	if err == nil {
		return nil
	}
	w.screen.conn.Flush(ctx)
	if lost := w.lost(ctx); lost != nil {
		return lost
	}
	var miss session.Miss
	status := t.status()
	switch {
	case errors.As(err, &miss):
		return miss
	case status.dialog != nil:
		return missf("%s is open; answer it first, with the dialog action and accept or dismiss", describeDialog(status.dialog))
	case status.closed && w.screen.options.Pinned:
		return session.Miss("the bound page was closed")
	case status.obstacle() != nil:
		return session.Miss(status.obstacle().Error())
	case status.awaited != "":
		return missf("the page is still waiting for %s", status.awaited)
	case errors.Is(err, chrome.ErrTimeout):
		return missf("the page is not responding: it has been busy for %s", w.screen.options.PageTimeout)
	}
	return missf("the page changed before that could be done (%v); look at it again", err)
}

// rescue is explain, and also ends a script that hangs the page, so that the run can go on.
func (w *world) rescue(ctx context.Context, t *tab, err error) error {
	explained := w.explain(ctx, t, err)
	if status := t.status(); !errors.Is(err, chrome.ErrTimeout) || status.obstacle() != nil || status.awaited != "" || w.frozen() {
		return explained
	}
	const grace = time.Second
	stopped := false
	for _, p := range t.renderers() {
		if errors.Is(p.WithTimeout(grace).Start(ctx, proto.PageGetFrameTree{}).Wait(nil), chrome.ErrTimeout) {
			stopped = p.WithTimeout(3*grace).Start(ctx, proto.RuntimeTerminateExecution{}).Wait(nil) == nil || stopped
		}
	}
	if stopped {
		return missf("%v. Its script was stopped; reload if it no longer works", explained)
	}
	return explained
}

func missf(format string, arguments ...any) error {
	return session.Miss(fmt.Sprintf(format, arguments...))
}

func sleep(ctx context.Context, duration time.Duration) error {
	timer := time.NewTimer(duration)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// isRefusal reports whether the browser answered a call, and said no.
func isRefusal(err error) bool {
	var refusal *cdp.Error
	return errors.As(err, &refusal)
}

func isDialog(err error) bool { return errors.Is(err, errDialog) }
