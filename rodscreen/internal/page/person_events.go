package page

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/session"
)

func (w *personWatch) handle(event chrome.Event) {
	if event.Method == "Target.attachedToTarget" {
		w.install()
		return
	}
	source := w.browser.targetOf(event.Session)
	if source == nil || source.tab == nil {
		return
	}
	status := source.tab.Status()
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, followed := w.worlds[source]; followed {
		w.noteWorld(source, event)
		w.noteInput(source, status, event)
	}
}

func (w *personWatch) noteWorld(source *Target, event chrome.Event) {
	var (
		created   proto.RuntimeExecutionContextCreated
		destroyed proto.RuntimeExecutionContextDestroyed
	)
	switch {
	case event.As(&created) && created.Context.Name == personWorld:
		w.worlds[source] = append(w.worlds[source], created.Context.ID)
	case event.As(&destroyed):
		w.worlds[source] = slices.DeleteFunc(w.worlds[source], func(id proto.RuntimeExecutionContextID) bool { return id == destroyed.ExecutionContextID })
	case event.Method == "Runtime.executionContextsCleared":
		w.worlds[source] = nil
	}
}

func (w *personWatch) noteInput(source *Target, status tabStatus, event chrome.Event) {
	var (
		t         = source.tab
		called    proto.RuntimeBindingCalled
		requested proto.PageFrameRequestedNavigation
		closed    proto.PageJavascriptDialogClosed
		started   struct{ FrameID, URL, NavigationType string }
	)
	switch {
	case event.As(&called) && called.Name == personBinding:
		w.noteReport(source, called)
	case event.As(&requested) && requested.FrameID == t.MainFrame():
		w.requested[t] = requested.URL
	case event.Method == "Page.frameStartedNavigating" && json.Unmarshal(event.Params, &started) == nil && started.FrameID == string(t.MainFrame()):
		withinPage := strings.HasSuffix(strings.ToLower(started.NavigationType), "samedocument")
		if isPopup := status.Unloaded && t.opener != nil; !isPopup && !withinPage && !w.acting && originOf(started.URL) != "" {
			w.noteNavigation(t, started.URL)
		}
	case event.As(&closed) && !w.acting && source == t.Root:
		input := PersonInput{Tab: t, Happened: time.Now(), Kind: session.Dialog, Value: "dismiss"}
		if closed.Result {
			input.Value, input.Answer = "accept", closed.UserInput
		}
		w.add(input, nil)
	}
}

// noteNavigation reports one that the page did not ask for, and so came from the address bar or the browser's buttons.
func (w *personWatch) noteNavigation(t *Tab, url string) {
	// The page's request and the browser's start of a navigation may be told in either order.
	const eitherOrder = 200 * time.Millisecond
	began, byPage := time.Now(), w.requested[t] == url
	w.add(PersonInput{Tab: t, Happened: began, Kind: session.Navigate, Value: url}, func(input *PersonInput) {
		if !byPage {
			time.Sleep(time.Until(began.Add(eitherOrder)))
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		if byPage || w.requested[t] == url {
			input.Kind = ""
		}
		if w.requested[t] == url {
			delete(w.requested, t)
		}
	})
}

func (w *personWatch) noteReport(source *Target, called proto.RuntimeBindingCalled) {
	var report struct {
		PersonInput
		// Element numbers the element for person.take, and Ago is how many milliseconds ago the input began, if it reached the page.
		Element int
		Ago     *float64
	}
	if json.Unmarshal([]byte(called.Payload), &report) != nil {
		return
	}
	input := report.PersonInput
	if input.Tab, input.Source = source.tab, source.TargetID; report.Ago != nil {
		input.Happened = time.Now().Add(-time.Duration(*report.Ago * float64(time.Millisecond)))
	}
	if !input.HasElement {
		w.add(input, nil)
		return
	}
	link := source.WithTimeout(2 * time.Second)
	taken := link.Start(w.life, proto.RuntimeEvaluate{Expression: fmt.Sprintf("person.take(%d)", report.Element), ContextID: called.ExecutionContextID, Silent: true})
	w.add(input, func(input *PersonInput) {
		object, err := objectOf(taken)
		if err != nil || object == "" {
			return
		}
		defer link.Start(w.life, proto.RuntimeReleaseObject{ObjectID: object})
		if described, err := (proto.DOMDescribeNode{ObjectID: object}).Call(link.In(w.life)); err == nil {
			input.Node = int(described.Node.BackendNodeID)
		}
	})
}

// add queues an input, which complete, if not nil, finishes when its turn comes.
// It must not block, so beyond the backlog it can only say that one was lost.
func (w *personWatch) add(input PersonInput, complete func(*PersonInput)) {
	select {
	case w.inputs <- func() PersonInput {
		if complete != nil {
			complete(&input)
		}
		return input
	}:
	default:
		go w.browser.log(session.Event{Kind: session.EventNotice, Text: "input in the window came faster than it could be recorded, and some was dropped"})
	}
}
