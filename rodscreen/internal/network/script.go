package network

import (
	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/consolelimit"
	"github.com/tabstep/tabstep/rodscreen/internal/tape"
)

// PageScript returns what a new document or worker runs first, if anything.
func (c *Context) pageScript(worker bool) string {
	if player := c.player.Load(); player != nil {
		return c.messages.script() + player.PageScript(worker)
	}
	return c.messages.script() + c.recorder.PageScript()
}

// install gives a tab or frame its script, in place of any that it had. It needs mu.
func (c *Context) install(target *attachedTarget, script string) {
	patient := target.WithTimeout(tape.PatientWait)
	old := target.script
	target.script = patient.Start(c.life, proto.PageAddScriptToEvaluateOnNewDocument{Source: script})
	if old == nil {
		return
	}
	remove := func() {
		var added proto.PageAddScriptToEvaluateOnNewDocumentResult
		if old.Wait(&added) == nil {
			patient.Start(c.life, proto.PageRemoveScriptToEvaluateOnNewDocument(added))
		}
	}
	select {
	case <-old.Done():
		remove()
	default:
		go remove()
	}
}

// startWorker runs the tape's script, and the console's limit, in a worker that is paused at its first
// statement. Any sooner, the worker's globals are half built and crash its process.
func (c *Context) startWorker(target *attachedTarget) {
	_ = target.Start(c.life, proto.RuntimeEvaluate{Expression: consolelimit.Script() + c.pageScript(true)}).Wait(nil) // it may have been ended
	c.mu.Lock()
	defer c.mu.Unlock()
	if target.starting = false; !c.pausing {
		target.Start(c.life, proto.DebuggerResume{})
	}
}

// reinstallScripts gives every tab and frame the present script, for its next documents.
func (c *Context) reinstallScripts() {
	script := c.pageScript(false)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, target := range c.targets {
		if !target.Worker && script != "" {
			c.install(target, script)
		}
	}
}
