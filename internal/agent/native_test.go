package agent

import (
	"context"
	"fmt"
	"image"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/internal/agent/modeltest"
	"github.com/tabstep/tabstep/internal/fakescreen"
	"github.com/tabstep/tabstep/internal/proptest"
	"github.com/tabstep/tabstep/session"
)

type (
	batch   = modeltest.Batch
	gesture = modeltest.Gesture
	view    = modeltest.View
)

func does(gestures ...gesture) batch { return batch{Say: "I go on.", Gestures: gestures} }
func fill(text string) gesture       { return gesture{Verb: "fill", At: image.Pt(100, 80), Text: text} }
func submit() gesture                { return gesture{Verb: "click", At: image.Pt(90, 140)} }

// nativeRun is a run on the synthetic screen that a stand-in drives through one interface.
type nativeRun struct {
	modeltest.Interface
	t       *testing.T
	server  *modeltest.Server[view]
	options Options
}

func forEachInterface(t *testing.T, test func(t *testing.T, n *nativeRun)) {
	for _, each := range modeltest.Interfaces() {
		t.Run(each.Model, func(t *testing.T) {
			t.Parallel()
			test(t, &nativeRun{Interface: each, t: t})
		})
	}
}

func (n *nativeRun) serve(model func(view) batch) {
	n.server = n.Start(n.t, image.Pt(fakescreen.Width, fakescreen.Height), model)
	n.options = Options{
		Model: n.Model, BaseURL: n.server.URL, Toolset: "native", Prices: map[string]Price{n.Model: {Input: 1, Output: 20}},
		Getenv: environment("OPENAI_API_KEY="+modeltest.Key, "GEMINI_API_KEY="+modeltest.Key),
	}
}

func (n *nativeRun) agent() session.Agent {
	agent, err := NewModel(n.options)
	if err != nil {
		n.t.Fatal(err)
	}
	return agent
}

// restarting makes a new agent for every turn, as a fork in a new process does.
type restarting struct{ run *nativeRun }

func (r restarting) Next(ctx context.Context, situation session.Situation) (*session.Turn, error) {
	return r.run.agent().Next(ctx, situation)
}

func (n *nativeRun) start(approval session.Approval) *modeltest.Operator {
	agent := n.agent()
	script, err := ParseScript("script", []byte(strings.Repeat(`{"action":"type","value":"foreign"}`+"\n", 20)))
	if err != nil {
		n.t.Fatal(err)
	}
	return modeltest.Start(n.t, session.Config{
		Screen: fakescreen.New(), Agent: agent, Approval: approval, Run: session.Run{Task: "Press Submit"},
		Guards: session.Guards{Stalls: -1, Repeats: -1, Cycles: -1},
		NewAgent: func(model string) (session.Agent, error) {
			return map[string]session.Agent{"same": agent, "new": restarting{n}, "script": script}[model], nil
		},
	})
}

func (n *nativeRun) last() view {
	requests := n.server.Requests()
	return requests[len(requests)-1]
}

func TestNativePointsLandAndCostsAreCounted(t *testing.T) {
	forEachInterface(t, func(t *testing.T, n *nativeRun) {
		n.serve(modeltest.Batches(batch{Say: "Too long.", Gestures: []gesture{fill("cut")}, Cut: true}, does(fill("it's {1}")), does(submit())))
		n.options.ReasoningEffort = "high"
		last := n.start(session.ApproveNone).End(session.RunDone)
		click, requests := last.Steps[len(last.Steps)-2], n.server.Requests()
		if off := image.Pt(*click.Action.X, *click.Action.Y).Sub(submit().At); !off.In(image.Rect(-1, -1, 2, 2)) || click.Reason != "I go on." {
			t.Errorf("got %s because %q", click.Action.Place(), click.Reason)
		}
		if requests[0].MaxOutput != llm.DefaultMaxOutput || requests[1].MaxOutput != llm.RaisedMaxOutput || n.last().Replies != 2 || n.last().Effort != "high" {
			t.Errorf("the caps were %d and %d; at the end %d replies, effort %q", requests[0].MaxOutput, requests[1].MaxOutput, n.last().Replies, n.last().Effort)
		}
		if cost := *last.Usage.Cost; last.Usage.Tokens() != 4200 || cost < 0.00799 || cost > 0.00801 || last.Summary != "Finished." {
			t.Errorf("%d tokens for $%v, ending with %q", last.Usage.Tokens(), cost, last.Summary)
		}
		modeltest.Contains(t, n.last().Everything, "Press Submit", `is now "it's {1}"`, "turned green")
	})
}

func TestNativeModelsCanAskAndGiveUp(t *testing.T) {
	forEachInterface(t, func(t *testing.T, n *nativeRun) {
		n.serve(modeltest.Batches(does(gesture{Verb: "ask", Text: "Which account?"}), does(gesture{Verb: "fail", Text: "It is sold out"})))
		run := n.start(session.ApproveAll)
		run.Answer(session.Command{Verb: session.Answer, Text: "the blue one"})
		modeltest.Contains(t, run.End(session.RunNeedsHuman).Summary, "It is sold out")
		if text := n.last().Text; !strings.Contains(text, "answered: the blue one") || strings.Contains(text, "<page_data>") {
			t.Errorf("the answer must come as the operator's words, and came as %s", text)
		}
	})
}

func TestClaudeAndChatModelsCanAskAndGiveUp(t *testing.T) {
	claude := modeltest.NewMessages(t, modeltest.Replies(
		modeltest.Message{Calls: []modeltest.Call{{Name: "ask_user", Input: `{"question":"Which account?"}`}}},
		modeltest.Message{Calls: []modeltest.Call{{Name: "give_up", Input: `{"reason":"It is sold out"}`}}}))
	moves := append([]modeltest.Move{{Action: "ask", Value: "Which account?"}}, slices.Repeat([]modeltest.Move{{Action: "wait", Value: "0"}}, 6)...)
	chat := modeltest.NewChat(t, modeltest.Follow(append(moves, modeltest.Move{Action: "fail", Value: "It is sold out"})...))
	for model, address := range map[string]string{"anthropic/x": claude.URL, "openai/x": chat.URL} {
		n := &nativeRun{t: t, options: Options{Model: model, BaseURL: address, Getenv: environment("ANTHROPIC_API_KEY=" + modeltest.Key)}}
		run := n.start(session.ApproveAll)
		run.Answer(session.Command{Verb: session.Answer, Text: "the blue one"})
		modeltest.Contains(t, run.End(session.RunNeedsHuman).Summary, "It is sold out")
	}
	modeltest.Contains(t, claude.Requests()[1].Text, "answered: the blue one")
	modeltest.Contains(t, chat.Requests()[1].Text, ": ok\nYour reason: next comes ask\nThe operator answered: the blue one")
	modeltest.Contains(t, chat.Requests()[7].Text, "You asked:\n- Which account? The operator answered: the blue one")
}

func TestSafetyCheckIsAcknowledgedOnlyAfterTheOperatorsYes(t *testing.T) {
	forEachInterface(t, func(t *testing.T, n *nativeRun) {
		if !n.HasSafetyChecks {
			return
		}
		checked := batch{Say: "I buy it.", Gestures: []gesture{submit()}, SafetyCheck: "This spends money."}
		n.serve(modeltest.Batches(checked, checked, checked))
		run := n.start(session.ApproveAll)
		question, _ := run.Waiting()
		modeltest.Contains(t, question.Action.Value, "This spends money.", "click (90, 140)")
		run.Answer(session.Command{Verb: session.Answer, Text: "no, too dear"})
		run.Answer(session.Command{Verb: session.Veto})
		run.Answer(session.Command{Verb: session.Answer, Text: "Yes"})
		run.Answer(session.Command{Verb: session.Approve})
		var got []string
		for _, step := range run.End(session.RunDone).Steps {
			got = append(got, string(step.Status))
		}
		for _, request := range n.server.Requests() {
			got = append(got, fmt.Sprint(request.Acknowledged))
		}
		if want := "vetoed skipped vetoed skipped ok ok ok false false false true"; strings.Join(got, " ") != want {
			t.Errorf("got %v, want %s", got, want)
		}
		modeltest.Contains(t, n.server.Requests()[1].Text, "Press Submit", "too dear")

		n.serve(modeltest.Batches(checked))
		last := n.start(session.ApproveNone).End(session.RunNeedsHuman)
		if len(n.server.Requests()) != 1 || slices.ContainsFunc(last.Steps, func(step *session.Step) bool { return !step.Started.IsZero() }) {
			t.Errorf("unattended, the run went on past the check: %d requests", len(n.server.Requests()))
		}
	})
}

func TestNativeModelLearnsWhatTheOperatorDid(t *testing.T) {
	forEachInterface(t, func(t *testing.T, n *nativeRun) {
		n.serve(func(view) batch { return does(submit()) })
		run := n.start(session.ApproveAll)
		for _, c := range []struct {
			command session.Command
			want    string
		}{
			{session.Command{Verb: session.Veto, Text: "not that"}, "and says: not that"},
			{session.Command{Verb: session.Edit, Action: &session.Action{Kind: session.Type, Value: "mine"}}, `ran {"action":"type","value":"mine"} in its place`},
			{session.Command{Verb: session.AskAgain, Model: "new", Text: "be brief"}, "be brief"},
		} {
			run.Answer(c.command)
			run.Waiting()
			modeltest.Contains(t, n.last().Text, c.want)
		}
		if n.last().Replies != 3 {
			t.Errorf("a new agent went on with %d replies, want the whole conversation", n.last().Replies)
		}
	})
}

func TestLongNativeConversationIsPrunedAndOutlivesARefusal(t *testing.T) {
	forEachInterface(t, func(t *testing.T, n *nativeRun) {
		n.serve(func(seen view) batch {
			switch {
			case seen.Replies == 24:
				return batch{Raw: modeltest.Refuse("Your input exceeds the context window of this model.")}
			case strings.Contains(seen.Text, "Steps 1 to"):
				return does(gesture{Verb: "done", Text: "ok"})
			}
			return does(submit())
		})
		n.start(session.ApproveNone).End(session.RunDone)
		for _, request := range n.server.Requests() {
			if len(request.Images) > 20 || strings.Count(request.Everything, "<page_data>") != strings.Count(request.Everything, "</page_data>") {
				t.Fatalf("a request has %d images, and the text %s", len(request.Images), request.Everything)
			}
		}
		modeltest.Contains(t, n.last().Text, "Press Submit", "Steps 1 to 19:")
	})
}

func TestVerifyWorksThroughEveryInterface(t *testing.T) {
	forEachInterface(t, func(t *testing.T, n *nativeRun) {
		actor := modeltest.Batches(does(gesture{Verb: "done", Text: "early"}), does(submit()))
		n.serve(func(seen view) batch {
			if seen.Plain {
				return batch{Say: verdict(seen.Text, len(seen.Images))}
			}
			return actor(seen)
		})
		n.options.Verify = true
		n.start(session.ApproveNone).End(session.RunDone)
		modeltest.Contains(t, n.server.Requests()[2].Text, "not done: the button is still grey")
	})
}

// The servers refuse a changed reply, an unanswered call, and an acknowledgement that is missing or out of place.
func TestAnySteeringKeepsANativeHistoryValid(t *testing.T) {
	proptest.Check(t, func(rt *rapid.T) {
		n := &nativeRun{t: t, Interface: modeltest.Interfaces()[rapid.IntRange(0, 3).Draw(rt, "interface")]}
		var turns int
		n.serve(func(view) batch {
			turns++
			reply := does(fill(fmt.Sprintf("<%d&é>", turns)), submit())
			if turns%2 == 0 {
				reply.SafetyCheck = "Sure?"
			}
			return reply
		})
		run := n.start(session.ApproveAll)
		own := &session.Action{Kind: session.Type, Value: "own"}
		for range 6 {
			step, id := run.Waiting()
			model := rapid.SampledFrom([]string{"", "same", "new", "new", "script"}).Draw(rt, "model")
			commands := []session.Command{
				{Verb: session.Approve, ID: id}, {Verb: session.Approve, ID: id}, {Verb: session.Veto, ID: id},
				{Verb: session.AskAgain, ID: id, Model: model}, {Verb: session.TakeOver, Action: own},
				{Verb: session.Rewind, Model: model, Step: session.StepID(rapid.IntRange(1, int(step.ID)).Draw(rt, "step"))},
			}
			if step.Action.Kind != session.Ask {
				commands = append(commands, session.Command{Verb: session.Edit, ID: id, Action: own})
			}
			command := rapid.SampledFrom(commands).Draw(rt, "command")
			if run.Do(command); command.ID == "" {
				run.Do(session.Command{Verb: session.Resume})
			}
		}
		run.Waiting()
		run.Do(session.Command{Verb: session.Quit})
		if violations := n.server.TakeViolations(); violations != nil {
			rt.Fatal(strings.Join(violations, "\n"))
		}
	})
}
