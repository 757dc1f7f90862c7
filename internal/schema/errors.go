package schema

import (
	"errors"
	"fmt"
)

// The ways in which a call can find nothing, to test for with [errors.Is].
var (
	ErrNoRun = errors.New("no such run")
	ErrNoRow = errors.New("no such frame or turn")
)

// Fault is a condition, in one sentence for the user that names the fix.
type Fault struct {
	condition error
	sentence  string
}

// Faultf returns a [Fault] that wraps condition, without its text.
func Faultf(condition error, format string, args ...any) error {
	return &Fault{condition, fmt.Sprintf(format, args...)}
}

func (f *Fault) Error() string { return f.sentence }
func (f *Fault) Unwrap() error { return f.condition }

// NoRun is the [ErrNoRun] for an id or a reference.
func NoRun(ref string) error {
	return Faultf(ErrNoRun, "there is no run %q: `tabstep ls` lists the runs", ref)
}
