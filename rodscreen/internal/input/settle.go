package input

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/tabstep/tabstep/internal/keys"
	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/rodscreen/internal/page"
	"github.com/tabstep/tabstep/session"
)

const (
	// quietPeriod is how long a page must have been idle.
	quietPeriod = 25 * time.Millisecond
	// requestLimit is how long one request is waited for; a longer one may be a long poll.
	requestLimit = 2 * time.Second
	// settleLimit caps the whole wait, unless a new document arrives.
	settleLimit = 3 * time.Second
)

// settler waits until the page has done what a step set off.
type settler struct {
	*step
	sender  *sender
	watched []page.Realm
	seen    observations
	// reports is set if an outcome is wanted; frame and after are the page that it tells of.
	reports bool
	frame   *session.Frame
	after   *dom.Page
}

// pageActivity is what watch.js reports of one document since the action began.
type pageActivity struct {
	QuietFor float64 // milliseconds; zero while a timer or an animation is under way
	Mutated  bool
	Panes    []paneMove
	Restless []dom.Rect
	Surfaces surfaceReport
}

// paneMove is a pane that has scrolled: its new position in words, and how far it went in CSS pixels.
type paneMove struct {
	Text  string
	Moved dom.Point
}

// observations is what settling found out.
type observations struct {
	busy, mutated bool
	panes         []paneMove
	surfaces      []surfaceReport
	restless      []dom.Rect
}

// startTracing marks the moment from which what happens is the action's doing.
func (s *settler) startTracing(ctx context.Context) {
	c := s.context
	s.watched = []page.Realm{s.tab.Root.Realm()}
	if s.before != nil {
		s.watched = c.Reader.RealmsInView(s.before)
	}
	var calls []*chrome.Pending
	for _, realm := range s.watched {
		realm.Session = realm.WithTimeout(page.FrameTimeout)
		calls = append(calls, realm.Watch(ctx, "begin()"))
	}
	// Input takes another way into the page than calls do, and could overtake them.
	if !s.worksOnStuckPage() {
		for _, call := range calls {
			_ = call.Wait(nil) // a frame that is not watched only settles sooner
		}
	}
	s.sender.started = time.Now()
	s.trace.Start()
}

func (s *settler) stopTracing() {
	s.trace.Stop()
	for _, realm := range s.watched {
		realm.Watch(s.browser.Life, "end()")
	}
	s.watched = nil
}

// wait returns once the page has done what the action set off.
func (s *settler) wait(ctx context.Context) error {
	began := time.Now()
	lastExcused := began
	for since, mayObserve := began, s.reports; ; {
		if err := s.followNewTab(ctx); err != nil {
			return err
		}
		if status := s.tab.Status(); status.Crashed && status.PendingURL == "" && !s.trace.Activity(s.tab).ExpectsBrowser {
			return page.ErrCrashed
		} else if status.Dialog != nil || status.Closed {
			return nil
		}
		excused, err := s.sender.waitingOutside(ctx)
		if err != nil {
			return err
		}
		if excused {
			lastExcused = time.Now()
		}
		if excused || s.awaitsLargeWrite(lastExcused) {
			since = time.Now()
		} else if quiet, err := s.quietFor(ctx, "pulse(1)"); err != nil {
			return err
		} else if min(quiet, time.Since(began)) >= quietPeriod {
			return nil
		} else if quiet > 0 && mayObserve {
			mayObserve = false
			if kept, err := s.observeEarly(ctx); kept || err != nil {
				return err
			}
		}
		if s.sender.waited(since) > s.limit() {
			s.seen.busy = true
			return nil
		}
		if err := chrome.Sleep(ctx, page.PollInterval); err != nil {
			return err
		}
	}
}

// awaitsLargeWrite reports whether a write is slow to reach the gate, as a large body
// is. Only one made soon after from counts, or a page that keeps writing would never settle.
func (s *settler) awaitsLargeWrite(from time.Time) bool {
	return slices.ContainsFunc(s.trace.Activity(s.tab).Requests, func(r *page.Request) bool {
		return time.Since(r.Started) > requestLimit/2 && r.Started.Sub(from) < settleLimit && s.context.Traffic.BeforeGate(r)
	})
}

// observeEarly observes during the quiet period instead of after it, which is most of
// a step's time. It keeps the observation only if nothing happened meanwhile.
func (s *settler) observeEarly(ctx context.Context) (kept bool, err error) {
	t, began := s.tab, time.Now()
	rollBackRefs := t.Refs.Mark()
	frame, snapshot, err := s.context.Observer.Capture(ctx)
	if err == nil {
		err = chrome.Sleep(ctx, quietPeriod-time.Since(began))
	}
	if err != nil {
		return false, err
	}
	if snapshot != nil && s.context.Tabs.Active() == t {
		if quiet, err := s.quietFor(ctx, "pulse(0)"); err != nil {
			return false, err
		} else if quiet >= time.Since(began) { // timed after the answer, which may itself be late
			s.frame, s.after = frame, snapshot
			return true, nil
		}
	}
	// Numbers spent on a passing state would differ from run to run.
	rollBackRefs()
	t.Invalidate()
	return false, nil
}

// quietFor returns how long the page and the browser have both been at rest; zero while either is busy.
func (s *settler) quietFor(ctx context.Context, call string) (time.Duration, error) {
	quiet, err := s.pageQuietFor(ctx, call)
	if err != nil || quiet == 0 {
		return 0, err
	}
	return min(quiet, s.browserQuietFor(ctx)), nil
}

func (s *settler) limit() time.Duration {
	if slices.ContainsFunc(s.trace.Activity(s.tab).Arrivals, func(landed page.Arrival) bool { return landed.Main }) {
		return page.LoadLimit
	}
	return settleLimit
}

// followNewTab moves on to a tab that the action opened, as a browser does,
// and back from one that has closed.
func (s *settler) followNewTab(ctx context.Context) error {
	c := s.context
	modifiers, _ := keys.ParseModifiers(s.Modifiers, c.Browser.Mac)
	behind := s.Kind == session.MiddleClick || slices.ContainsFunc(modifiers, func(key keys.Key) bool { return key.Modifier&(keys.Control|keys.Meta) != 0 })
	activity := s.trace.Activity(s.tab)
	var newest *page.Tab
	if n := len(activity.Opened); n > 0 && !activity.Opened[n-1].Closed && activity.Active.Dialog == nil {
		newest = activity.Opened[n-1].Tab
	}
	if newest != nil && newest != c.Tabs.Active() && !behind && !c.Browser.Options.Pinned {
		if err := c.Tabs.Activate(ctx, newest); err != nil {
			return err
		}
	}
	front, err := c.Tabs.Front(ctx)
	if err == nil && front != s.tab {
		s.tab, s.watched = front, append(s.watched, front.Root.Realm())
	}
	return err
}

// pageQuietFor asks the watched documents how long they have been at rest.
func (s *settler) pageQuietFor(parent context.Context, call string) (quiet time.Duration, err error) {
	ctx, done := s.context.Health.WhileResponsive(parent, s.tab)
	defer done()
	calls := make([]*chrome.Pending, len(s.watched))
	for i, realm := range s.watched {
		if realm.Session = realm.WithTimeout(page.FrameTimeout); realm.ID == s.tab.Root.ID {
			realm.Session = realm.WithTimeout(forever)
		}
		calls[i] = realm.Watch(ctx, call)
	}
	quiet, s.seen.panes, s.seen.restless, s.seen.surfaces = forever, nil, nil, nil
	for i, call := range calls {
		if err := s.sender.await(ctx, call.Done()); err != nil && ctx.Err() == nil {
			return 0, err
		}
		report, err := page.ValueOf[*pageActivity](call)
		if main := s.watched[i] == s.tab.Root.Realm(); err != nil && main && (chrome.IsRefusal(err) || errors.Is(err, chrome.ErrDetached)) {
			quiet = 0 // the document is being replaced
		} else if report != nil {
			quiet = min(quiet, time.Duration(report.QuietFor*float64(time.Millisecond)))
			s.collect(s.watched[i], report)
		}
	}
	if ctx.Err() != nil {
		quiet = 0
	}
	return quiet, s.context.Health.Fatal(parent)
}

func (s *settler) collect(source page.Realm, report *pageActivity) {
	s.seen.mutated = s.seen.mutated || report.Mutated
	s.seen.panes = append(s.seen.panes, report.Panes...)
	s.seen.surfaces = append(s.seen.surfaces, report.Surfaces)
	if s.before == nil {
		return
	}
	for _, document := range s.before.Documents {
		if realm, _ := s.context.Reader.RealmOf(document); realm == source && len(report.Restless) > 0 {
			for _, area := range report.Restless {
				s.seen.restless = append(s.seen.restless, document.FromClient(area))
			}
			return
		}
	}
}

// browserQuietFor is zero until all that the action started outside the page's scripts has ended.
func (s *settler) browserQuietFor(ctx context.Context) time.Duration {
	s.browser.Conn.Flush(ctx)
	holding := s.context.Network.Holding(s.sender.started)
	activity := s.trace.Activity(s.tab)
	if activity.ExpectsBrowser || holding && !s.sender.opening {
		return 0
	}
	loading := func(t page.TabState) bool {
		due := t.Unloaded && activity.PopupURL != "" && activity.PopupURL != page.BlankURL
		return !t.Closed && (due || t.Loading)
	}
	navigated := slices.ContainsFunc(activity.Arrivals, func(landed page.Arrival) bool { return landed.Main && landed.Tab == s.tab })
	awaited := func(r *page.Request) bool {
		return r.Pending() && s.sender.waited(r.Started) < requestLimit && (!holding || r.Method == http.MethodGet)
	}
	saving := func(d page.Download) bool { return d.State == "started" }
	if activity.ExpectsReply || activity.Tab.PendingURL != "" || navigated && activity.Tab.Loading ||
		slices.ContainsFunc(activity.Opened, loading) || slices.ContainsFunc(activity.Requests, awaited) || slices.ContainsFunc(activity.Downloads, saving) {
		return 0
	}
	return time.Since(activity.LastEvent)
}
