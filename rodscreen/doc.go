// Package rodscreen is Chromium as a [session.Screen]. It starts a browser of
// its own, or attaches to a running one, and drives it over DevTools.
//
// This package only wires its parts together. Each imports only those below it:
//
//	input      carries out an action: aim, dispatch, settle, report
//	page       browser contexts, their tabs and frames; observing
//	network    intercepts, holds and freezes each context's requests
//	tape       records what a context receives, and plays it back
//	intercept  a paused request and a network event, as DevTools gives them
//	relay      lets another DevTools client in, under a policy
//	netgate    the proxy behind each context
//	dom        reads a snapshot: roles, names, text and geometry
//	chrome     the browser process and the DevTools connection
//
// # Goroutines
//
// One goroutine at a time drives a screen. Freeze, Thaw, Layout and Close may be
// called from any. One more goroutine handles the browser's events in order, and
// never waits for an answer from the browser.
//
// # Lock order
//
// A goroutine that holds one of these locks takes only those further down:
//
//  1. Screen.mu, relay.OnePage.mu
//  2. tape.Player.mu, page.Checkpoints.mu
//  3. network.Context.mu, tape.Recorder.mu, page.Context.mu
//  4. page.HeldInput.mu, page.Browser.mu, network.Browser.mu, the locks of a
//     context's gates, of tape.Repeats and tape.Reconnection, and the locks inside chrome and netgate
//
// No lock is held while an answer from the browser is awaited.
package rodscreen
