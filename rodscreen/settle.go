package rodscreen

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/rodscreen/internal/keys"
	"github.com/tabstep/tabstep/session"
)

const (
	// quietPeriod is how long a page must show no sign of life.
	quietPeriod = 25 * time.Millisecond
	// requestLimit is how long one request is waited for; a longer one may be a long poll.
	requestLimit = 2 * time.Second
	// settleLimit caps the whole wait, and loadLimit that for a new document.
	settleLimit  = 3 * time.Second
	loadLimit    = 8 * time.Second
	pollInterval = 5 * time.Millisecond
)

// pulse is what watch.js reports of one document since the action began.
type pulse struct {
	QuietFor float64 // milliseconds; zero while a timer or an animation is under way
	Mutated  bool
	Panes    []string
	Restless []dom.Rect
}

// sensed is what settling found out.
type sensed struct {
	busy, mutated bool
	panes         []string
	restless      []dom.Rect
}

// note adds a sentence to the action's effects.
func (a *act) note(sentence string) {
	a.world.mu.Lock()
	defer a.world.mu.Unlock()
	a.trace.note(sentence)
}

// startTracing marks the moment from which what happens is the action's doing.
func (a *act) startTracing(ctx context.Context) {
	w := a.world
	a.watched = []realm{a.tab.root.asRealm()}
	if a.page != nil {
		a.watched = w.realmsInView(a.page)
	}
	var calls []*chrome.Pending
	for _, realm := range a.watched {
		realm.Session = realm.WithTimeout(frameTimeout)
		calls = append(calls, realm.watch(ctx, "begin()"))
	}
	// Input takes another way into the page than calls do, and could overtake them.
	if !a.worksOnStuckPage() {
		for _, call := range calls {
			_ = call.Wait(nil) // a frame that is not watched only settles sooner
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	a.started, w.trace = time.Now(), a.trace
}

func (a *act) stopTracing() {
	a.world.mu.Lock()
	a.world.trace = nil
	a.world.mu.Unlock()
	for _, realm := range a.watched {
		realm.watch(a.world.screen.life, "end()")
	}
	a.watched = nil
}

// settle waits until the page has done what the action set off.
func (a *act) settle(ctx context.Context) error {
	began := time.Now()
	for since, mayGlance := began, a.reports; ; {
		if err := a.followNewTab(ctx); err != nil {
			return err
		}
		if status := a.tab.status(); status.crashed && status.awaited == "" && !a.expectsBrowser() {
			return errCrashed
		} else if status.dialog != nil || status.closed {
			return nil
		}
		excused, err := a.excused(ctx)
		if err != nil {
			return err
		}
		if excused {
			since = time.Now()
		} else if quiet, err := a.quietFor(ctx, "pulse(1)"); err != nil {
			return err
		} else if min(quiet, time.Since(began)) >= quietPeriod {
			return nil
		} else if quiet > 0 && mayGlance {
			mayGlance = false
			if held, err := a.glance(ctx); held || err != nil {
				return err
			}
		}
		if a.waited(since) > a.limit() {
			a.sensed.busy = true
			return nil
		}
		if err := sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// glance observes during the quiet period instead of after it, which is most of
// a step's time. It keeps the observation only if nothing stirred meanwhile.
func (a *act) glance(ctx context.Context) (held bool, err error) {
	t, began := a.tab, time.Now()
	document, refs := t.refs.document, len(t.refs.keys)
	frame, page, err := a.world.look(ctx)
	if err == nil {
		err = sleep(ctx, quietPeriod-time.Since(began))
	}
	if err != nil {
		return false, err
	}
	if page != nil && a.world.activeTab() == t {
		if quiet, err := a.quietFor(ctx, "pulse(0)"); err != nil {
			return false, err
		} else if quiet >= time.Since(began) { // timed after the answer, which may itself be late
			a.frame, a.after = frame, page
			return true, nil
		}
	}
	// Numbers spent on a passing state would differ from run to run.
	if t.refs.document != document {
		refs = 0
	}
	t.refs.keepFirst(refs)
	t.readAt = time.Time{}
	return false, nil
}

// quietFor returns how long the page and the browser have both been at rest; zero while either is busy.
func (a *act) quietFor(ctx context.Context, call string) (time.Duration, error) {
	page, err := a.feelPulse(ctx, call)
	if err != nil || page == 0 {
		return 0, err
	}
	return min(page, a.browserQuietFor(ctx)), nil
}

func (a *act) limit() time.Duration {
	a.world.mu.Lock()
	defer a.world.mu.Unlock()
	if slices.ContainsFunc(a.trace.arrivals, func(landed arrival) bool { return landed.main }) {
		return loadLimit
	}
	return settleLimit
}

// followNewTab moves on to a tab that the action opened, as a browser does,
// and back from one that has closed.
func (a *act) followNewTab(ctx context.Context) error {
	w := a.world
	modifiers, _ := keys.ParseModifiers(a.Modifiers, w.screen.mac)
	behind := a.Kind == session.MiddleClick || slices.ContainsFunc(modifiers, func(key keys.Key) bool { return key.Modifier&(keys.Control|keys.Meta) != 0 })
	w.mu.Lock()
	var newest *tab
	if n := len(a.trace.opened); n > 0 && !a.trace.opened[n-1].closed && w.active.dialog == nil {
		newest = a.trace.opened[n-1]
	}
	w.mu.Unlock()
	if newest != nil && newest != w.activeTab() && !behind && !w.screen.options.Pinned {
		if err := w.activate(ctx, newest); err != nil {
			return err
		}
	}
	front, err := w.front(ctx)
	if err == nil && front != a.tab {
		a.tab, a.watched = front, append(a.watched, front.root.asRealm())
	}
	return err
}

// feelPulse asks the watched documents how long they have been at rest.
func (a *act) feelPulse(parent context.Context, call string) (quiet time.Duration, err error) {
	ctx, done := a.world.responsive(parent, a.tab)
	defer done()
	calls := make([]*chrome.Pending, len(a.watched))
	for i, realm := range a.watched {
		if realm.Session = realm.WithTimeout(frameTimeout); realm.ID == a.tab.root.ID {
			realm.Session = realm.WithTimeout(forever)
		}
		calls[i] = realm.watch(ctx, call)
	}
	quiet, a.sensed.panes, a.sensed.restless = forever, nil, nil
	for i, call := range calls {
		if err := a.await(ctx, call.Done()); err != nil && ctx.Err() == nil {
			return 0, err
		}
		beat, err := valueOf[*pulse](call)
		if main := a.watched[i] == a.tab.root.asRealm(); err != nil && main && (isRefusal(err) || errors.Is(err, chrome.ErrDetached)) {
			quiet = 0 // the document is being replaced
		} else if beat != nil {
			quiet = min(quiet, time.Duration(beat.QuietFor*float64(time.Millisecond)))
			a.sense(a.watched[i], beat)
		}
	}
	if ctx.Err() != nil {
		quiet = 0
	}
	return quiet, a.world.lost(parent)
}

func (a *act) sense(source realm, beat *pulse) {
	a.sensed.mutated = a.sensed.mutated || beat.Mutated
	a.sensed.panes = append(a.sensed.panes, beat.Panes...)
	if a.page == nil {
		return
	}
	for _, document := range a.page.Documents {
		if realm, _ := a.world.realmOf(document); realm == source && len(beat.Restless) > 0 {
			for _, area := range beat.Restless {
				a.sensed.restless = append(a.sensed.restless, document.FromClient(area))
			}
			return
		}
	}
}

// expectsBrowser reports whether a navigation or a tab has been announced and has not come.
func (a *act) expectsBrowser() bool {
	a.world.mu.Lock()
	defer a.world.mu.Unlock()
	return a.trace.awaitsTab() || time.Now().Before(a.trace.navigationDue)
}

// browserQuietFor is zero until all that the action started outside the page's scripts has ended.
func (a *act) browserQuietFor(ctx context.Context) time.Duration {
	w, trace := a.world, a.trace
	w.screen.conn.Flush(ctx)
	if a.expectsBrowser() || !a.opening && w.holding(a.started) {
		return 0
	}
	ignoresWrites := a.opening && w.holding(a.started)
	w.mu.Lock()
	defer w.mu.Unlock()
	loading := func(t *tab) bool {
		due := t.unloaded && trace.tabURL != "" && trace.tabURL != blankURL
		return !t.closed && (due || t.loading)
	}
	navigated := slices.ContainsFunc(trace.arrivals, func(landed arrival) bool { return landed.main && landed.tab == a.tab })
	awaited := func(r *request) bool {
		return r.delays() && a.waited(r.started) < requestLimit && (!ignoresWrites || r.method == "GET")
	}
	saving := func(d *download) bool { return d.State == "started" }
	if time.Now().Before(trace.replyDue) || a.tab.awaited != "" || navigated && a.tab.loading ||
		slices.ContainsFunc(trace.opened, loading) || slices.ContainsFunc(trace.requests, awaited) || slices.ContainsFunc(trace.downloads, saving) {
		return 0
	}
	return time.Since(trace.stirred)
}
