package rodscreen_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

// consoleGate keeps what a page logs.
type consoleGate struct {
	loopbackGate
	mu    sync.Mutex
	lines []string
}

func (*consoleGate) Taping() bool { return true }

func (g *consoleGate) Log(event session.Event) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if event.Kind == session.EventConsole {
		g.lines = append(g.lines, event.Text)
	}
}

func (g *consoleGate) take() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	lines := g.lines
	g.lines = nil
	return lines
}

// Each flood is of 2 GB or a million messages, which Chromium could not send within the page time-out.
func TestAFloodedConsoleStallsNothing(t *testing.T) {
	t.Parallel()
	const shared = `const big = 'x'.repeat(1 << 22), log = console.log.bind(console);`
	floods := map[string]string{
		"/large":  `for (let i = 0; i < 500; i++) log(big); end()`,
		"/many":   `for (let i = 0; i < 1e6; i++) console.debug(i); end()`,
		"/errors": `const error = new Error(big); for (let i = 0; i < 400; i++) console.error(error); end()`,
		"/worker": `new Worker(URL.createObjectURL(new Blob(["` + shared + `for (let i = 0; i < 500; i++) log(big); postMessage(1)"]))).onmessage = end`,
	}
	pages := map[string]string{}
	for path, flood := range floods {
		pages[path] = `<button onclick="flood()">Flood</button><script>` + shared +
			`const end = () => { console.error('the real problem'); document.body.append('finished') }; function flood() {` + flood + `}</script>`
	}
	site, gate := servePages(t, pages), &consoleGate{}
	screen, err := rodscreen.New(rodscreen.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, screen.Close()) })
	must(t, screen.Open(t.Context(), "", gate))
	b := bench{t, screen}
	for path := range floods {
		b.visit(site + path)
		b.do(`{"action": "click", "name": "Flood"}`)
		b.do(`{"action": "wait", "until": "finished"}`)
		b.observe()
		if lines := gate.take(); len(lines) < 300 || len(lines) > 20000 || !strings.Contains(strings.Join(lines, "\n"), "error: the real problem") {
			t.Errorf("%s logged %d lines, or not the error that followed", path, len(lines))
		}
	}
}
