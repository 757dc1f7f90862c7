package program

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/tabstep/tabstep/internal/program/modelproxy"
	"github.com/tabstep/tabstep/session"
)

// modelCalls supervises an instance's model calls. It implements [modelproxy.Supervisor].
type modelCalls struct {
	in *instance

	mu sync.Mutex
	// taped holds the recorded replies that a replay has not served yet.
	taped  []*tapedCall
	served int
	// arrived counts the program's requests, and waiting those that are held now.
	arrived, waiting int
	order            map[*modelproxy.Call]int
	// last is the id of the newest request that has its reply, and cause that of the newest model call.
	last, cause string
	// unrecorded holds the calls that the session has no turn for yet.
	unrecorded []*modelproxy.Call
	// onTape closes when the newest reply has been taped. It is nil before the first.
	onTape <-chan struct{}
	// settled is set while the session waits for the program, with all costs counted.
	settled bool
}

func (m *modelCalls) update(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
	m.in.changed.Notify()
}

func (m *modelCalls) arrivals() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.arrived
}

// isWaiting reports whether the program waits for leave to call a model.
func (m *modelCalls) isWaiting() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.waiting > 0
}

func (m *modelCalls) Admit(ctx context.Context, call *modelproxy.Call) (*modelproxy.Reply, error) {
	in := m.in
	in.vetoes.forget()
	if reply := m.fromTape(call); reply != nil {
		return reply, nil
	}
	var position int
	m.update(func() { m.arrived, m.waiting, position = m.arrived+1, m.waiting+1, m.arrived })
	defer m.update(func() { m.waiting-- })
	for {
		woken := in.changed.Next()
		now, changed := in.controller.Snapshot()
		if !halted(now) && in.log.isLive() && m.admit(call, position, hasBudget(now.Limits)) {
			return nil, nil
		}
		select {
		case <-woken:
		case <-changed:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// admit lets a call go. Under a budget, the session must first have weighed all earlier ones.
func (m *modelCalls) admit(call *modelproxy.Call, position int, budget bool) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if budget && (!m.settled || len(m.unrecorded) > 0) {
		return false
	}
	if m.order == nil {
		m.order = map[*modelproxy.Call]int{}
	}
	m.order[call] = position
	return true
}

func hasBudget(limits session.Limits) bool {
	return limits.Tokens > 0 || limits.Cost > 0 || limits.DayTokens > 0 || limits.DayCost > 0
}

// fromTape returns the next recorded reply of the call's kind, or nil.
func (m *modelCalls) fromTape(call *modelproxy.Call) *modelproxy.Reply {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.taped) == 0 {
		return nil
	}
	outline := call.Outline()
	at := slices.IndexFunc(m.taped, func(taped *tapedCall) bool { return taped.Outline.Route == outline.Route })
	if at < 0 {
		return nil
	}
	taped := m.taped[at]
	m.taped, m.arrived, m.last = slices.Delete(m.taped, at, at+1), m.arrived+1, taped.ID
	if call.API() != "" {
		m.served, m.cause = m.served+1, taped.ID
	}
	if taped.Outline.Digest != outline.Digest {
		m.in.log.notice(fmt.Sprintf("the prompt of model call %d differs from the recorded one; it got the recorded reply", m.served))
	}
	m.in.changed.Notify()
	return &modelproxy.Reply{Status: taped.Status, ContentType: taped.ContentType, Body: modelproxy.Retarget(taped.body, taped.Outline, outline)}
}

// dropTape makes every later call a live one.
func (m *modelCalls) dropTape() { m.update(func() { m.taped = nil }) }

func (m *modelCalls) Record(call *modelproxy.Call) {
	// SDKs try these again by themselves, so a replay goes straight to the reply that counted.
	passing := call.Status == http.StatusRequestTimeout || call.Status == http.StatusTooManyRequests || call.Status >= http.StatusInternalServerError
	taped := &tapedCall{ID: rand.Text()[:8], Status: call.Status, ContentType: call.ContentType, body: call.Body}
	onTape := make(chan struct{})
	var earlier <-chan struct{}
	m.update(func() {
		earlier, m.onTape = m.onTape, onTape
		taped.Previous, taped.Position = m.last, m.order[call]
		delete(m.order, call)
		if call.API() != "" {
			m.unrecorded = append(m.unrecorded, call)
		}
		if !passing {
			m.last = taped.ID
		}
		if !passing && call.API() != "" {
			m.cause = taped.ID
		}
	})
	// Reading a long prompt must not delay the reply.
	go func() {
		defer close(onTape)
		if earlier != nil {
			<-earlier
		}
		if !passing && m.in.gate.Taping() {
			taped.Outline = call.Outline()
			m.in.gate.Tape(taped.entry())
		}
	}()
}

// awaitTaped returns once every reply so far is on the tape, which must be so before the next step starts.
func (m *modelCalls) awaitTaped() {
	m.mu.Lock()
	onTape := m.onTape
	m.mu.Unlock()
	if onTape != nil {
		<-onTape
	}
}

// takeUnrecorded returns the oldest call without a turn if at least so many wait.
func (m *modelCalls) takeUnrecorded(least int) *modelproxy.Call {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.unrecorded) < max(least, 1) {
		return nil
	}
	call := m.unrecorded[0]
	m.unrecorded, m.settled = m.unrecorded[1:], false
	return call
}

func (m *modelCalls) setSettled(settled bool) { m.update(func() { m.settled = settled }) }

// causeID returns the id of the model call that the program's next action follows, or "".
func (m *modelCalls) causeID() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.cause
}

// turn describes a call for the record, and returns the model's reason.
func (m *modelCalls) turn(call *modelproxy.Call) (turn *session.Turn, reason string) {
	in, answer := m.in, call.Answer()
	turn = &session.Turn{At: call.Started, Latency: call.Latency, Reply: answer.Text, Wire: call.Wire()}
	turn.Model, turn.Sent = call.Prompt()
	if answer.Tokens != nil {
		turn.Usage = answer.Tokens.Usage(in.Price(turn.Model))
	}
	now, _ := in.controller.Snapshot()
	switch limits := now.Limits; {
	case call.Status != http.StatusOK:
	case answer.Tokens == nil && hasBudget(limits):
		in.log.notice("the replies of " + turn.Model + " give no token counts, so they do not count against the budget; for a stream, ask for stream_options.include_usage")
	case turn.Usage.Cost == nil && (limits.Cost > 0 || limits.DayCost > 0):
		in.log.notice(fmt.Sprintf("%s has no price, so it does not count against the cost limit; add [prices.%[1]q] to config.toml", turn.Model))
	}
	return turn, answer.Reason
}

func (m *modelCalls) hasUnrecorded() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.unrecorded) > 0
}
