package claude

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tabstep/tabstep/internal/agent/modeltest"
	"github.com/tabstep/tabstep/internal/proptest"
	"github.com/tabstep/tabstep/session"
)

// forgetful makes a new agent for every turn, as a fork in a new process does.
type forgetful func() *Agent

func (f forgetful) Next(ctx context.Context, situation session.Situation) (*session.Turn, error) {
	return f().Next(ctx, situation)
}

// stranger stands for another provider's model.
type stranger struct{}

func (stranger) Next(context.Context, session.Situation) (*session.Turn, error) {
	return &session.Turn{Wire: []byte("its own"), Proposals: []session.Proposal{{Action: session.Action{Kind: session.Type, Value: "foreign"}}}}, nil
}

func TestOperatorsVerdictsReachClaude(t *testing.T) {
	server := modeltest.NewMessages(t, modeltest.Replies(typing("a", "b", "c"), typing("d", "e"), typing("f"), typing("g"), typing("h")))
	agent := newAgent(t, server.URL, Options{})
	settings := config(agent, session.ApproveAll)
	settings.NewAgent = func(model string) (session.Agent, error) {
		return map[string]session.Agent{"claude": agent, "stranger": stranger{}}[model], nil
	}
	run := modeltest.Start(t, settings)
	run.Answer(session.Command{Verb: session.Edit, Action: &session.Action{Kind: session.Type, Value: "mine"}})
	run.Answer(session.Command{Verb: session.Veto, Text: "enough"})
	run.Answer(session.Command{Verb: session.Edit, Action: &session.Action{Kind: session.Click, Target: "E1"}})
	run.Waiting()
	run.Do(session.Command{Verb: session.TakeOver, Action: &session.Action{Kind: session.Type, Value: "by hand"}})
	run.Do(session.Command{Verb: session.Resume})
	run.Answer(session.Command{Verb: session.AskAgain, Model: "stranger"})
	run.Answer(session.Command{Verb: session.Approve})
	run.Answer(session.Command{Verb: session.AskAgain, Model: "claude", Text: "carry on"})
	run.Waiting()

	requests := server.Requests()
	edited, vetoed, replaced := requests[1].Results[0], requests[1].Results[1], requests[2].Results[0]
	if edited.IsError || !vetoed.IsError || !replaced.IsError || requests[2].Results[1].Text != skipped || requests[4].ThinkingBlocks != 4 {
		t.Errorf("got %+v", requests[1:])
	}
	modeltest.Contains(t, edited.Text, `ran {"action":"type","value":"mine"} in its place`)
	modeltest.Contains(t, vetoed.Text, "The user did not grant permission to run 'type'. Do not retry it unless the user asks you to.", "enough")
	modeltest.Contains(t, replaced.Text, `{"action":"click","target":"E1"}`, "turned green")
	modeltest.Contains(t, requests[3].Text, `"value":"by hand"`, "operator's own step")
	modeltest.Contains(t, requests[4].Text, `"value":"foreign"`, "carry on")
}

func TestRewindIntoTheMiddleOfATurn(t *testing.T) {
	server := modeltest.NewMessages(t, modeltest.Replies(typing("a", "b", "c"), typing("lost")))
	run := modeltest.Start(t, config(newAgent(t, server.URL, Options{}), session.ApproveAll))
	for range 3 {
		run.Answer(session.Command{Verb: session.Approve})
	}
	run.Waiting()
	run.Do(session.Command{Verb: session.Rewind, Step: 2, Text: "stop after a"})
	run.Do(session.Command{Verb: session.Resume})
	run.End(session.RunDone)
	after := server.Requests()[2]
	if results := after.Results; after.ThinkingBlocks != 1 || results[0].IsError || results[2].Text != skipped || len(after.Pictures) != 1 {
		t.Errorf("got %+v", after)
	}
	modeltest.Contains(t, after.Results[1].Text, "took the browser back")
	modeltest.Contains(t, after.Text, "stop after a", `value="a"`)
}

// The server refuses any history whose bytes have changed, and any result out of place.
func TestAnySteeringKeepsTheHistoryValid(t *testing.T) {
	proptest.Check(t, func(rt *rapid.T) {
		var turns int
		server := modeltest.NewMessages(t, func(asked) answer {
			turns++
			reply := calls("browser", slices.Repeat([]string{fmt.Sprintf(`type {"text":"<%d&\u00e9>"}`, turns), "screenshot", "list_tabs"}, 1+turns%2)...)
			if turns%5 == 0 {
				reply.Tokens = pruneAtTokens
			}
			return reply
		})
		agent := newAgent(t, server.URL, Options{})
		agents := map[string]session.Agent{"same": agent, "stranger": stranger{}, "new": forgetful(func() *Agent { return newAgent(t, server.URL, Options{}) })}
		settings := config(agent, session.ApproveAll)
		settings.NewAgent = func(model string) (session.Agent, error) { return agents[model], nil }
		run := modeltest.Start(t, settings)
		own := &session.Action{Kind: session.Type, Value: "own\xff"}
		for range 6 {
			step, id := run.Waiting()
			model := rapid.SampledFrom([]string{"", "same", "new", "new", "stranger"}).Draw(rt, "model")
			command := rapid.SampledFrom([]session.Command{
				{Verb: session.Approve, ID: id}, {Verb: session.Approve, ID: id}, {Verb: session.Veto, ID: id},
				{Verb: session.Edit, ID: id, Action: own}, {Verb: session.Edit, ID: id, Action: &session.Action{Kind: session.Screenshot}},
				{Verb: session.AskAgain, ID: id, Model: model}, {Verb: session.TakeOver, Action: own},
				{Verb: session.Rewind, Model: model, Step: session.StepID(rapid.IntRange(1, int(step.ID)).Draw(rt, "step"))},
			}).Draw(rt, "command")
			if run.Do(command); command.ID == "" {
				run.Do(session.Command{Verb: session.Resume})
			}
		}
		run.Waiting()
		run.Do(session.Command{Verb: session.Quit})
		if violations := server.TakeViolations(); violations != nil {
			rt.Fatal(strings.Join(violations, "\n"))
		}
	})
}
