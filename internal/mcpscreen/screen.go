// Package mcpscreen makes Playwright MCP or Chrome DevTools MCP the input
// backend of a rodscreen.Screen. The screen still finds the target, gates the
// network and judges the outcome; the backend, a child process, only sends the input.
package mcpscreen

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

// The backends' names.
const (
	CDP        = "cdp"
	Playwright = "playwright-mcp"
	DevTools   = "devtools-mcp"
)

// backend is how one MCP server is started and spoken to.
type backend struct {
	name    string
	program string // within node_modules
	flags   []string
	env     []string
	config  func(endpoint string) string
	// connect makes a new child attach to the page.
	connect func(ctx context.Context, c *child) error
	// lacks says what of an action the backend has no tool for, and what to do
	// instead. Both are empty if it can do the action.
	lacks   func(action session.Action) (what, instead string)
	perform func(ctx context.Context, c *child, gesture rodscreen.Gesture) error
}

const useCDP = "only the cdp backend can"

// Options configure a [Screen].
type Options struct {
	// Backend is used from Open on. With CDP, Use can still choose another.
	Backend string
	// Cache is where packages are installed; by default tabstep/backends in the
	// user's cache folder.
	Cache string
	// Scratch holds the backend's working folder, which a kill -9 leaves behind;
	// by default the system's temporary folder.
	Scratch string
}

// Screen is a browser whose input may come from a backend.
type Screen struct {
	*rodscreen.Screen
	options  Options
	executor *executor
}

// New starts nothing, but opens the port that a backend will connect to, so
// that it can be in the run's policy before the backend is chosen.
func New(browser *rodscreen.Screen, options Options) (*Screen, error) {
	endpoint, err := openEndpoint()
	if err != nil {
		return nil, err
	}
	return &Screen{Screen: browser, options: options, executor: &executor{endpoint: endpoint, scratch: options.Scratch}}, nil
}

// Port is the loopback port that no page may reach.
func (s *Screen) Port() int { return s.executor.endpoint.port }

// Open implements session.Screen.
func (s *Screen) Open(ctx context.Context, url string, gate session.Gate) error {
	if err := s.Use(ctx, s.options.Backend); err != nil {
		return err
	}
	return s.Screen.Open(ctx, url, gate)
}

// Use chooses the backend, and installs it if this is its first use. It is safe
// for concurrent use.
func (s *Screen) Use(ctx context.Context, name string) error {
	if name == CDP {
		return nil
	}
	chosen, known := map[string]*backend{Playwright: playwright(), DevTools: devTools()}[name]
	if !known {
		return fmt.Errorf("unknown backend %q; use %s, %s or %s", name, CDP, Playwright, DevTools)
	}
	if _, err := Diagnose(ctx); err != nil {
		return fmt.Errorf("%s needs Node.js: %w", name, err)
	}
	cache := s.options.Cache
	if cache == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return fmt.Errorf("find a folder to install %s in: %w", name, err)
		}
		cache = filepath.Join(user, "tabstep", "backends")
	}
	folder, err := install(ctx, cache, name)
	if err != nil {
		return fmt.Errorf("install %s: %w", name, err)
	}
	s.executor.installed.Store(&installed{chosen, folder})
	s.Delegate(s.executor)
	return nil
}

// Locate refuses an action that the backend lacks, before anyone is asked to approve it.
func (s *Screen) Locate(ctx context.Context, action session.Action) (*session.Target, error) {
	if chosen := s.executor.installed.Load(); chosen != nil {
		if what, instead := chosen.lacks(action); what != "" {
			return nil, session.Miss(fmt.Sprintf("the %s backend cannot %s; %s", chosen.name, what, instead))
		}
	}
	return s.Screen.Locate(ctx, action)
}

// Close implements session.Screen.
func (s *Screen) Close() error { return errors.Join(s.Screen.Close(), s.executor.close()) }
