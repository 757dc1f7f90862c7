package tape

import (
	_ "embed"
	"encoding/json"
	"time"

	"github.com/tabstep/tabstep/internal/tapeformat"
)

const (
	// Binding is how the tape's script reports. The script hides it from the page.
	Binding = "__tabstepTape"
	// PatientWait bounds a call that may be queued behind a dialog or a stop.
	PatientWait = 24 * time.Hour
	// maxReport bounds one report of the script's.
	maxReport = 4 << 20
)

// tapeScript notes what a document reads from the clock, and its random numbers.
//
//go:embed js/record.js
var tapeScript string

// PageScript returns the script that records a document's readings, or "" without a tape.
func (r *Recorder) PageScript() string {
	if !r.Enabled {
		return ""
	}
	return tapeCall("null")
}

func tapeCall(rewind string) string {
	return "(" + tapeScript + `)("` + Binding + `", ` + rewind + ")"
}

func (r *Recorder) recordReadings(report string) {
	var batch struct {
		At Time `json:"at"`
	}
	if len(report) <= maxReport && json.Unmarshal([]byte(report), &batch) == nil && batch.At > 0 {
		r.Write(Entry{Kind: tapeformat.KindReadings, At: min(batch.At, tapeformat.Now()), Body: []byte(report)})
	}
}
