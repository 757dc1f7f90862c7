package page

import (
	"slices"
	"time"
)

// Arrival is a document that replaced another.
type Arrival struct {
	Tab          *Tab
	URL          string
	Status       int
	Main, Failed bool
}

// Trace collects what the browser reports during one action. Its exported
// methods take the context's lock. The others need it, and do nothing on nil,
// which stands for the time between actions.
type Trace struct {
	context        *Context
	lastEvent      time.Time // when something last happened
	arrivals       []Arrival
	opened, closed []*Tab
	requests       []*Request
	downloads      []*Download
	errors, notes  []string

	// A page announces a navigation or a tab a little before the browser does.
	navigationDue, tabDue time.Time
	tabURL                string
	// replyDue is set when a WebSocket message has had no answer yet.
	replyDue    time.Time
	sentMessage bool
}

// NewTrace returns an empty trace, which collects nothing until Start.
func (c *Context) NewTrace() *Trace { return &Trace{context: c} }

// Start counts what happens from now on as the action's doing.
func (t *Trace) Start() { t.locked(func() { t.context.trace = t }) }

// Stop ends the collecting.
func (t *Trace) Stop() { t.locked(func() { t.context.trace = nil }) }

// Note adds a sentence to the action's effects.
func (t *Trace) Note(sentence string) { t.locked(func() { t.note(sentence) }) }

// ExpectNavigation says that the action is about to start a navigation.
func (t *Trace) ExpectNavigation() { t.locked(t.expectNavigation) }

func (t *Trace) locked(change func()) {
	t.context.mu.Lock()
	defer t.context.mu.Unlock()
	change()
}

// Activity is a copy of a trace at one moment.
type Activity struct {
	// Tab is the tab that was asked about, and Active the one that actions go to.
	Tab, Active    TabState
	Opened, Closed []TabState
	Arrivals       []Arrival
	Requests       []*Request
	Downloads      []Download
	Errors, Notes  []string
	// LastEvent is when something last happened.
	LastEvent time.Time
	// ExpectsBrowser is set while a navigation or a tab has been announced and has not come.
	ExpectsBrowser bool
	// ExpectsReply is set for a moment after a WebSocket message that has had no answer.
	ExpectsReply bool
	// SentMessage is set once the page has sent a WebSocket message.
	SentMessage bool
	// PopupURL is the address that the page last asked a new tab for.
	PopupURL string
}

// TabState is a tab with its status at one moment.
type TabState struct {
	Tab *Tab
	tabStatus
}

// Activity returns what has been collected so far, with the state of one tab.
func (t *Trace) Activity(of *Tab) Activity {
	t.context.mu.Lock()
	defer t.context.mu.Unlock()
	state := func(one *Tab) TabState { return TabState{one, one.tabStatus} }
	now := time.Now()
	activity := Activity{
		Tab: state(of), Active: state(t.context.Tabs.active), LastEvent: t.lastEvent, PopupURL: t.tabURL,
		Arrivals: slices.Clone(t.arrivals), Errors: slices.Clone(t.errors), Notes: slices.Clone(t.notes),
		ExpectsBrowser: t.awaitsTab() || now.Before(t.navigationDue), ExpectsReply: now.Before(t.replyDue), SentMessage: t.sentMessage,
	}
	for _, opened := range t.opened {
		activity.Opened = append(activity.Opened, state(opened))
	}
	for _, closed := range t.closed {
		activity.Closed = append(activity.Closed, state(closed))
	}
	for _, r := range t.requests {
		activity.Requests = append(activity.Requests, new(*r))
	}
	for _, d := range t.downloads {
		activity.Downloads = append(activity.Downloads, *d)
	}
	return activity
}

func (t *Trace) touch() {
	if t != nil {
		t.lastEvent = time.Now()
	}
}

func (t *Trace) note(sentence string) {
	if t != nil {
		t.notes = append(t.notes, sentence)
	}
}

func (t *Trace) expectNavigation() {
	if t != nil {
		t.navigationDue = time.Now().Add(500 * time.Millisecond)
	}
}

func (t *Trace) navigationBegan() {
	if t != nil {
		t.navigationDue, t.lastEvent = time.Time{}, time.Now()
	}
}

func (t *Trace) expectTab(url string) {
	if t != nil {
		t.tabDue, t.tabURL = time.Now().Add(2*time.Second), url
	}
}

func (t *Trace) awaitsTab() bool { return len(t.opened) == 0 && time.Now().Before(t.tabDue) }
