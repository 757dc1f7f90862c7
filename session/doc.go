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
//
// # Goroutines and locks
//
// This section is for those who change the package. A Session has two kinds of
// part. Those in the struct services may be used from any goroutine. Those in
// the struct loop belong to the goroutine inside [Session.Run], have no locks,
// and make every call of the Screen but Freeze. A command that needs them is
// sent to the loop as a job.
//
// Locks are taken in this order, and never the other way round:
//
//  1. journal.mu orders commits. It is the only lock that is held during I/O,
//     and a stop takes effect without it.
//  2. stopLatch.mu makes a change of state and Screen.Freeze one act.
//  3. sharedState.mu guards everything that a [Snapshot] shows.
//  4. inputWatch.mu, under which only vault.mu is taken.
//  5. eventLog.mu, vault.mu and sitePolicy.mu. Nothing is locked under these.
package session
