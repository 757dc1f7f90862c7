package page

import (
	"slices"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/session"
)

// BlankURL is the address of an empty tab.
const BlankURL = "about:blank"

// Tab is one page with its frames.
type Tab struct {
	ID     string
	Root   *Target
	opener *Tab
	tabStatus

	// The rest belongs to the goroutine that drives the screen.
	Refs refTable
	// Snapshot is the latest reading, taken at readAt; frame is the latest observation.
	Snapshot *dom.Page
	readAt   time.Time
	frame    *session.Frame
}

// tabStatus is what events say of a tab. It is under Context.mu.
type tabStatus struct {
	URL string
	// driven is unset for a user's own tab that the run has not touched.
	driven          bool
	Closed, Crashed bool
	Dialog          *session.PageDialog
	Chooser         *FileChooser
	// Unloaded is set until the first navigation ends, and loading during any.
	Unloaded, Loading bool
	// PendingURL is the URL of a navigation that has no answer yet. Until it has,
	// Chromium holds back every call to the page.
	PendingURL   string
	PendingSince time.Time
}

// FileChooser is a file input that has asked for files.
type FileChooser struct {
	Source *Target
	Input  proto.DOMBackendNodeID
}

// Status returns what events have said of the tab so far.
func (t *Tab) Status() tabStatus {
	t.Root.Context.mu.Lock()
	defer t.Root.Context.mu.Unlock()
	return t.tabStatus
}

// Obstacle says why the page cannot answer, if it cannot.
func (s tabStatus) Obstacle() error {
	switch {
	case s.Closed:
		return ErrTabGone
	case s.Crashed:
		return ErrCrashed
	case s.Dialog != nil:
		return ErrDialog
	}
	return nil
}

// MainFrame returns the id of the tab's outermost frame.
func (t *Tab) MainFrame() proto.PageFrameID { return proto.PageFrameID(t.Root.TargetID) }

// ForgetChooser notes that the tab's file chooser is no longer open.
func (t *Tab) ForgetChooser() {
	c := t.Root.Context
	c.mu.Lock()
	defer c.mu.Unlock()
	t.Chooser = nil
	if c.trace != nil {
		c.trace.notes = slices.DeleteFunc(c.trace.notes, func(note string) bool { return note == chooserOpened })
	}
}

// renderers returns the sessions of the tab and of its cross-site frames.
func (t *Tab) renderers() []*Target {
	return slices.DeleteFunc(t.Root.Context.allTargets(), func(target *Target) bool { return target.tab != t || !target.rendersPage() })
}

func isBrowsersOwn(url string) bool {
	return strings.HasPrefix(url, "devtools:") || strings.HasPrefix(url, "chrome-extension:") || strings.Contains(url, ".top-chrome/")
}
