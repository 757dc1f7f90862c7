package rodscreen

import (
	_ "embed"
	"encoding/json"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/tape"
)

const (
	// pageBinding is how the tape's script reports. The script hides it from the page.
	pageBinding = "__tabstepTape"
	// maxReport bounds one report of the script's.
	maxReport = 4 << 20
)

// tapeScript notes what a document reads from the clock and from chance.
//
//go:embed tape_page.js
var tapeScript string

// pageScript returns what a new document or worker runs first, if anything.
func (l *line) pageScript(worker bool) string {
	if player := l.player.Load(); player != nil {
		return player.pageScript(worker)
	}
	if l.taper.on {
		return tapeCall("null")
	}
	return ""
}

func tapeCall(rewind string) string {
	return "(" + tapeScript + `)("` + pageBinding + `", ` + rewind + ")"
}

// install gives a tab or frame its script, in place of any that it had. It needs mu.
func (l *line) install(target *lineTarget, script string) {
	patient := target.WithTimeout(patientWait)
	old := target.script
	target.script = patient.Start(l.life, proto.PageAddScriptToEvaluateOnNewDocument{Source: script})
	if old == nil {
		return
	}
	remove := func() {
		var added proto.PageAddScriptToEvaluateOnNewDocumentResult
		if old.Wait(&added) == nil {
			patient.Start(l.life, proto.PageRemoveScriptToEvaluateOnNewDocument(added))
		}
	}
	select {
	case <-old.Done():
		remove()
	default:
		go remove()
	}
}

// startWorker runs the tape's script in a worker that is paused at its first
// statement. Any sooner, the worker's globals are half built and crash its process.
func (l *line) startWorker(target *lineTarget) {
	_ = target.Start(l.life, proto.RuntimeEvaluate{Expression: l.pageScript(true)}).Wait(nil) // it may have been ended
	l.mu.Lock()
	defer l.mu.Unlock()
	if target.starting = false; !l.pausing {
		target.Start(l.life, proto.DebuggerResume{})
	}
}

// reinstall gives every tab and frame the present script, for its next documents.
func (l *line) reinstall() {
	script := l.pageScript(false)
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, target := range l.targets {
		if !target.worker && script != "" {
			l.install(target, script)
		}
	}
}

func (t *taper) tapeReadings(report string) {
	var batch struct {
		At tape.Time `json:"at"`
	}
	if len(report) <= maxReport && json.Unmarshal([]byte(report), &batch) == nil && batch.At > 0 {
		t.write(tape.Entry{Kind: tape.KindReadings, At: min(batch.At, tape.Now()), Body: []byte(report)})
	}
}
