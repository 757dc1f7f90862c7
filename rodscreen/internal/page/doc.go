// Package page keeps track of a browser's contexts with their tabs, frames and
// workers, and observes them. A [Context] follows the browser's events, a [Tab]
// takes snapshots and pictures, and a [Trace] collects what happens during one action.
package page
