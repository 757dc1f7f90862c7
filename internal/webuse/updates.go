package webuse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/session"
)

// position is how much of a run the caller has been told.
type position struct {
	branch session.BranchID
	steps  int
}

// outdatedBy reports whether the operator has rewound or acted since.
func (k position) outdatedBy(snapshot *session.Snapshot) bool {
	return snapshot.Branch > k.branch || slices.ContainsFunc(k.unseen(snapshot), func(step *session.Step) bool { return step.Manual })
}

func (k position) unseen(snapshot *session.Snapshot) []*session.Step {
	return snapshot.Steps[min(k.steps, len(snapshot.Steps)):]
}

// updates tells, once, what the operator and the session did.
func (r *servedRun) updates(now *runView) string {
	var lines []string
	if now.Branch > r.known.branch {
		lines = append(lines, describeNewBranches(&now.Snapshot, r.known.branch))
		r.known.branch, r.shown = now.Branch, nil
	}
	for _, step := range r.known.unseen(&now.Snapshot) {
		if !step.Status.Finished() {
			break
		}
		if step.Manual && step.Branch == now.Branch {
			lines = append(lines, describeStep(step))
		}
		r.known.steps++
	}
	lines = append(lines, r.agent.TakeMessages()...)
	if names := r.agent.SecretNames(); len(names) > 0 && !r.toldSecrets {
		r.toldSecrets = true
		lines = append(lines, "To type a secret, write its placeholder as the value: {{"+strings.Join(names, "}}, {{")+"}}.")
	}
	return strings.Join(lines, "\n")
}

// describeNewBranches tells of the latest rewind since the known branch, or else that the run goes on.
func describeNewBranches(snapshot *session.Snapshot, known session.BranchID) string {
	for _, branch := range slices.Backward(snapshot.Branches[known:]) {
		if branch.ForkStep != 0 {
			return describeRewind(snapshot, branch)
		}
	}
	return "The operator has reopened the finished run, so it takes actions again."
}

func describeRewind(snapshot *session.Snapshot, branch session.Branch) string {
	text := fmt.Sprintf("The operator rewound the browser to just before step %d", branch.ForkStep)
	if step := snapshot.Step(branch.ForkStep); step != nil {
		text += " (" + step.Headline() + ")"
	}
	text += ". That step and the later ones are undone in the page, and earlier refs may be stale."
	if branch.Fidelity == session.FidelityDiverged {
		text += " The rebuilt page differs from the recorded one."
	}
	if writes := snapshot.WritesUndoneBy(branch.ForkStep); len(writes) > 0 {
		sent := make([]string, len(writes))
		for i, write := range writes {
			sent[i] = write.Method + " " + write.URL
		}
		text += " The server still has: " + strings.Join(abridge(sent, 5), ", ") + "."
	}
	return text
}

// describeHalt says why the run takes no actions, if that is so.
func describeHalt(now *runView) string {
	why := ""
	if now.Notice != "" {
		why = " (" + now.Notice + ")"
	}
	switch {
	case now.ended:
		return strings.TrimSpace(fmt.Sprintf("Run %s has ended as %s. %s", now.ID, now.Status, now.Summary))
	case now.State == session.StateStopped:
		return "The run is stopped" + why + ". Nothing runs until the operator resumes it; tell the user, and do not work around it."
	case now.State == session.StatePaused:
		return "The run is paused" + why + ". An action waits until the operator resumes it."
	case now.State == session.StateDone && now.Status != session.RunDone:
		return "The run needs a human and takes no more actions: " + now.Summary
	case now.State == session.StateDone:
		return "The task is marked done, so this run takes no more actions. Send close; the call after that starts a new run."
	}
	return ""
}

// waitingFor says what keeps a job from finishing, and whether that is a person.
func waitingFor(j *job, now *runView) (what string, human bool) {
	for _, pending := range now.Queue {
		switch {
		case pending.Background:
		case pending.Kind == session.PendingQuestion:
			return "waiting for the operator's answer to your question", true
		case pending.Kind == session.PendingRequest:
			return "the page's request is held, unsent, for the operator's approval: " + pending.Summary, true
		default:
			return "waiting for the operator's approval: " + pending.Summary, true
		}
	}
	switch now.State {
	case session.StatePaused:
		return "the run is paused until the operator resumes it", true
	case session.StateRewinding:
		return "the operator is rewinding the browser", true
	}
	if step := j.Step(&now.Snapshot); step != nil && step.Status == session.Running {
		return "still running: " + step.Headline(), false
	}
	return "the browser is busy", false
}

// attachHint names the command that opens the operator's UI.
func attachHint(now *runView) string {
	return "The user can answer by running `tabstep attach " + now.ID + "` in a terminal."
}

// pending is the answer for a job that outlasted its call.
func pending(j *job, now *runView) answer {
	what, human := waitingFor(j, now)
	text := "pending, not executed: " + what + "."
	if step := j.Step(&now.Snapshot); step != nil && !step.Started.IsZero() {
		text = "pending, not finished: " + what + "."
	}
	if human {
		text += "\n" + attachHint(now)
	}
	text += fmt.Sprintf("\nDo not send it again. Get its outcome with {\"command\":\"wait\",\"id\":%q}.", j.ID)
	return answer{text: text, structured: func(text string) any {
		return struct {
			Status  string `json:"status"`
			ID      string `json:"id"`
			Message string `json:"message"`
		}{"pending", j.ID, text}
	}}
}
