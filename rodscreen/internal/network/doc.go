// Package network stands between a browser and everything outside it. A [Browser]
// intercepts every request and gives it to the [Context] that owns its frame,
// which puts it to the session's gate, or to a tape player during a rewind. A
// frozen Context lets no request, byte or input event out.
package network
