package session

import (
	"errors"
	"slices"
)

// This file serves agents that drive the page by themselves, as a supervised
// program does, and that the session lets act instead of acting for them.

// Observed is the decider of a step that had happened before the session knew of
// it, so that nobody could be asked. Its requests still passed the gate.
const Observed Decider = "observed"

// The kinds of event that hold a supervised program's output.
const (
	EventStdout EventKind = "stdout"
	EventStderr EventKind = "stderr"
)

// UnknownText is the Value of a type action whose text is known only once it is typed. See [Outcome.Action].
const UnknownText = "…"

// ErrNoAction tells the session that the agent has nothing to propose yet. A
// turn that comes with it is recorded, and the agent is asked again.
var ErrNoAction = errors.New("the agent has no action yet")

// AgentFailure is the error of an agent that has ended badly, and cannot be
// asked again. The run ends as failed, with this text as its summary.
type AgentFailure string

func (f AgentFailure) Error() string { return string(f) }

// rewindPointer is a Screen that can go back only to certain steps.
type rewindPointer interface {
	// RewindPoint returns the latest of those that is not after step.
	RewindPoint(recording *Recording, step StepID) StepID
}

// recordObserved makes a step of what has already happened. Its frame before is
// the last one that was recorded.
func (r *stepRunner) recordObserved(a *attempt) error {
	a.step.Before, a.step.DecidedBy = r.page.frame.ID, Observed
	a.order = Order{Step: a.step.ID, Action: a.step.Action}
	return r.executor.execute(a)
}

// sentUnseenBy returns a test for the writes that an observed step may have sent.
// They left before it was a step, so they carry the id of the step before it.
func (r Recording) sentUnseenBy(id StepID) func(write Event) bool {
	if r.Step(id).DecidedBy != Observed {
		return func(Event) bool { return false }
	}
	var previous Step
	for _, step := range r.Path(r.Step(id).Parent) {
		if !step.Started.IsZero() {
			previous = *step
		}
	}
	return func(write Event) bool { return write.Step == previous.ID && write.At.After(previous.Ended) }
}

// amend records the action as the screen says that it turned out.
func (e *executor) amend(a *attempt, done Action) {
	a.step.Action, a.step.Reason = done, done.Reason
	if kind := e.inputs.secretKind(a.step.Target); kind != "" && done.entersLiteralText() {
		e.path.preparer.hideTyped(a, a.step.Target, kind)
	}
	e.inputs.expect(&a.step)
}

// startAtFirstSite makes a URL's site the start site, if the policy asks for that and there is none yet.
func (s *services) startAtFirstSite(url string) {
	// A link-local address serves cloud credentials, and only the operator may name one.
	if place, err := addressOf(url); s.config.Policy.StartAtFirstSite && err == nil && !place.ip().IsLinkLocalUnicast() {
		s.sites.startAt(url)
	}
}

// restoreFirstSite gives a fork the start site of the steps that it keeps.
func (s *services) restoreFirstSite(path []*Step) {
	if at := slices.IndexFunc(path, func(step *Step) bool { return step.Action.opensURL() && !step.Started.IsZero() }); at >= 0 {
		s.startAtFirstSite(path[at].Action.Value)
	}
}
