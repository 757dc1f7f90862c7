package page

import (
	"cmp"
	"maps"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/session"
)

// handleEvent takes note of one of the target's events, and logs it if the run's record wants it.
func (target *Target) handleEvent(event chrome.Event) {
	c := target.Context
	var entry *session.Event
	c.mu.Lock()
	ours := c.ID != "" || target.tab != nil && target.tab.driven
	switch domain, _, _ := strings.Cut(event.Method, "."); {
	case domain == "Network" && ours:
		entry = target.handleNetwork(event)
	case domain == "Runtime":
		if target.handleRealms(event); ours {
			entry = target.handleConsole(event)
		}
	case target.rendersPage():
		target.handleNavigation(event)
		target.handleInterruption(event)
	}
	c.mu.Unlock()
	if entry != nil {
		c.log(*entry)
	}
	if event.Method == "Inspector.targetCrashed" && target.rendersPage() {
		c.Health.noteCrash()
	}
	c.Checkpoints.handleEvent(target, event)
}

func (target *Target) handleRealms(event chrome.Event) {
	var (
		created   proto.RuntimeExecutionContextCreated
		destroyed proto.RuntimeExecutionContextDestroyed
	)
	switch {
	case event.As(&created):
		if about := created.Context.AuxData; about["isDefault"].Bool() {
			target.realms[proto.PageFrameID(about["frameId"].Str())] = created.Context.ID
		}
	case event.As(&destroyed):
		maps.DeleteFunc(target.realms, func(_ proto.PageFrameID, id proto.RuntimeExecutionContextID) bool {
			return id == destroyed.ExecutionContextID
		})
	case event.Method == "Runtime.executionContextsCleared":
		clear(target.realms)
	}
}

func (target *Target) handleNavigation(event chrome.Event) {
	c, t := target.Context, target.tab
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
		c.frames[attached.FrameID] = t
	case event.As(&detached) && detached.Reason == proto.PageFrameDetachedReasonRemove:
		delete(c.frames, detached.FrameID)
		c.Traffic.abandon(func(r *Request) bool { return r.frame == detached.FrameID })
	case event.As(&requested) && requested.Disposition == proto.PageClientNavigationDispositionCurrentTab:
		c.trace.expectNavigation()
	case requested.URL != "" && requested.Disposition != proto.PageClientNavigationDispositionDownload:
		c.trace.expectTab(requested.URL)
	case event.As(&popup):
		c.trace.expectTab(popup.URL)
	case event.As(&started):
		t.Loading = t.Loading || started.FrameID == t.MainFrame()
		c.trace.navigationBegan()
	case event.As(&arrived):
		target.noteArrival(arrived.Frame)
	case event.As(&moved) && moved.FrameID == t.MainFrame():
		t.URL = moved.URL
		c.trace.touch()
	case event.As(&stopped) && stopped.FrameID == t.MainFrame():
		t.Unloaded, t.Loading, t.PendingURL = false, false, ""
	}
}

func (target *Target) noteArrival(frame *proto.PageFrame) {
	c, t := target.Context, target.tab
	landed := Arrival{Tab: t, URL: cmp.Or(frame.UnreachableURL, frame.URL+frame.URLFragment), Failed: frame.UnreachableURL != ""}
	if document := c.Traffic.open[proto.NetworkRequestID(frame.LoaderID)]; document != nil {
		landed.Status = document.Status
	}
	// The old document's requests end without a word.
	c.Traffic.abandon(func(r *Request) bool {
		return r.loader != frame.LoaderID && (r.frame == frame.ID || frame.ID == t.MainFrame() && r.source.tab == t)
	})
	if !landed.Failed {
		c.Storage.noteOrigin(landed.URL)
	}
	if landed.Main = frame.ID == t.MainFrame(); landed.Main {
		t.URL, t.Unloaded, t.PendingURL, t.Chooser, t.Crashed = landed.URL, false, "", nil, false
	}
	if c.trace != nil && t.driven {
		c.trace.arrivals = append(c.trace.arrivals, landed)
		c.trace.touch()
	}
}

func (target *Target) handleInterruption(event chrome.Event) {
	c, t := target.Context, target.tab
	var (
		dialog  proto.PageJavascriptDialogOpening
		chooser proto.PageFileChooserOpened
	)
	switch {
	case event.As(&dialog):
		t.Dialog = &session.PageDialog{Type: string(dialog.Type), Message: dialog.Message, Default: dialog.DefaultPrompt}
		if t.driven {
			c.Health.interrupted(ErrDialog)
		}
	case event.Method == "Page.javascriptDialogClosed":
		t.Dialog = nil
	case event.As(&chooser):
		t.Chooser = &FileChooser{target, chooser.BackendNodeID}
		c.trace.note(chooserOpened)
	case event.Method == "Inspector.targetCrashed" && target == t.Root:
		t.Crashed, t.Dialog, t.Loading = true, nil, false
		c.Health.interrupted(ErrCrashed)
	case event.Method == "Inspector.targetReloadedAfterCrash" && target == t.Root:
		t.Crashed = false
	}
}

const chooserOpened = "A file chooser opened; give it files with file_upload."
