package control

import (
	"context"
	"crypto/rand"
	"net/http"
	"sync"

	"github.com/tabstep/tabstep/session"
)

// ownTerminal is the id of the terminal of the run's own process.
const ownTerminal = "own"

// terminals is the set of operators' terminals that show a run.
type terminals struct {
	mu  sync.Mutex
	ids map[string]bool
}

func (t *terminals) add(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ids == nil {
		t.ids = map[string]bool{}
	}
	t.ids[id] = true
}

// remove reports whether no terminal is left. Of several that go at once, one is the last.
func (t *terminals) remove(id string) (noneLeft bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.ids, id)
	return len(t.ids) == 0
}

// AddOwnTerminal counts the terminal of the run's own process, which shows the UI.
func (s *Server) AddOwnTerminal() { s.terminals.add(ownTerminal) }

// LoseOwnTerminal stops the run, unless another terminal still shows it.
func (s *Server) LoseOwnTerminal() error { return s.lose(ownTerminal) }

func (s *Server) lose(terminal string) error {
	if !s.terminals.remove(terminal) {
		return nil
	}
	if now, _ := s.run.Snapshot(); !isOpening(now) {
		return s.run.Stop()
	}
	// A stop would end a run that has no page to come back to. The pause keeps the agent from acting meanwhile.
	go s.stopOnceOpen()
	return s.run.Send(context.Background(), session.Command{Verb: session.Pause})
}

func isOpening(now session.Snapshot) bool { return now.Live && now.Frame == 0 }

func (s *Server) stopOnceOpen() {
	for {
		now, changed := s.run.Snapshot()
		if !isOpening(now) {
			_ = s.run.Stop() // the run is stopped even if that cannot be recorded
			return
		}
		select {
		case <-changed:
		case <-s.closing:
			return
		}
	}
}

func (s *Server) abandon(_ http.ResponseWriter, request *http.Request) error {
	return s.lose(request.URL.Query().Get("terminal"))
}

// Attach is [Endpoint.Dial] for an operator's terminal.
func (e Endpoint) Attach(ctx context.Context) (*Client, error) { return e.dial(ctx, rand.Text()) }

// Abandon tells the run that this client's terminal is lost. The run stops unless another shows it.
func (c *Client) Abandon() {
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	if c.post(ctx, "abandon?terminal="+c.terminal, nil) != nil {
		// The run's process may be an older tabstep. If it is gone, there is nothing to stop.
		_ = c.Stop()
	}
}
