// Package session is tabstep's domain and its supervised loop: observe the
// page, ask the agent, check the action, wait for the operator, act, record.
//
// A [Session] drives one live run through three interfaces: a [Screen], an
// [Agent] and a [Recorder]. Front ends see it as a [Controller]. URL policy,
// guards and secret masking live here, so that no front end or backend can
// leave them out.
//
// # Compatibility
//
// Later releases add to this package and take nothing away. Structs gain fields,
// so write their literals with field names. The sets of named strings, such as
// [Kind], [Status] and [EventKind], gain members: a Screen answers a Kind that it
// does not know with a [Miss]. The interfaces that callers implement stay as they are.
package session
