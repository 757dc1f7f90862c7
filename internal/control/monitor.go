package control

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/tabstep/tabstep/internal/broadcast"
	"github.com/tabstep/tabstep/session"
)

// scanInterval is how often a Monitor looks for runs that have started.
const scanInterval = 300 * time.Millisecond

// Summary returns the run's present snapshot, without its steps and request bodies.
func (e Endpoint) Summary(ctx context.Context) (session.Snapshot, error) {
	return getJSON[session.Snapshot](ctx, e, "summaries")
}

// Monitor follows the summaries of all live runs in a data folder. Unlike a
// [Client], it does not count as an operator who keeps a run open.
type Monitor struct {
	mu      sync.Mutex
	runs    map[Endpoint]session.Snapshot
	changed broadcast.Signal
}

// NewMonitor follows the runs in home until ctx ends.
func NewMonitor(ctx context.Context, home string) *Monitor {
	m := &Monitor{runs: map[Endpoint]session.Snapshot{}}
	go m.scan(ctx, home)
	return m
}

// Runs returns the runs that answer, by id, and a channel that closes at the next change.
func (m *Monitor) Runs() (map[string]session.Snapshot, <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	runs := make(map[string]session.Snapshot, len(m.runs))
	for endpoint, summary := range m.runs {
		runs[endpoint.RunID] = summary
	}
	return runs, m.changed.Next()
}

func (m *Monitor) scan(ctx context.Context, home string) {
	// No socket's name is used twice, so each is followed once.
	followed := map[string]bool{}
	for {
		paths, _ := os.ReadDir(socketDir(home)) // the folder comes with the first run
		for _, entry := range paths {
			if endpoint, isSocket := endpointAt(home, entry.Name()); isSocket && !followed[entry.Name()] {
				followed[entry.Name()] = true
				go m.follow(ctx, endpoint)
			}
		}
		select {
		case <-time.After(scanInterval):
		case <-ctx.Done():
			return
		}
	}
}

func (m *Monitor) follow(ctx context.Context, endpoint Endpoint) {
	body, err := endpoint.call(ctx, http.MethodGet, "summaries", nil)
	if err != nil {
		return // it has ended, or is an earlier release: the list shows what is stored
	}
	defer func() { _ = body.Close() }()
	for lines := json.NewDecoder(body); ; {
		var summary session.Snapshot
		if lines.Decode(&summary) != nil || !summary.Live {
			m.change(func() { delete(m.runs, endpoint) })
			return
		}
		m.change(func() { m.runs[endpoint] = summary })
	}
}

func (m *Monitor) change(apply func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	apply()
	m.changed.Notify()
}
