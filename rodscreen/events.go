package rodscreen

import (
	"cmp"
	"maps"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/session"
)

// hear takes note of one of the peer's events, and logs it if the run's record wants it.
func (p *peer) hear(event chrome.Event) {
	w := p.world
	var entry *session.Event
	w.mu.Lock()
	ours := w.id != "" || p.tab != nil && p.tab.driven
	switch domain, _, _ := strings.Cut(event.Method, "."); {
	case domain == "Network" && ours:
		entry = p.hearNetwork(event)
	case domain == "Runtime":
		if p.hearContexts(event); ours {
			entry = p.hearConsole(event)
		}
	case p.rendersPage():
		p.hearNavigation(event)
		p.hearInterruption(event)
	}
	w.mu.Unlock()
	if entry != nil {
		w.log(*entry)
	}
}

func (p *peer) hearContexts(event chrome.Event) {
	var (
		created   proto.RuntimeExecutionContextCreated
		destroyed proto.RuntimeExecutionContextDestroyed
	)
	switch {
	case event.As(&created):
		if about := created.Context.AuxData; about["isDefault"].Bool() {
			p.contexts[proto.PageFrameID(about["frameId"].Str())] = created.Context.ID
		}
	case event.As(&destroyed):
		maps.DeleteFunc(p.contexts, func(_ proto.PageFrameID, id proto.RuntimeExecutionContextID) bool {
			return id == destroyed.ExecutionContextID
		})
	case event.Method == "Runtime.executionContextsCleared":
		clear(p.contexts)
	}
}

func (p *peer) hearNavigation(event chrome.Event) {
	w, t := p.world, p.tab
	var (
		attached  proto.PageFrameAttached
		detached  proto.PageFrameDetached
		requested proto.PageFrameRequestedNavigation
		popup     proto.PageWindowOpen
		started   proto.PageFrameStartedLoading
		arrived   proto.PageFrameNavigated
		moved     proto.PageNavigatedWithinDocument
		stopped   proto.PageFrameStoppedLoading
	)
	switch {
	case event.As(&attached):
		w.frames[attached.FrameID] = t
	case event.As(&detached) && detached.Reason == proto.PageFrameDetachedReasonRemove:
		delete(w.frames, detached.FrameID)
		w.traffic.abandon(func(r *request) bool { return r.frame == detached.FrameID })
	case event.As(&requested) && requested.Disposition == proto.PageClientNavigationDispositionCurrentTab:
		w.trace.expectNavigation()
	case requested.URL != "" && requested.Disposition != proto.PageClientNavigationDispositionDownload:
		w.trace.expectTab(requested.URL)
	case event.As(&popup):
		w.trace.expectTab(popup.URL)
	case event.As(&started):
		t.loading = t.loading || started.FrameID == t.mainFrame()
		w.trace.navigationBegan()
	case event.As(&arrived):
		p.noteArrival(arrived.Frame)
	case event.As(&moved) && moved.FrameID == t.mainFrame():
		t.url = moved.URL
		w.trace.stir()
	case event.As(&stopped) && stopped.FrameID == t.mainFrame():
		t.unloaded, t.loading, t.awaited = false, false, ""
	}
}

func (p *peer) noteArrival(frame *proto.PageFrame) {
	w, t := p.world, p.tab
	landed := arrival{tab: t, url: cmp.Or(frame.UnreachableURL, frame.URL+frame.URLFragment), failed: frame.UnreachableURL != ""}
	if document := w.traffic.open[proto.NetworkRequestID(frame.LoaderID)]; document != nil {
		landed.status = document.status
	}
	// The old document's requests end without a word.
	w.traffic.abandon(func(r *request) bool {
		return r.loader != frame.LoaderID && (r.frame == frame.ID || frame.ID == t.mainFrame() && r.source.tab == t)
	})
	if landed.main = frame.ID == t.mainFrame(); landed.main {
		t.url, t.unloaded, t.awaited, t.chooser, t.crashed = landed.url, false, "", nil, false
	}
	if w.trace != nil && t.driven {
		w.trace.arrivals = append(w.trace.arrivals, landed)
		w.trace.stir()
	}
}

func (p *peer) hearInterruption(event chrome.Event) {
	w, t := p.world, p.tab
	var (
		dialog  proto.PageJavascriptDialogOpening
		chooser proto.PageFileChooserOpened
	)
	switch {
	case event.As(&dialog):
		t.dialog = &session.PageDialog{Type: string(dialog.Type), Message: dialog.Message, Default: dialog.DefaultPrompt}
		if t.driven {
			w.interrupted(errDialog)
		}
	case event.Method == "Page.javascriptDialogClosed":
		t.dialog = nil
	case event.As(&chooser):
		t.chooser = &fileChooser{p, chooser.BackendNodeID}
		w.trace.note(chooserOpened)
	case event.Method == "Inspector.targetCrashed" && p == t.root:
		t.crashed, t.dialog, t.loading = true, nil, false
		w.interrupted(errCrashed)
	case event.Method == "Inspector.targetReloadedAfterCrash" && p == t.root:
		t.crashed = false
	}
}

// arrival is a document that replaced another.
type arrival struct {
	tab          *tab
	url          string
	status       int
	main, failed bool
}

// trace is what the browser reported during one action. It is under world.mu,
// and its methods do nothing on nil, which is the time between actions.
type trace struct {
	stirred        time.Time // the last sign of life
	arrivals       []arrival
	opened, closed []*tab
	requests       []*request
	downloads      []*download
	errors, notes  []string

	// A page announces a navigation or a tab a little before the browser does.
	navigationDue, tabDue time.Time
	tabURL                string
	// replyDue is set when a WebSocket message has had no answer yet.
	replyDue time.Time
}

func (t *trace) stir() {
	if t != nil {
		t.stirred = time.Now()
	}
}

func (t *trace) note(sentence string) {
	if t != nil {
		t.notes = append(t.notes, sentence)
	}
}

func (t *trace) expectNavigation() {
	if t != nil {
		t.navigationDue = time.Now().Add(500 * time.Millisecond)
	}
}

func (t *trace) navigationBegan() {
	if t != nil {
		t.navigationDue, t.stirred = time.Time{}, time.Now()
	}
}

func (t *trace) expectTab(url string) {
	if t != nil {
		t.tabDue, t.tabURL = time.Now().Add(2*time.Second), url
	}
}

func (t *trace) awaitsTab() bool { return len(t.opened) == 0 && time.Now().Before(t.tabDue) }
