// Package tape records what a browser context receives from servers, the clock
// and the random number generator, and plays it back to a rebuilt page.
//
// A [Recorder] writes entries in the format of package tapeformat. [Load] turns
// those of one path through a run into a [Recording], which knows nothing of a
// browser and matches requests to their answers. A [Player] serves a Recording
// to a context, and moves the clocks of its pages.
package tape

import "github.com/tabstep/tabstep/internal/tapeformat"

// The format's basic types.
type (
	Time    = tapeformat.Time
	Entry   = tapeformat.Entry
	Request = tapeformat.Request
	Header  = tapeformat.Header
)
