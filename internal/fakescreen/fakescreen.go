// Package fakescreen is a synthetic session.Screen: a text box and a Submit
// button that turns green. It needs no browser, so a run on it takes milliseconds.
package fakescreen

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/tabstep/tabstep/internal/search"
	"github.com/tabstep/tabstep/session"
)

// The screen's size in pixels.
const (
	Width  = 320
	Height = 200
)

// URL is the address that the screen reports. Nothing is ever fetched from it.
const URL = "http://synthetic.invalid/"

var errFrozen = errors.New("the screen is frozen")

// Screen implements session.Screen and session.Restorer.
type Screen struct {
	mu     sync.Mutex
	form   form
	frozen bool
}

// New returns a screen with an empty text box.
func New() *Screen { return &Screen{} }

// Open has nothing to load; any URL is ignored.
func (s *Screen) Open(ctx context.Context, _ string, _ session.Gate) error { return ctx.Err() }

// Observe implements session.Screen.
func (s *Screen) Observe(ctx context.Context) (*session.Frame, error) {
	return s.current().frame(), ctx.Err()
}

// Locate implements session.Screen.
func (s *Screen) Locate(_ context.Context, action session.Action) (*session.Target, error) {
	form := s.current()
	part, err := form.locate(action)
	if part == nothing {
		return nil, err
	}
	return form.target(part, action), nil
}

// Do implements session.Screen.
func (s *Screen) Do(ctx context.Context, order session.Order) (session.Outcome, error) {
	if order.Action.Kind == session.Wait {
		return s.current().wait(ctx, order.Action)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.frozen {
		return session.Outcome{}, errFrozen
	}
	return s.form.do(order.Action)
}

// Check implements session.Screen.
func (s *Screen) Check(_ context.Context, check session.Check) (session.Check, error) {
	found := URL
	switch check.Kind {
	case session.CheckText:
		found = s.current().text()
	case session.CheckJS:
		return check, session.Miss("the synthetic screen runs no JavaScript")
	}
	if check.Passed = strings.Contains(found, check.Want); !check.Passed && check.Kind == session.CheckText {
		check.Detail = search.Nearest(found, check.Want)
	} else if !check.Passed {
		check.Detail = "the URL is " + found
	}
	return check, nil
}

// Freeze implements session.Screen.
func (s *Screen) Freeze() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.frozen = true
}

// Thaw implements session.Screen.
func (s *Screen) Thaw(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() == nil {
		s.frozen = false
	}
	return ctx.Err()
}

// Close implements session.Screen.
func (s *Screen) Close() error { return nil }

func (s *Screen) current() form {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.form
}

// Restore starts from an empty form; with no network there is no tape to play.
func (s *Screen) Restore(ctx context.Context, _ session.Opening) (session.Rebuild, error) {
	return &rebuild{screen: s}, ctx.Err()
}

type rebuild struct {
	screen *Screen
	form   form
}

func (r *rebuild) Redo(ctx context.Context, order session.Order, _ session.Span) error {
	if order.Action.Kind == session.Wait || ctx.Err() != nil {
		return ctx.Err()
	}
	_, err := r.form.do(order.Action)
	return err
}

func (r *rebuild) Observe(ctx context.Context) (*session.Frame, error) {
	return r.form.frame(), ctx.Err()
}

func (r *rebuild) Misses() []string { return nil }

func (r *rebuild) Adopt(context.Context) error {
	r.screen.mu.Lock()
	defer r.screen.mu.Unlock()
	r.screen.form = r.form
	return nil
}

func (r *rebuild) Discard() {}

// Watch implements [session.Watcher]. The synthetic page never changes by itself.
func (s *Screen) Watch(context.Context) (<-chan struct{}, func(context.Context) (*session.Frame, error)) {
	return nil, s.Observe
}
