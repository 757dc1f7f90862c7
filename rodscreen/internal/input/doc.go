// Package input carries out actions in a browser context. A [Driver] takes each
// through four stages: aim (find the element, and a point that reaches it),
// dispatch (give the input, through the sender that a stop can refuse), settle
// (wait for the page) and report (say what changed).
package input
