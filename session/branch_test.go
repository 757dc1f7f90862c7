package session_test

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tabstep/tabstep/internal/proptest"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
)

func wantsText(text string) []session.Check {
	return []session.Check{{Kind: session.CheckText, Want: text}}
}

// outcomes lists each branch's status and number of checks.
func outcomes(recording session.Recording) string {
	var words []string
	for _, branch := range recording.Branches {
		words = append(words, fmt.Sprintf("%s/%d", recording.OnBranch(branch.ID).Status, len(branch.Checks)))
	}
	return fmt.Sprint(words)
}

func (r *run) restsWith(want string) session.Snapshot {
	r.t.Helper()
	return r.until("the outcomes "+want, func(s session.Snapshot) bool {
		return (s.State == session.StateDone || s.State == session.StatePaused) && outcomes(s.Recording) == want
	})
}

func TestAFollowUpTaskHasItsOwnBranchAndNoChecks(t *testing.T) {
	agent := agentOf(t, typeHello, done, typeBye, done)
	r := start(t, session.Config{Agent: agent, Approval: session.ApproveNone, Linger: true, Checks: wantsText("bye"),
		Run: session.Run{Task: "greet"}, Limits: session.Limits{Steps: 3}})
	r.restsWith("[needs_human/1]")
	r.send(session.Command{Verb: session.Say, Text: "now take leave"})
	now := r.restsWith("[needs_human/1 done/0]")
	if second := now.Branches[1]; second.Continues != 1 || now.Steps[2].Parent != 2 || now.Steps[2].Branch != 2 || now.Task != "greet" {
		t.Errorf("the branch is %+v, and its first step %+v", second, now.Steps[2])
	}
	first := agent.told[2]
	if first.Task != "now take leave" || len(first.Path) != 2 || first.TypedNotices[0].Kind != session.NoticeNewTask {
		t.Errorf("the agent was told %+v", first)
	}

	// A rewind takes up the task and the checks of the step that it goes to.
	r.send(session.Command{Verb: session.Rewind, Step: 2})
	r.send(session.Command{Verb: session.Resume})
	r.until("a third outcome", func(s session.Snapshot) bool { return s.Branch == 3 && s.Status != session.RunLive })
	if got := outcomes(r.now().Recording); got != "[needs_human/1 done/0 needs_human/1]" || agent.lastTold().Task != "greet" {
		t.Errorf("the outcomes are %s, for the task %q", got, agent.lastTold().Task)
	}
}

func TestAnInstructionThatComesWhileDoneIsStoredIsTheNextTask(t *testing.T) {
	agent, storing, saying := agentOf(t, done, typeBye, done), make(chan struct{}), make(chan struct{})
	r := start(t, session.Config{Agent: agent, Approval: session.ApproveNone, Linger: true,
		Recorder: refusingRecorder{refuse: func(change session.Change) bool {
			if len(change.Steps) == 1 && change.Steps[0].ID == 1 && change.Steps[0].Status == session.OK {
				close(storing)
				<-saying
				for range 10000 {
					runtime.Gosched() // lets the command see the run as still live
				}
			}
			return false
		}},
	})
	<-storing
	close(saying)
	r.send(session.Command{Verb: session.Say, Text: "now take leave"})
	r.restsWith("[done/0 done/0]")
	if told := agent.told[1]; told.Task != "now take leave" || len(told.Instructions) != 1 {
		t.Errorf("the agent was told %+v", told)
	}
}

func TestAFollowUpThatNobodyWorksOnIsNotDone(t *testing.T) {
	r := start(t, session.Config{Agent: agentOf(t, done), Linger: true})
	r.restsWith("[done/0]")
	r.send(session.Command{Verb: session.Say, Text: "and now this"})
	wantText(t, r.restsWith("[done/0 needs_human/0]").Summary, "did nothing")
}

func TestATakeOverAfterTheEndKeepsTheOutcomeAndTheChecks(t *testing.T) {
	r := start(t, session.Config{Agent: agentOf(t, done), Linger: true, Checks: wantsText("hello")})
	r.restsWith("[needs_human/1]")
	r.send(session.Command{Verb: session.TakeOver, Action: action(t, typeHello)})
	r.restsWith("[needs_human/1 live/0]")
	r.send(session.Command{Verb: session.Resume})
	r.restsWith("[needs_human/1 done/1]")
}

func TestDoneWaitsForAnInstructionThatCameWhileTheAgentThought(t *testing.T) {
	thinking, said := make(chan struct{}), make(chan struct{})
	r := start(t, session.Config{Agent: agentFunc(func(_ context.Context, situation session.Situation) (*session.Turn, error) {
		if len(situation.Path) == 0 {
			close(thinking)
			<-said
		}
		return &session.Turn{Proposals: []session.Proposal{{Action: *action(t, done)}}}, nil
	})})
	<-thinking
	r.send(session.Command{Verb: session.Say, Text: "not yet"})
	close(said)
	if last := r.ends(session.RunDone, "withdrawn ok"); !slices.Equal(last.Steps[1].Instructions, []string{"not yet"}) {
		t.Errorf("the agent was told %q", last.Steps[1].Instructions)
	}
}

func TestAStoredScriptCheckRunsOnlyIfItIsGivenAgain(t *testing.T) {
	stored, past := recorded(t, session.Config{Checks: []session.Check{{Kind: session.CheckJS, Want: "steal()"}}}, done)
	r := start(t, session.Config{Recorder: stored, Past: past, ForkAfter: 1, ForkHint: "next", Agent: agentOf(t, done, done), Linger: true})
	r.until("the follow-up's end", func(s session.Snapshot) bool { return s.Branch == 2 && s.State == session.StateDone })
	r.send(session.Command{Verb: session.Rewind, Step: 1})
	r.send(session.Command{Verb: session.Resume})
	last := r.until("a third outcome", func(s session.Snapshot) bool { return s.Branch == 3 && s.Status != session.RunLive })
	if last.Status != session.RunNeedsHuman {
		t.Errorf("the branch ended as %s", last.Status)
	}
	wantText(t, last.Checks[0].Detail, "was not run")
}

// endedBranches remembers each branch as it was when it had first ended or been left.
type endedBranches map[session.BranchID]string

func (seen endedBranches) check(t *rapid.T, recording session.Recording) {
	var spent session.Usage
	for _, branch := range recording.Branches {
		spent = spent.Plus(branch.Usage)
		if branch.ID == recording.Branch && (branch.Status != recording.Status || branch.Summary != recording.Summary || branch.Agent != recording.Agent) {
			t.Fatalf("the live branch is %+v, but its run %+v", branch, recording.Run)
		}
		if branch.Status == session.RunLive {
			if branch.ID != recording.Branch || seen[branch.ID] != "" {
				t.Fatalf("branch %d is live", branch.ID)
			}
			continue
		}
		branch.Started, branch.Ended = branch.Started.UTC(), branch.Ended.UTC()
		text, err := json.Marshal([]any{branch, recording.Tip(branch.ID)})
		if was, known := seen[branch.ID]; err != nil || known && was != string(text) {
			t.Fatalf("branch %d was\n%s, and is\n%s (%v)", branch.ID, was, text, err)
		}
		seen[branch.ID] = string(text)
	}
	if spent.Tokens() != recording.Usage.Tokens() {
		t.Fatalf("the branches spent %d tokens, and the run %d", spent.Tokens(), recording.Usage.Tokens())
	}
}

func TestNoEndedBranchEverChanges(t *testing.T) {
	library, err := recorder.Open(t.TempDir())
	check(t, err)
	t.Cleanup(func() { check(t, library.Close()) })
	proptest.Check(t, func(t *rapid.T) {
		must := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		id, seen := session.NewRunID(), endedBranches{}
		record, err := library.Create(t.Context(), id)
		must(err)
		config := session.Config{Run: session.Run{ID: id}, Linger: true}
		for process := range rapid.IntRange(1, 3).Draw(t, "processes") {
			agent := agentOf(t, rapid.SliceOfN(rapid.SampledFrom([]string{typeHello, typeBye, done, done, askCode, `{"action": "fail"}`}), 1, 5).Draw(t, "turns")...)
			if config.Past != nil {
				// Every place on the stored path lies within its turns.
				agent.turns = append(agent.turns, slices.Repeat(agentOf(t, done).turns, 5*process)...)
			}
			agent.usage = session.Usage{InputTokens: new(7)}
			config.Agent, config.Recorder, config.Run.Agent = agent, record, fmt.Sprint("agent ", process)
			config.Checks = wantsText(rapid.SampledFrom([]string{"hello", "bye"}).Draw(t, "check"))
			r := start(t, config)
			for range rapid.IntRange(1, 5).Draw(t, "moves") {
				moveAcrossBranches(t, r, seen)
			}
			r.send(session.Command{Verb: session.Quit})
			must(record.Close())

			record, config.Past, err = library.Reopen(t.Context(), id)
			must(err)
			stored := config.Past.Recording
			seen.check(t, stored)
			config.ForkAt, config.ForkAfter = session.StepID(rapid.IntRange(0, len(stored.Steps)).Draw(t, "fork at")), 0
			if config.ForkHint = rapid.SampledFrom([]string{"", "another task"}).Draw(t, "hint"); config.ForkAt == 0 {
				config.ForkAfter = session.BranchID(rapid.IntRange(1, len(stored.Branches)).Draw(t, "fork after"))
			}
		}
		must(record.Close())
	})
}

func moveAcrossBranches(t *rapid.T, r *run, seen endedBranches) {
	now := r.until("rest", func(s session.Snapshot) bool {
		return len(s.Queue) > 0 || s.State == session.StatePaused || s.State == session.StateDone
	})
	seen.check(t, now.Recording)
	command := session.Command{Verb: session.Resume}
	switch move := rapid.IntRange(0, 5).Draw(t, "move"); {
	case move == 0 && len(now.Steps) > 0:
		command = session.Command{Verb: session.Rewind, Step: session.StepID(rapid.IntRange(1, len(now.Steps)).Draw(t, "step"))}
	case move == 1:
		command = session.Command{Verb: session.TakeOver, Action: action(t, rapid.SampledFrom([]string{typeBye, done}).Draw(t, "action"))}
	case now.State == session.StateDone:
		command = session.Command{Verb: session.Say, Text: "a further task"}
	case len(now.Queue) > 0 && now.Queue[0].Kind == session.PendingQuestion:
		command = session.Command{Verb: session.Answer, ID: now.Queue[0].ID, Text: "this one"}
	case len(now.Queue) > 0:
		command = session.Command{Verb: session.Approve, ID: now.Queue[0].ID}
	}
	r.send(command)
	seen.check(t, r.now().Recording)
}
