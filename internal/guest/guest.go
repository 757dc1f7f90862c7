// Package guest is the contract between rodscreen and a program that drives the
// same pages over a DevTools connection of its own, as under tabstep exec.
package guest

import (
	"context"

	"github.com/tabstep/tabstep/session"
)

// Host is a screen, or a page that a rewind is building, that can be shared.
type Host interface {
	Guest() Pages
}

// Pages is one browser context. Locate and Delegate are called as a
// [session.Screen]'s methods are, and the others from any goroutine.
type Pages interface {
	// IDs returns the ids of the browser context and of its first tab's target.
	IDs() (context, firstPage string)
	// Connect opens a DevTools connection to the whole browser. It refuses input while the run is stopped.
	Connect(ctx context.Context) (Wire, error)
	// AwaitTarget returns once a new page or frame is behind the gate and on the tape.
	AwaitTarget(ctx context.Context, target string)
	// Tab returns the id of a page's tab, and whether that is in front.
	Tab(page string) (id string, front bool)
	// Locate brings the place's page to the front, and finds what the action
	// reaches there. It returns nil if that has no name.
	Locate(ctx context.Context, place Place, action session.Action) (*session.Target, error)
	// Delegate makes the guest give the input of each Do and Redo, until it is called with nil.
	Delegate(next Next)
}

// Wire carries DevTools messages to the browser and back, in order.
type Wire interface {
	Send(message []byte) error
	Receive() ([]byte, error)
	Close() error
}

// Place says where a guest's action goes. Without a Node, the action's own point or the focus does.
type Place struct {
	// Page is the target of the tab, and Target that of the tab or the cross-site frame with the node.
	Page, Target string
	// Node is a backend node id.
	Node int
}

// Next waits until the guest is ready to give an order's input. It returns the
// order as it applies to the live page, and a nil Send if there is no input to give.
type Next func(ctx context.Context, order session.Order) (session.Order, Send, error)

// Send gives the input, and returns the action as it turned out.
type Send func(ctx context.Context, await Await) (session.Action, error)

// Await waits for the browser's answer to a call. It gives up on a page that
// hangs, but not while the operator decides on a request.
type Await func(answered <-chan struct{}) error
