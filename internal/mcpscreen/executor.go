package mcpscreen

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tabstep/tabstep/rodscreen"
)

// executor implements rodscreen.Executor.
type executor struct {
	endpoint  *endpoint
	scratch   string
	installed atomic.Pointer[installed]

	mu    sync.Mutex
	child *child
}

// installed is a backend and the folder that holds it.
type installed struct {
	*backend
	folder string
}

const startTimeout = time.Minute

// Attach starts a new server each time, since both backends keep state of the
// page that they had.
func (e *executor) Attach(ctx context.Context, wire rodscreen.Wire) (err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.stopChild()
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	e.child, err = startChild(ctx, e.installed.Load(), e.scratch, e.endpoint.issueURL(wire))
	return err
}

func (e *executor) Perform(ctx context.Context, gesture rodscreen.Gesture) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.installed.Load().perform(ctx, e.child, gesture)
}

func (e *executor) close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.stopChild()
	return e.endpoint.close()
}

func (e *executor) stopChild() {
	if e.child != nil {
		e.child.stop()
		e.child = nil
	}
}
