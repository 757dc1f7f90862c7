// Package async keeps I/O out of Update: work runs as a command, and its outcome
// is applied to the model afterwards.
package async

import (
	"context"
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

// Result is the message of a command that has finished. The model calls it on
// its own goroutine, so it may change the model's state.
type Result func() tea.Cmd

// Value holds the thing that was last loaded in the background, and loads one at a time.
type Value[ID comparable, T any] struct {
	// Value and Err are the outcome of the last load; see [Value.Has].
	Value T
	Err   error

	id           ID
	version      int
	loaded, busy bool
}

// Has reports whether the last load was for id.
func (v *Value[ID, T]) Has(id ID) bool { return v.loaded && v.id == id }

// Load reads id, unless that version of it is here or a load is under way. Call
// it after every update. A thing that never changes is always version 0.
func (v *Value[ID, T]) Load(ctx context.Context, id ID, version int, read func(context.Context, ID) (T, error)) tea.Cmd {
	if v.busy || v.Has(id) && v.version == version {
		return nil
	}
	v.busy = true
	return func() tea.Msg {
		value, err := read(ctx, id)
		return Result(func() tea.Cmd {
			*v = Value[ID, T]{Value: value, Err: err, id: id, version: version, loaded: true}
			return nil
		})
	}
}

// After delivers a message after a delay.
func After(delay time.Duration, message tea.Msg) tea.Cmd {
	return tea.Tick(delay, func(time.Time) tea.Msg { return message })
}
