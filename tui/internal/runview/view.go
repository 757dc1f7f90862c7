// Package runview holds what the viewer knows about a run: the newest snapshot,
// the selected step and the question that an answer would go to. Panes and
// dialogs read it; only the viewer changes it.
package runview

import (
	"fmt"
	"slices"
	"time"

	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/format"
)

// View is a run's newest snapshot, and the operator's place in it.
type View struct {
	session.Snapshot
	Cursor Cursor
	// Version counts the snapshots taken in.
	Version int

	// chosen is the queue item that the operator picked over the first.
	chosen string
}

// New starts at the first step of a recording, or follows a run that is still going.
func New(snapshot session.Snapshot) *View {
	v := &View{Snapshot: snapshot}
	v.Cursor = Cursor{Position: 1, Following: snapshot.Live || snapshot.Status == session.RunLive, snapshot: &v.Snapshot}
	v.Cursor.sync()
	return v
}

// Update takes in a new snapshot.
func (v *View) Update(snapshot session.Snapshot) {
	v.Snapshot = snapshot
	v.Version++
	v.Cursor.sync()
}

// AtLiveEdge reports whether the screen shows the live page rather than a recording.
func (v *View) AtLiveEdge() bool { return v.Live && v.Cursor.Following }

// Question returns the item that the operator's answer would go to, or nil.
func (v *View) Question() *session.Pending {
	queue := v.Queue
	if !v.AtLiveEdge() || len(queue) == 0 {
		return nil
	}
	return &queue[max(slices.IndexFunc(queue, func(item session.Pending) bool { return item.ID == v.chosen }), 0)]
}

// NextQuestion goes to the live step, and picks the next item of the queue, which must not be empty.
func (v *View) NextQuestion() {
	next := 0
	if question := v.Question(); question != nil {
		next = slices.IndexFunc(v.Queue, func(item session.Pending) bool { return item.ID == question.ID }) + 1
	}
	v.chosen = v.Queue[next%len(v.Queue)].ID
	v.Cursor.Follow()
}

// AsksAboutNetwork reports whether the question is about a held request or a new site.
func (v *View) AsksAboutNetwork() bool {
	question := v.Question()
	return question != nil && (question.Kind == session.PendingRequest || question.Kind == session.PendingSite)
}

// AgentAsks reports whether the question is the agent's own.
func (v *View) AgentAsks() bool {
	question := v.Question()
	return question != nil && question.Kind == session.PendingQuestion
}

// WaitingStep returns the step that the question is about, or nil if it is about
// the page's own request. A navigate to a new site is asked as a site.
func (v *View) WaitingStep() *session.Step {
	question := v.Question()
	if question == nil || question.Kind == session.PendingRequest {
		return nil
	}
	if step := v.Step(question.Step); step != nil && step.Status == session.Waiting {
		return step
	}
	return nil
}

// Busy reports whether the run is at work, and needs no answer to go on.
func (v *View) Busy() bool {
	switch v.State {
	case session.StateObserving, session.StateThinking, session.StateActing, session.StateRewinding:
		return len(v.Queue) == 0 || v.Queue[0].Background
	}
	return false
}

// Finished reports whether a live run's task has ended.
func (v *View) Finished() bool {
	return v.State == session.StateDone || v.State == session.StateFailed
}

// Halted reports whether the run is paused or stopped.
func (v *View) Halted() bool {
	return v.State == session.StatePaused || v.State == session.StateStopped
}

// Outcome is the run as seen from the branch in view: its task, status, summary, agent, checks and usage.
func (v *View) Outcome() session.Run { return v.OnBranch(v.Cursor.Branch).Run }

// OnLiveBranch reports whether the branch in view is the one that is, or was last, live.
func (v *View) OnLiveBranch() bool { return v.Cursor.Branch == max(v.Branch, 1) }

// Comparison is how the branch in view was rebuilt.
func (v *View) Comparison() session.Comparison {
	if index := int(v.Cursor.Branch) - 1; index < len(v.Branches) {
		return v.Branches[index].Comparison
	}
	return session.Comparison{}
}

// EventStep is the step whose events are shown. For one that has yet to run, it
// is the last that ran: what led to this page.
func (v *View) EventStep() session.StepID {
	step := v.Cursor.Step()
	if step == nil || step.Status != session.Waiting {
		return v.Cursor.StepID()
	}
	for step != nil && step.Started.IsZero() {
		step = v.Step(step.Parent)
	}
	if step == nil {
		return 0
	}
	return step.ID
}

// FailedChecks counts the checks that did not pass.
func (v *View) FailedChecks() (count int) {
	for _, check := range v.Outcome().Checks {
		if !check.Passed {
			count++
		}
	}
	return count
}

// Totals gives the steps, tokens, cost and time so far.
func (v *View) Totals() []string {
	snapshot := &v.Snapshot
	steps := format.Plural(len(snapshot.Steps), "step")
	if limit := snapshot.Limits.Steps; limit > 0 {
		steps = fmt.Sprintf("%d/%d steps", len(snapshot.Steps), limit)
	}
	// Limits are on what all branches spend, so the live one shows the whole run's.
	usage := format.UsageWords(snapshot.Usage, snapshot.Limits)
	if !v.OnLiveBranch() {
		steps, usage = format.Plural(len(v.Cursor.Steps), "step"), format.UsageWords(v.Outcome().Usage, session.Limits{})
	}
	totals := append([]string{steps}, usage...)
	if elapsed := v.runningTime().Truncate(time.Second); elapsed > 0 {
		totals = append(totals, elapsed.String())
	}
	return totals
}

func (v *View) runningTime() time.Duration {
	snapshot, own := &v.Snapshot, v.Outcome()
	switch {
	case !snapshot.ElapsedAt.IsZero():
		return snapshot.Elapsed + time.Since(snapshot.ElapsedAt)
	case !snapshot.Live && !own.Ended.IsZero() && !own.Started.IsZero():
		return own.Ended.Sub(own.Started)
	}
	return snapshot.Elapsed
}

// AnswerWords names what approving and vetoing would do now. Both are empty if neither applies.
func (v *View) AnswerWords() (yes, no string) {
	question := v.Question()
	switch {
	case question != nil && question.Kind == session.PendingRequest:
		return "send", "drop"
	case question != nil && question.Kind == session.PendingSite:
		return "allow once", "refuse"
	case v.AgentAsks() && question.YesOrNo:
		return "yes", "no"
	case v.AgentAsks():
		return "answer", "decline"
	case question != nil || v.AtLiveEdge() && !v.Halted() && !v.Finished():
		return "approve", "veto"
	}
	return "", ""
}
