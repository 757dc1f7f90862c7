package program

import (
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"

	"github.com/tabstep/tabstep/internal/program/devtools"
)

//go:embed watch.js
var watchScript string

// scriptWatch follows one script of the program's own that runs unheld. Its
// fields are used only by the answers, which come one at a time.
type scriptWatch struct {
	script *call
	key    string

	watching bool
	requests int
	// reply is the browser's answer to the script, and read is set once the first reading is in.
	reply *devtools.Message
	read  bool
}

// sendWatched runs a script between two readings of the page. If they differ,
// or the script sent a request, it is queued again as a step that was observed.
// The program gets its answer only then, so that its next call comes later.
func (c *call) sendWatched(ctx context.Context) error {
	w := &scriptWatch{script: c, key: "tabstep." + rand.Text()}
	return c.client.in.latch.pass(ctx, func() {
		w.ask("begin", func(answer devtools.Message) {
			w.watching, w.requests = problemIn(answer) == "", c.client.Requests(c.Session)
		})
		c.client.Send(c.Message, func(reply devtools.Message) {
			if w.reply = &reply; w.read {
				w.ask("end", w.conclude) // the script has waited for something
			}
		})
		// Sent at once, this leaves the page's own timers no time to come between.
		w.ask("read", func(answer devtools.Message) {
			if w.read = true; w.reply != nil {
				w.ask("end", func(devtools.Message) {})
				w.conclude(answer)
			}
		})
	})
}

// ask runs the watch in the script's own execution context.
func (w *scriptWatch) ask(phase string, answered func(devtools.Message)) {
	c := w.script
	params := devtools.Fields{"returnByValue": true}
	for name, value := range devtools.Decode[devtools.Fields](c.Params) {
		if name == "objectId" || name == "executionContextId" || name == "contextId" || name == "uniqueContextId" {
			params[name] = value
		}
	}
	source := fmt.Sprintf("(%s)(%q, %q)", watchScript, w.key, phase)
	if c.Method == "Runtime.evaluate" {
		params["expression"] = source
	} else {
		params["functionDeclaration"] = "() => " + source
	}
	c.client.Send(devtools.Message{Session: c.Session, Method: c.Method, Params: devtools.Encode(params)}, answered)
}

func (w *scriptWatch) conclude(reading devtools.Message) {
	c := w.script
	changed := reading.Error != nil || devtools.Decode[struct{ Result struct{ Value bool } }](reading.Result).Result.Value
	if w.watching && changed || c.client.Requests(c.Session) > w.requests {
		c.client.in.queue.pushFront(&call{client: c.client, Message: c.Message, Reading: c.Reading, observed: true})
	}
	c.answer(*w.reply)
}
