package session_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tabstep/tabstep/internal/proptest"
	"github.com/tabstep/tabstep/session"
)

func TestAPageThatDiffersIsNeverReportedExact(t *testing.T) {
	for name, c := range map[string]struct {
		alter func(*session.Frame)
		want  session.Fidelity
	}{
		"URL":         {func(f *session.Frame) { f.URL += "other" }, session.FidelityDiverged},
		"text":        {func(f *session.Frame) { f.Text[0].Text = "Cart: 5" }, session.FidelityDiverged},
		"form values": {func(f *session.Frame) { f.State["form values"] = "other" }, session.FidelityDiverged},
		"not be read": {func(f *session.Frame) { f.Problem, f.Text = "it hung", nil }, session.FidelityClose},
		"storage":     {func(f *session.Frame) { f.State["storage"] = "unreadable later" }, session.FidelityClose},
	} {
		t.Run(name, func(t *testing.T) {
			screen := newScreen()
			screen.seen = func(frame *session.Frame) {
				if strings.Contains(frame.Tree, "hello") {
					c.alter(frame)
				}
			}
			r := unattended(t, session.Config{Screen: screen, Linger: true}, typeBye, typeHello, done)
			r.in(session.StateDone)
			if c.want == session.FidelityDiverged {
				r.refuses(session.Command{Verb: session.Rewind, Step: 3, Cautious: true}, "the old page was kept")
				if kept := r.in(session.StateDone); len(kept.Branches) != 1 || kept.Rewind.Adopted || kept.Rewind.Comparison.Rebuilt == 0 {
					t.Fatalf("after a cautious rewind: %+v, %+v", kept.Branches, kept.Rewind)
				}
			}
			r.send(session.Command{Verb: session.Rewind, Step: 3})
			branch := r.now().Branches[1]
			if branch.Fidelity != c.want || branch.DifferedAt != 2 || branch.Recorded != r.now().Step(2).After {
				t.Fatalf("branch = %+v", branch)
			}
			wantText(t, branch.Differences[0], "step 2", name)
			if _, err := r.Frame(t.Context(), branch.Rebuilt); err != nil {
				t.Error(err)
			}
		})
	}
}

// stallingScreen's rewinds hang until they are stopped.
type stallingScreen struct{ *watchedScreen }

func (stallingScreen) Restore(ctx context.Context, _ session.Opening) (session.Rebuild, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestAStoppedRewindLeavesTheOldBranchLive(t *testing.T) {
	r := start(t, session.Config{Screen: stallingScreen{newScreen()}, Agent: agentOf(t, typeHello, clickSubmit)})
	r.approve()
	r.pending()
	result := make(chan error)
	go func() { result <- r.Send(t.Context(), session.Command{Verb: session.Rewind, Step: 1}) }()
	r.in(session.StateRewinding)
	r.stop()
	if err := <-result; err == nil {
		t.Fatal("the stopped rewind reported success")
	}
	r.send(session.Command{Verb: session.Resume})
	r.approve()
	if snapshot := r.ends(session.RunDone, "ok withdrawn ok"); len(snapshot.Branches) != 1 {
		t.Errorf("branches = %+v", snapshot.Branches)
	}
}

func TestRewindRefusesWhatItCannotDo(t *testing.T) {
	r := unattended(t, session.Config{Linger: true, TapeLimit: -1}, done)
	r.in(session.StateDone)
	r.refuses(session.Command{Verb: session.Rewind, Step: 9}, "no step 9")
	r.refuses(session.Command{Verb: session.Rewind, Step: 1}, "TapeLimit")
}

func TestRandomOperatorsKeepTheInvariants(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		turns := rapid.SliceOfN(rapid.SampledFrom([]string{typeHello, typeBye, clickSubmit, clickAir, typeBye + "\n" + clickSubmit}), 1, 6).Draw(t, "turns")
		r := start(t, session.Config{Agent: agentOf(t, turns...), Linger: true})
		allowed, finished := map[session.StepID]bool{}, map[session.StepID]*session.Step{}
		for range rapid.IntRange(1, 25).Draw(t, "moves") {
			snapshot := r.until("rest", func(s session.Snapshot) bool {
				return slices.Contains([]session.State{session.StateWaiting, session.StatePaused, session.StateStopped, session.StateDone}, s.State)
			})
			checkTree(t, snapshot, finished)
			move(t, r, snapshot, allowed)
		}
		r.send(session.Command{Verb: session.Quit})
		final := r.now()
		checkTree(t, final, finished)
		for _, order := range r.screen.done() {
			if !allowed[order.Step] || final.Step(order.Step).Action.Value != order.Action.Value {
				t.Fatalf("step %d ran twice, unapproved, or not as shown", order.Step)
			}
			delete(allowed, order.Step)
		}
		if len(finished) != len(final.Steps) {
			t.Fatalf("steps were left unfinished: %s", statuses(final))
		}
	})
}

func move(t *rapid.T, r *run, snapshot session.Snapshot, allowed map[session.StepID]bool) {
	verb := rapid.SampledFrom([]session.Verb{session.Approve, session.Approve, session.Veto, session.Edit, "stop", session.Resume, session.Rewind}).Draw(t, "verb")
	switch {
	case verb == "stop":
		r.stop()
	case verb == session.Resume:
		r.send(session.Command{Verb: verb})
	case verb == session.Rewind && len(snapshot.Steps) > 0:
		r.send(session.Command{Verb: verb, Step: session.StepID(rapid.IntRange(1, len(snapshot.Steps)).Draw(t, "step"))})
	case len(snapshot.Queue) > 0:
		waiting := snapshot.Queue[0]
		err := r.Send(t.Context(), session.Command{Verb: verb, ID: waiting.ID, Action: action(t, `{"action": "type", "target": "E0", "value": "edited"}`)})
		if refused := snapshot.State == session.StateStopped && verb != session.Veto; refused != (err != nil) {
			t.Fatalf("%s while %s: %v", verb, snapshot.State, err)
		}
		allowed[waiting.Step] = err == nil && verb != session.Veto
	}
}

func checkTree(t *rapid.T, snapshot session.Snapshot, finished map[session.StepID]*session.Step) {
	for i, step := range snapshot.Steps {
		if int(step.ID) != i+1 || step.Parent >= step.ID || step.Parent != 0 && !snapshot.Step(step.Parent).Status.Finished() {
			t.Fatalf("step %+v is out of place", step)
		}
		if was := finished[step.ID]; was != nil && was != step {
			t.Fatalf("finished step %d changed", step.ID)
		}
		if step.Status.Finished() {
			finished[step.ID] = step
		}
	}
	for _, branch := range snapshot.Branches[1:] {
		// An unknown step may or may not have reached the page, so what follows it can differ.
		certain := !slices.ContainsFunc(snapshot.Path(branch.ForkStep), func(step *session.Step) bool { return step.Status == session.Unknown })
		if certain && branch.Fidelity != session.FidelityExact {
			t.Fatalf("branch %+v", branch)
		}
	}
}
