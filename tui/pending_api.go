package tui

import (
	"context"
	"errors"

	"github.com/tabstep/tabstep/session"
)

// Entry is one line of the list of runs.
type Entry struct {
	Run   session.Run
	Steps int
}

// Catalog is what [Pick] chooses from.
type Catalog struct {
	Title    string
	List     func(ctx context.Context) ([]Entry, error)
	Open     func(ctx context.Context, id string) (session.Controller, error)
	Selected string
}

// Side is one of the two lines of steps that [Diff] compares.
type Side struct {
	Controller session.Controller
	Branch     session.BranchID
}

// Graphics says how a terminal shows pictures.
type Graphics struct {
	Protocol, Description, Advice string
	Pixels                        bool
}

// Run shows a run.
func Run(context.Context, session.Controller, Options) (Result, error) {
	return Result{}, errors.ErrUnsupported
}

// Pick lets the operator choose a run.
func Pick(context.Context, Catalog, Options) (string, error) { return "", errors.ErrUnsupported }

// Diff shows two runs side by side.
func Diff(context.Context, Side, Side, Options) error { return errors.ErrUnsupported }

// Probe asks the terminal what it can draw.
func Probe(Options) (Graphics, error) { return Graphics{}, errors.ErrUnsupported }

// DrawSample draws a test image.
func DrawSample(Options) error { return errors.ErrUnsupported }
