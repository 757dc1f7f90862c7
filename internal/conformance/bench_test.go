package conformance

import (
	"context"
	"net/http/httptest"
	"testing"

	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

const smallForm = `<form onsubmit="return false"><label>Name <input></label><label>City <select><option>Oslo<option>Lima</select></label>
	<button type="button" onclick="count.value++">Add</button><output id="count">0</output><button type="button">Inert</button></form>`

// repeater proposes one action for as long as the benchmark runs.
type repeater struct {
	action session.Action
	more   chan bool
	asked  chan struct{}
}

func (r repeater) Next(context.Context, session.Situation) (*session.Turn, error) {
	r.asked <- struct{}{}
	if !<-r.more {
		return nil, session.ErrFinished
	}
	return &session.Turn{Proposals: []session.Proposal{{Action: r.action}}}, nil
}

// benchmarkSteps times whole steps: locate, act, settle, screenshot, tree and a durable record.
func benchmarkSteps(b *testing.B, html string, action session.Action, want session.Status) {
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	server := httptest.NewServer(page(html))
	defer server.Close()
	library, err := recorder.Open(b.TempDir())
	check(err)
	defer func() { check(library.Close()) }()
	id := session.NewRunID()
	record, err := library.Create(b.Context(), id)
	check(err)
	defer func() { check(record.Close()) }()
	screen, err := rodscreen.New(rodscreen.Options{})
	check(err)
	agent := repeater{action, make(chan bool), make(chan struct{})}
	live, err := session.New(session.Config{
		Screen: screen, Agent: agent, Recorder: record, Approval: session.ApproveNone,
		Run:    session.Run{ID: id, URL: server.URL, Width: 1280, Height: 720},
		Guards: session.Guards{Repeats: -1, Stalls: -1, Cycles: -1},
	})
	check(err)
	ended := make(chan error, 1)
	go func() { ended <- live.Run(b.Context()) }()
	awaitTurn := func() {
		select {
		case <-agent.asked:
		case err := <-ended:
			b.Fatal("the run ended early: ", err)
		}
	}
	awaitTurn()
	for b.Loop() {
		agent.more <- true
		awaitTurn()
	}
	agent.more <- false
	check(<-ended)
	snapshot, _ := live.Snapshot()
	for _, step := range snapshot.Steps {
		if step.Action.Kind == action.Kind && step.Status != want {
			b.Fatalf("step %d is %s: %s", step.ID, step.Status, step.Result)
		}
	}
}

func BenchmarkWholeStep(b *testing.B) {
	benchmarkSteps(b, smallForm, session.Action{Kind: session.Click, Name: "Add"}, session.OK)
}

func BenchmarkInertClick(b *testing.B) {
	benchmarkSteps(b, smallForm, session.Action{Kind: session.Click, Name: "Inert"}, session.NoEffect)
}

// A screenshot step is one observation, and its record.
func BenchmarkObserve6000Elements(b *testing.B) {
	benchmarkSteps(b, largePage(), session.Action{Kind: session.Screenshot}, session.OK)
}
