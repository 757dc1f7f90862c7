// Package rodscreen is Chromium as a [session.Screen]. It starts a browser of
// its own, or attaches to a running one, and drives it over DevTools.
package rodscreen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/session"
)

// ErrNoBrowser means that no Chrome, Chromium or Edge is installed.
var ErrNoBrowser = chrome.ErrNotFound

// FindBrowser returns the program that [Options.Browser] stands for. With an
// empty path it looks in PATH and the usual places, and may return [ErrNoBrowser].
func FindBrowser(path string) (string, error) { return chrome.Find(path) }

// Options say which browser a [Screen] uses. The zero value starts a headless one.
type Options struct {
	// Browser is the program to start; see [FindBrowser].
	Browser   string
	Headful   bool
	NoSandbox bool
	// CDP is the address of a running browser to use instead. It is never closed.
	CDP string
	// FreshContext, with CDP, works in a new browser context that Close disposes
	// of, and leaves the user's own tabs and cookies alone.
	FreshContext bool
	// StorageState is a file of cookies and storage in Playwright's format.
	StorageState string
	// Width and Height are the viewport's; the default is 1280x720.
	Width, Height int
	// DownloadDir receives downloads. Without it they are refused.
	DownloadDir string
	// PageTimeout is how long a page may be unresponsive; a server gets twice as
	// long to answer a navigation. The default is 15 seconds.
	PageTimeout time.Duration
	// Pinned keeps to one tab until a switch_tab names another: no popup takes
	// its place, and if it closes actions miss.
	Pinned bool
}

// Screen is a Chromium. Use it once: Open, then Close.
type Screen struct {
	options Options
	storage []byte // the storage state, as checked JSON
	conn    *chrome.Conn
	gate    session.Gate
	mac     bool // the browser's system, which need not be ours
	net     netState
	pages   pagesState

	// life ends with Close, and bounds the calls that no caller waits for.
	life    context.Context
	end     context.CancelFunc
	closing func() error

	mu     sync.Mutex
	live   *world
	worlds []*world
}

// New checks the options and reads the storage state. It starts nothing.
func New(options Options) (*Screen, error) {
	options.Width, options.Height = cmp.Or(options.Width, 1280), cmp.Or(options.Height, 720)
	options.PageTimeout = cmp.Or(options.PageTimeout, 15*time.Second)
	if err := options.validate(); err != nil {
		return nil, err
	}
	storage, err := readStorageState(options.StorageState)
	if err != nil {
		return nil, err
	}
	s := &Screen{options: options, storage: storage}
	s.life, s.end = context.WithCancel(context.Background())
	s.closing = sync.OnceValue(s.shutDown)
	return s, nil
}

func (o Options) validate() error {
	const smallest, largest = 100, 8192
	switch {
	case min(o.Width, o.Height) < smallest || max(o.Width, o.Height) > largest:
		return fmt.Errorf("the viewport %dx%d is out of range; give --viewport sides of %d to %d pixels", o.Width, o.Height, smallest, largest)
	case o.PageTimeout < 0:
		return errors.New("--page-timeout must be positive, such as 15s")
	case o.CDP != "" && o.Headful:
		return errors.New("--headful is for a browser that tabstep starts, and --cdp names a running one; leave one out")
	case o.CDP != "":
		_, err := chrome.ParseEndpoint(o.CDP)
		return err
	}
	return nil
}

func (s *Screen) attached() bool { return s.options.CDP != "" }

// Open implements [session.Screen].
func (s *Screen) Open(ctx context.Context, url string, gate session.Gate) error {
	if s.conn != nil || s.life.Err() != nil {
		return errors.New("the screen has been opened before; make a new one")
	}
	s.gate = gate
	err := s.connect(ctx)
	if err == nil {
		err = s.openLiveWorld(ctx, url)
	}
	if err != nil {
		_ = s.Close() // why it did not open matters more
	}
	return err
}

func (s *Screen) connect(ctx context.Context) error {
	args, err := s.prepareGate()
	if err != nil {
		return err
	}
	var conn *chrome.Conn
	if s.attached() {
		conn, err = chrome.Connect(ctx, s.options.CDP)
	} else {
		conn, err = chrome.Launch(ctx, chrome.Options{
			Path: s.options.Browser, Headful: s.options.Headful, NoSandbox: s.options.NoSandbox, Args: args,
		})
	}
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.conn = conn
	s.mu.Unlock()
	version, err := proto.BrowserGetVersion{}.Call(conn.Browser().In(ctx))
	if err != nil {
		return err
	}
	s.mac = strings.Contains(version.UserAgent, "Macintosh")
	s.joinGate(ctx)
	conn.Listen(s.route)
	return s.startGate(ctx)
}

func (s *Screen) openLiveWorld(ctx context.Context, url string) error {
	w := s.blankWorld(false)
	s.mu.Lock()
	s.live = w
	s.mu.Unlock()
	if err := w.create(ctx, s.storage); err != nil {
		return err
	}
	if err := s.conn.Browser().Call(ctx, "Target.setAutoAttach", autoAttach("page", "service_worker", "shared_worker"), nil); err != nil {
		return err
	}
	s.conn.Flush(ctx)
	// A start URL never replaces what a user has open.
	if tabs := w.allTabs(); len(tabs) > 0 && url == "" {
		return w.activate(ctx, tabs[0])
	}
	if _, err := w.openTab(ctx, true); err != nil {
		return err
	}
	return w.load(ctx, url)
}

// Observe implements [session.Screen].
func (s *Screen) Observe(ctx context.Context) (*session.Frame, error) {
	return onLive(s, func(w *world) (*session.Frame, error) {
		w.awaitArrival(ctx)
		return w.observe(ctx)
	})
}

// Locate implements [session.Screen].
func (s *Screen) Locate(ctx context.Context, action session.Action) (*session.Target, error) {
	return onLive(s, func(w *world) (*session.Target, error) {
		w.awaitArrival(ctx)
		target, err := w.locate(ctx, action)
		if err == nil {
			w.pointAt(action, target)
		}
		return target, err
	})
}

// Do implements [session.Screen].
func (s *Screen) Do(ctx context.Context, order session.Order) (session.Outcome, error) {
	return onLive(s, func(w *world) (session.Outcome, error) { return w.do(ctx, order) })
}

// Check implements [session.Screen].
func (s *Screen) Check(ctx context.Context, check session.Check) (session.Check, error) {
	return onLive(s, func(w *world) (session.Check, error) { return w.check(ctx, check) })
}

func onLive[T any](s *Screen, use func(*world) (T, error)) (result T, err error) {
	if w := s.current(); w != nil {
		return use(w)
	}
	return result, errors.New("the screen is not open")
}

// Close implements [session.Screen]. It may be called more than once.
func (s *Screen) Close() error { return s.closing() }

func (s *Screen) shutDown() error {
	defer s.closeGate()
	defer s.end()
	if s.conn == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(s.life, 3*time.Second)
	defer cancel()
	s.shutGate(ctx)
	if s.attached() {
		for _, w := range s.allWorlds() {
			w.dispose(ctx)
		}
	}
	return s.conn.Close()
}

// current returns the live world, or nil before Open.
func (s *Screen) current() *world {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.live
}

func (s *Screen) allWorlds() []*world {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.worlds)
}

// adopt makes a rebuilt world the live one, and returns the old one to be disposed of.
func (s *Screen) adopt(ctx context.Context, w *world) (old *world) {
	s.mu.Lock()
	old, s.live = s.live, w
	s.mu.Unlock()
	old.rebuilding.Store(true) // whatever it still does is not part of the run
	w.rebuilding.Store(false)
	w.routeDownloads(ctx)
	return old
}
