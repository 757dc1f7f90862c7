package session

import (
	"context"
	"net/netip"
)

// Screen is a page that can be looked at and acted on. The session calls its
// methods one at a time, except Freeze. Every method returns soon after its ctx
// ends, and by a deadline of its own otherwise. An error that is not a [Miss]
// means that the screen is lost, and ends the run.
//
// Screen will never gain a method. A further ability is an interface of its own
// that the session looks for, as [Restorer] is.
type Screen interface {
	// Open starts the screen and loads url, if it is not empty. From now on the
	// screen asks gate before anything leaves. ctx bounds this call only.
	Open(ctx context.Context, url string, gate Gate) error
	// Observe returns a new frame. It works while the screen is frozen, while a
	// dialog is open and on a hung page, if need be with Frame.Problem set.
	Observe(ctx context.Context) (*Frame, error)
	// Locate finds what the action would reach: the element that it points at,
	// or the focused one if it sends keys. It returns nil if there is no such
	// thing to name. It neither scrolls nor changes the page.
	Locate(ctx context.Context, action Action) (*Target, error)
	// Do carries out an order and waits for the page to settle. While the gate
	// holds a request that the action started, it waits with no deadline.
	Do(ctx context.Context, order Order) (Outcome, error)
	// Check tests the page and returns check with Passed and Detail set.
	Check(ctx context.Context, check Check) (Check, error)
	// Freeze returns once no input event and no byte can leave; it pauses the
	// page's scripts too. It may be called from any goroutine at any time, and
	// waits for no I/O.
	Freeze()
	// Thaw undoes Freeze, unless ctx has ended. The session ends ctx before it
	// calls Freeze, so checking ctx under Freeze's lock settles any race.
	Thaw(ctx context.Context) error
	// Close ends the screen. It releases no held request and no unload request.
	Close() error
}

// Miss is a Screen's error for an action that could not be done, such as a
// missing, disabled or covered target. Its text goes to the agent.
type Miss string

func (m Miss) Error() string { return string(m) }

// Order is an approved action, with secrets filled in, a navigate's URL
// absolute and an upload's paths resolved and checked.
type Order struct {
	Step   StepID
	Action Action
	// Target is what Locate returned. The screen acts on that very node or misses.
	Target *Target
}

// Outcome is what a screen saw when it carried out an order.
type Outcome struct {
	// Text says what was done to what, or holds what a looking action read.
	Text string
	// Effects are sentences on what followed: a navigation and its status, a new
	// tab, a dialog, a download, requests, a console error, a change of value,
	// focus, scroll position or content. The session adds refusals and pixels.
	Effects []string
	// Busy is set if the page had not settled when the wait for it ended.
	Busy bool
	// Restless are the regions that were moving before the action, such as a
	// spinner. Their pixels are no effect.
	Restless []Box
	// Action, if not nil, is recorded in place of the order's. It is for an action that
	// is known in full only once it is done, such as text that a program types key by key.
	Action *Action
}

// Gate is the session as a Screen sees it. Its methods are safe on any
// goroutine and do not depend on the loop, which may be inside Screen.Do.
//
// Gate is for screens to call, and may gain methods: a wrapper or a test's
// stand-in must embed it.
type Gate interface {
	// Admit returns nil if the request may leave now. It blocks while the
	// operator decides, until ctx ends. It records refusals and writes itself,
	// so call it only for requests that a page made.
	Admit(ctx context.Context, request Request) error
	// AdmitHost returns nil if a connection to host may be opened at address.
	// Before the name is resolved, and where an upstream proxy resolves it, pass
	// the zero netip.Addr with the port. It never blocks and records nothing.
	AdmitHost(host string, address netip.AddrPort) error
	// Log records an event of the page.
	Log(event Event)
	// Taping reports whether a tape is kept; if so, Tape adds an entry to it.
	Taping() bool
	Tape(entry TapeEntry)
}
