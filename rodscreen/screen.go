package rodscreen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/internal/tapeformat"
	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/input"
	"github.com/tabstep/tabstep/rodscreen/internal/netgate"
	"github.com/tabstep/tabstep/rodscreen/internal/network"
	"github.com/tabstep/tabstep/rodscreen/internal/page"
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
	// Settings, if not nil, say how the browser presents itself to pages.
	Settings *session.BrowserSettings
	// DownloadDir receives downloads. Without it they are refused.
	DownloadDir string
	// PageTimeout is how long a page may be unresponsive; a server gets twice as
	// long to answer a navigation. The default is 15 seconds.
	PageTimeout time.Duration
	// Pinned keeps to one tab until a switch_tab names another: no popup takes
	// its place, and if it closes actions miss.
	Pinned bool
	// Log, if not nil, is told which browser runs, and of calls that it leaves
	// unanswered. It is given nothing of a page.
	Log *slog.Logger
}

// Screen is a Chromium. Use it once: Open, then Close.
type Screen struct {
	options Options
	storage []byte // the storage state, as checked JSON
	// route replaces the system's resolver and dialler in tests.
	route netgate.Route

	// life ends with Close, and bounds the calls that no caller waits for.
	life    context.Context
	end     context.CancelFunc
	closing func() error

	mu sync.Mutex
	// Open sets these, one after another.
	network *network.Browser
	conn    *chrome.Conn
	browser *page.Browser
	// live drives the context that the run is in. Only makeLive changes it.
	live     *input.Driver
	frozen   bool
	executor Executor
}

// New checks the options and reads the storage state. It starts nothing.
func New(options Options) (*Screen, error) {
	options.Width, options.Height = cmp.Or(options.Width, 1280), cmp.Or(options.Height, 720)
	options.PageTimeout = cmp.Or(options.PageTimeout, 15*time.Second)
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	if err := cmp.Or(options.validate(), options.validateSettings()); err != nil {
		return nil, err
	}
	storage, err := page.ReadStorageState(options.StorageState)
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

// Open implements [session.Screen].
func (s *Screen) Open(ctx context.Context, url string, gate session.Gate) error {
	if s.conn != nil || s.life.Err() != nil {
		return errors.New("the screen has been opened before; make a new one")
	}
	err := s.connect(ctx, gate)
	if err == nil {
		err = s.openFirstContext(ctx, url)
	}
	if err != nil {
		_ = s.Close() // why it did not open matters more
	}
	return err
}

func (s *Screen) attached() bool { return s.options.CDP != "" }

func (s *Screen) locked(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// connect starts or reaches the browser, and intercepts its requests.
func (s *Screen) connect(ctx context.Context, gate session.Gate) error {
	net, err := network.NewBrowser(gate, s.route)
	if err != nil {
		return err
	}
	s.locked(func() { s.network = net })
	var (
		o          = s.options
		conn       *chrome.Conn
		attachment *network.Attachment
	)
	if s.attached() {
		attachment = &network.Attachment{Endpoint: o.CDP, FreshContext: o.FreshContext}
		conn, err = chrome.Connect(ctx, o.CDP)
	} else {
		conn, err = chrome.Launch(ctx, o.launchOptions(net.LaunchArgs()))
	}
	if err != nil {
		return err
	}
	conn.SetLog(o.Log)
	s.locked(func() { s.conn = conn })
	version, err := proto.BrowserGetVersion{}.Call(conn.Browser().In(ctx))
	if err != nil {
		return err
	}
	o.Log.Info("browser", "product", version.Product, "attached", s.attached(), "headful", o.Headful, "no_sandbox", o.NoSandbox)
	net.Connect(ctx, conn, attachment)
	pages := page.NewBrowser(s.life, conn, net, page.Options{
		Width: o.Width, Height: o.Height, Headful: o.Headful, Attached: s.attached(), Pinned: o.Pinned,
		DownloadDir: o.DownloadDir, PageTimeout: o.PageTimeout, Settings: o.settings(),
	}, version.UserAgent, gate.Log)
	s.locked(func() { s.browser = pages })
	return net.Intercept(ctx)
}

func (s *Screen) openFirstContext(ctx context.Context, url string) error {
	c, err := s.browser.NewContext(ctx, page.ContextConfig{Existing: s.attached() && !s.options.FreshContext, Storage: s.storage})
	if err != nil {
		return err
	}
	c.Network.Record(tapeformat.Entry{Kind: tapeformat.KindStorage, At: tapeformat.Now(), Body: s.storage})
	first := input.NewDriver(c, s.currentExecutor)
	s.makeLive(first)
	if err := s.browser.AttachTargets(ctx); err != nil {
		return err
	}
	// A start URL never replaces what a user has open.
	if tabs := c.Tabs.All(); len(tabs) > 0 && url == "" {
		return c.Tabs.Activate(ctx, tabs[0])
	}
	if _, err := c.Tabs.Open(ctx, true); err != nil {
		return err
	}
	return first.Load(ctx, url)
}

// makeLive moves the run to another context, and returns the one that it leaves, if any.
func (s *Screen) makeLive(next *input.Driver) (previous *input.Driver) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if previous, s.live = s.live, next; previous != nil {
		previous.Context.SetLive(false)
	}
	next.Context.Network.TakeOver(s.frozen)
	next.Context.SetLive(true)
	return previous
}

// Observe implements [session.Screen].
func (s *Screen) Observe(ctx context.Context) (*session.Frame, error) {
	return onLive(s, func(live *input.Driver) (*session.Frame, error) {
		live.Context.AwaitArrival(ctx)
		return live.Context.Observer.Observe(ctx)
	})
}

// Locate implements [session.Screen].
func (s *Screen) Locate(ctx context.Context, action session.Action) (*session.Target, error) {
	return onLive(s, func(live *input.Driver) (*session.Target, error) {
		live.Context.AwaitArrival(ctx)
		target, err := live.Locate(ctx, action)
		if err == nil {
			live.Context.ShowAim(action, target)
		}
		return target, err
	})
}

// Do implements [session.Screen].
func (s *Screen) Do(ctx context.Context, order session.Order) (session.Outcome, error) {
	return onLive(s, func(live *input.Driver) (session.Outcome, error) {
		s.network.NoteStep()
		if kind := order.Action.Kind; !kind.Passive() {
			live.Context.Network.NoteAction()
			live.Context.Checkpoints.BeforeAction(kind)
		}
		if order.Step == 0 && order.Action.Kind == session.JavaScript {
			// It is no step, so a rewind would not know of it otherwise.
			live.Context.Network.Record(tapeformat.Entry{Kind: tapeformat.KindSetup, At: tapeformat.Now(), Body: []byte(order.Action.Value)})
		}
		return live.Do(ctx, order)
	})
}

// Check implements [session.Screen].
func (s *Screen) Check(ctx context.Context, check session.Check) (session.Check, error) {
	return onLive(s, func(live *input.Driver) (session.Check, error) { return live.Check(ctx, check) })
}

// Freeze implements [session.Screen].
func (s *Screen) Freeze() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.frozen = true; s.live != nil {
		s.live.Context.Network.Freeze()
	}
}

// Thaw implements [session.Screen]. A rebuilt page is given time to get its WebSockets back.
func (s *Screen) Thaw(ctx context.Context) error {
	var err error
	s.locked(func() {
		if err = ctx.Err(); err != nil {
			return
		}
		if s.frozen = false; s.live != nil {
			s.live.Context.Network.Thaw()
		}
	})
	if live := s.current(); err == nil && live != nil {
		return live.Context.Network.AwaitReconnection(ctx)
	}
	return err
}

var errNotOpen = errors.New("the screen is not open")

// current returns the driver of the live context, or nil before Open.
func (s *Screen) current() *input.Driver {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.live
}

func onLive[T any](s *Screen, use func(*input.Driver) (T, error)) (result T, err error) {
	if live := s.current(); live != nil {
		return use(live)
	}
	return result, errNotOpen
}

// Close implements [session.Screen]. It may be called more than once.
func (s *Screen) Close() error { return s.closing() }

func (s *Screen) shutDown() error {
	s.mu.Lock()
	net, conn, pages := s.network, s.conn, s.browser
	s.mu.Unlock()
	if net != nil {
		defer net.Close()
	}
	defer s.end()
	if conn == nil {
		return nil
	}
	if pages != nil {
		ctx, cancel := context.WithTimeout(s.life, 3*time.Second)
		defer cancel()
		net.Seal(ctx)
		if s.attached() {
			for _, c := range pages.Contexts() {
				c.Dispose(ctx)
			}
		}
	}
	return conn.Close()
}
