// Package mcpscreen makes Playwright MCP or Chrome DevTools MCP the hands of a
// rodscreen.Screen. The screen still finds the target, gates the network and
// judges the outcome; the backend, a child process, only sends the input.
package mcpscreen

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

// The backends' names.
const (
	Playwright = "playwright-mcp"
	DevTools   = "devtools-mcp"
)

// backend is how one MCP server is started and spoken to.
type backend struct {
	program string // within node_modules
	flags   []string
	env     []string
	config  func(endpoint string) string
	// connect makes a new child attach to the page.
	connect func(ctx context.Context, c *child) error
	perform func(ctx context.Context, c *child, gesture rodscreen.Gesture) error
}

// lacks is the refusal of a gesture for which a backend has no tool.
func lacks(name, what, instead string) error {
	return session.Miss(fmt.Sprintf("The %s backend cannot %s; %s.", name, what, instead))
}

const useCDP = "the cdp backend can"

// Options configure an [Executor].
type Options struct {
	// Cache is where packages are installed; by default tabstep/backends in the
	// user's cache folder.
	Cache string
	// Announce, if not nil, is told when an installation starts.
	Announce func(message string)
}

// Executor implements rodscreen.Executor.
type Executor struct {
	options Options
	door    *door

	mu      sync.Mutex
	backend backend
	folder  string
	child   *child
}

// New opens the port that a backend will connect to. It starts nothing, so that
// the port can be in the run's policy before the backend is chosen.
func New(options Options) (*Executor, error) {
	door, err := openDoor()
	if err != nil {
		return nil, err
	}
	if options.Announce == nil {
		options.Announce = func(string) {}
	}
	return &Executor{options: options, door: door}, nil
}

// Port is the loopback port that no page may reach.
func (e *Executor) Port() int { return e.door.port }

// Use chooses the backend, and installs it if this is its first use.
func (e *Executor) Use(ctx context.Context, name string) error {
	chosen, known := map[string]backend{Playwright: playwright(), DevTools: devTools()}[name]
	if !known {
		return fmt.Errorf("unknown backend %q; use cdp, %s or %s", name, Playwright, DevTools)
	}
	if _, err := Diagnose(ctx); err != nil {
		return err
	}
	cache := e.options.Cache
	if cache == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return fmt.Errorf("find a folder to install %s in: %w", name, err)
		}
		cache = filepath.Join(user, "tabstep", "backends")
	}
	folder, err := install(ctx, cache, name, e.options.Announce)
	if err != nil {
		return fmt.Errorf("install %s: %w", name, err)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.backend, e.folder = chosen, folder
	return nil
}

const startTimeout = time.Minute

// Attach starts a new server each time: both backends pick another page, or
// keep state of the old one, when their connection is replaced.
func (e *Executor) Attach(ctx context.Context, wire rodscreen.Wire) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.folder == "" {
		return errors.New("no backend has been chosen")
	}
	e.stopChild()
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	var err error
	e.child, err = startChild(ctx, e.backend, e.folder, e.door.invite(wire))
	return err
}

// Perform implements rodscreen.Executor.
func (e *Executor) Perform(ctx context.Context, gesture rodscreen.Gesture) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.child == nil {
		return errors.New("the backend is not attached")
	}
	return e.backend.perform(ctx, e.child, gesture)
}

// Close stops the backend and closes the port.
func (e *Executor) Close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.stopChild()
	return e.door.close()
}

func (e *Executor) stopChild() {
	if e.child != nil {
		e.child.stop()
		e.child = nil
	}
}
