// Package dialog has the viewer's dialogs. A dialog reads a [Context] and returns
// a [Command]; it changes nothing but itself.
package dialog

import (
	"context"
	"image"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/picture"
	"github.com/tabstep/tabstep/tui/internal/runview"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// Dialog takes the card's place and the keys. It holds its own copy of what it
// is about, so that no change in the run alters that or what was typed.
type Dialog interface {
	Title() string
	// Lines fit in height rows; with a height of 0 they take what they need.
	Lines(c *Context, width, height int) []string
	Hints() []widget.Hint
	// Press takes a key, and returns what the viewer is to do, or nil.
	Press(c *Context, key tea.KeyMsg) Command
	// HasDraft reports whether closing the dialog would lose typed text.
	HasDraft() bool
}

// Refusable is a dialog that opens again, with its text, if the run refuses its command.
type Refusable interface {
	Dialog
	// SetProblem gives the reason to show, or "" for none.
	SetProblem(reason string)
}

// Illustrated is a dialog that chooses the picture.
type Illustrated interface {
	Picture(c *Context) (spec picture.Spec, caption string)
}

// Clickable is a dialog that takes clicks on the picture, as the pixels under the clicked cell.
type Clickable interface {
	Click(c *Context, pixels image.Rectangle) Command
}

// Loader is a dialog that needs more than the snapshot holds.
type Loader interface {
	// Load is called after every update while the dialog is open. See [async.Value].
	Load(c *Context) tea.Cmd
}

// Context is what a dialog may read.
type Context struct {
	*widget.Theme
	Run *runview.View
	// Ctx ends with the UI. It and Reader are for background work.
	Ctx    context.Context
	Reader session.Reader
	Frames *picture.Source
	// Preview is the live page if it has changed since its newest recorded frame, or nil.
	Preview *session.Frame
	// ForkBaseURL is the address of the server that the run's model was at, if one was given.
	ForkBaseURL string
	// Narrow is set if the dialog is under the picture, where rows are scarce.
	Narrow bool
}

// Command is what a dialog asks the viewer to do. All but [Say], [EditOutside]
// and [Start] close the dialog.
type Command interface{ isCommand() }

type (
	// Close does nothing more.
	Close struct{}
	// Send sends the run a command, and then shows Done.
	Send struct {
		Command session.Command
		Done    string
	}
	// Rewind sends the run a rewind, and follows it.
	Rewind struct{ Command session.Command }
	// Fork leaves a replay, for the caller to go on live from just before Step.
	Fork struct {
		Step                 session.StepID
		Hint, Model, BaseURL string
	}
	// Show goes to Branch if it is not zero, and then to Step if it is not nil.
	Show struct {
		Branch session.BranchID
		Step   *session.StepID
	}
	// Search goes to the next match of Query, or of the last query if that is empty.
	Search struct{ Query string }
	// EndRun ends a live run, and leaves the UI.
	EndRun struct{}
	// Detach leaves the UI, and the run live.
	Detach struct{}
	// Say shows a passing message.
	Say struct{ Text string }
	// EditOutside opens Text in the user's editor, and gives Edited what was saved.
	EditOutside struct {
		Text   string
		Edited func(string)
		// Suffix ends the file's name, for the editor's colours. It is .json by default.
		Suffix string
	}
	// Start runs background work, whose message should be an [async.Result].
	Start struct{ Work tea.Cmd }
)

func (Close) isCommand()       {}
func (Send) isCommand()        {}
func (Rewind) isCommand()      {}
func (Fork) isCommand()        {}
func (Show) isCommand()        {}
func (Search) isCommand()      {}
func (EndRun) isCommand()      {}
func (Detach) isCommand()      {}
func (Say) isCommand()         {}
func (EditOutside) isCommand() {}
func (Start) isCommand()       {}
