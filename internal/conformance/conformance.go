// Package conformance is the suite that every browser backend must pass. Each
// case is a kind of fault that browser agents are known for, and runs through a
// real session, so it judges the statuses and results that an agent reads.
package conformance

import (
	"slices"
	"testing"
	"time"

	"github.com/tabstep/tabstep/session"
)

// Backend is a kind of screen under test.
type Backend struct {
	// New returns an unopened screen with a 1280x720 viewport.
	New func(t *testing.T, setup Setup) session.Screen
	// Refused names the cases that need something the backend lacks. Each must
	// come to a failed step whose result contains Refusal.
	Refused []string
	Refusal string
}

// Setup is how a screen is to be made; a zero field means the default.
type Setup struct {
	Browser     string
	DownloadDir string
	PageTimeout time.Duration
}

// check is one case. Most share a run, and start by opening a page in it.
type check struct {
	name string
	run  func(d *driver)
	// alone, if not nil, sets up a run that is the case's own.
	alone *conditions
}

// conditions are what a case needs of its own run.
type conditions struct {
	browserFlags string
	pageTimeout  time.Duration
	approval     session.Approval
}

func checks() []check {
	return slices.Concat(pointerChecks(), inputChecks(), windowChecks(), readingChecks(), settlingChecks(), failureChecks(), applicationChecks(),
		typingChecks(), treeChecks(), resultChecks())
}

// Names lists the cases.
func Names() []string {
	var names []string
	for _, c := range checks() {
		names = append(names, c.name)
	}
	return names
}

// Run runs every case as a subtest.
func Run(t *testing.T, backend Backend) {
	for _, name := range backend.Refused {
		if !slices.Contains(Names(), name) {
			t.Fatalf("there is no case %q", name)
		}
	}
	var shared *run
	defer func() { shared.stop() }()
	for _, c := range checks() {
		passed := t.Run(c.name, func(sub *testing.T) {
			if c.alone != nil {
				own := startRun(sub, backend, *c.alone)
				defer own.end()
				c.attempt(sub, backend, own)
				return
			}
			if shared == nil {
				shared = startRun(t, backend, conditions{})
			}
			c.attempt(sub, backend, shared)
		})
		// A case that ended early may have left a dialog or a tab behind.
		if c.alone == nil && (!passed || slices.Contains(backend.Refused, c.name)) {
			shared.stop()
			shared = nil
		}
	}
}

// refused unwinds a case that has met its expected refusal.
type refused struct{}

func (c check) attempt(t *testing.T, backend Backend, r *run) {
	d := &driver{T: t, run: r}
	if !slices.Contains(backend.Refused, c.name) {
		c.run(d)
		return
	}
	defer func() {
		if cause := recover(); cause != nil && cause != (refused{}) {
			panic(cause)
		}
	}()
	d.refusal = backend.Refusal
	c.run(d)
	t.Error("the case passed, but is listed as refused")
}
