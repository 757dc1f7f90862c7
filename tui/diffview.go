package tui

import (
	"context"
	"errors"

	"github.com/tabstep/tabstep/session"
)

// Side is one of the two lines of steps that [Diff] compares.
type Side struct {
	Controller session.Controller
	Branch     session.BranchID
}

// Diff shows two runs side by side.
func Diff(context.Context, Side, Side, Options) error { return errors.ErrUnsupported }
