package session_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

// greeter types a greeting, tries to submit it, and reports how that went.
type greeter struct{}

func (greeter) Next(_ context.Context, situation session.Situation) (*session.Turn, error) {
	var next session.Action
	switch len(situation.Path) {
	case 0:
		next = session.Action{Kind: session.Type, Target: situation.Frame.Elements[0].Ref, Value: "hello"}
	case 1:
		next = session.Action{Kind: session.Click, Name: "Submit"}
	default:
		next = session.Action{Kind: session.Done, Value: situation.Path[1].Result}
	}
	return &session.Turn{Proposals: []session.Proposal{{Action: next}}}, nil
}

// This supervises a caller's own Agent, with an operator that vetoes whatever
// is risky. To keep the run, give it a Recorder from package recorder.
func Example() {
	ctx := context.Background()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `<!DOCTYPE html><form method="post"><input aria-label="Text"><button>Submit</button></form>`)
	}))
	defer site.Close()

	browser, err := rodscreen.New(rodscreen.Options{})
	if err != nil {
		log.Fatal(err)
	}
	run, err := session.New(session.Config{Screen: browser, Agent: greeter{}, Run: session.Run{URL: site.URL}, Approval: session.ApproveRisky})
	if err != nil {
		log.Fatal(err)
	}
	result := make(chan error)
	go func() { result <- run.Run(ctx) }()

	snapshot, changed := run.Snapshot()
	for ; snapshot.Live; snapshot, changed = run.Snapshot() {
		for _, pending := range snapshot.Queue {
			veto := session.Command{Verb: session.Veto, ID: pending.ID, Text: "it " + snapshot.Step(pending.Step).Risk}
			if err := run.Send(ctx, veto); err != nil {
				log.Fatal(err)
			}
		}
		<-changed
	}
	if err := <-result; err != nil {
		log.Fatal(err)
	}
	for _, step := range snapshot.Steps[:2] {
		fmt.Println(step.Status, step.Headline())
	}
	fmt.Println(snapshot.Summary)
	// Output:
	// ok type "hello" in textbox "Text"
	// vetoed click button "Submit"
	// The operator vetoed this action, so it was not executed. Their note: it submits a form; its target reads like "submit"
}
