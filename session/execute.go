package session

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// executor dispatches a step that may run, and judges what came of it.
type executor struct {
	*services
	page     *livePage
	path     *stepPath
	guards   *guardState
	outcomes *outcomes
}

// execute dispatches a step that may run, observes, and records the result.
func (e *executor) execute(a *attempt) error {
	work := e.state.run().work
	baseline, err := e.lastLook(a)
	if err != nil {
		return err
	}
	if a.step.Action.Kind.endsTask() {
		return e.finishTask(a)
	}
	if err := e.life.orInterrupted(work, work.Err()); err != nil {
		return err
	}
	a.step.Status, a.step.Started = Running, time.Now()
	err = e.path.commitStep(a, stepCommit{publish: func(st *liveState) {
		st.briefing.noticeRefusals()
		st.apply(startedActing)
		e.journal.log.startStep(a.step.ID)
	}})
	if err != nil {
		return err
	}
	if work.Err() != nil {
		return e.path.reject(a, Withdrawn, ByOperator, "Not executed: the operator stopped the run first.")
	}
	e.inputs.expect(&a.step)
	standstill := func(st *liveState) time.Duration { return st.clock.standstill() }
	before := read(e.state, standstill)
	outcome, err := e.config.Screen.Do(work, a.order)
	a.step.Held = read(e.state, standstill) - before
	if outcome.Action != nil {
		e.amend(a, *outcome.Action)
	}
	miss, missed := errors.AsType[Miss](err)
	if err != nil && (!missed || work.Err() != nil) {
		return e.finishInterrupted(a, e.life.orInterrupted(work, err))
	}
	e.state.apply(startedObserving)
	after, err := e.page.observe(e.life.ctx)
	if err != nil {
		return e.finishInterrupted(a, err)
	}
	return e.finish(a, e.judge(a, outcome, miss, baseline, after), after)
}

// lastLook returns the page as it is just before the dispatch, having checked
// that it is still what the operator approved.
func (e *executor) lastLook(a *attempt) (*Frame, error) {
	select {
	case <-a.proposal.Withdraw:
		return nil, takenBack()
	default:
	}
	if err := e.page.thaw(); err != nil {
		return nil, err
	}
	approved, active := a.step.DecidedBy == ByOperator && !a.step.Manual, e.page.wasActive()
	if !approved && !active {
		return e.page.frame, nil
	}
	now, err := e.page.look()
	if err == nil && approved {
		err = e.recheck(a, now)
	}
	// A rewind to this step needs the page as the step found it, to check its own against.
	if err == nil && active && now != e.page.frame {
		err = e.page.show(now, nil)
	}
	return now, err
}

// judge sets the step's status and result from all that followed the action.
func (e *executor) judge(a *attempt, outcome Outcome, miss Miss, baseline, after *Frame) guardVerdict {
	step, kind := &a.step, a.step.Action.Kind
	step.Changed = Changed(baseline.Picture, after.Picture)
	moved := step.Changed
	if len(outcome.Restless) > 0 {
		moved = changedOutside(baseline.Picture, after.Picture, outcome.Restless)
	}
	repainted := moved > e.guards.NoChange
	refusals := read(e.state, func(st *liveState) []refusal { return st.briefing.takeRefusals() })

	sentences := slices.Concat([]string{sentence(string(miss)), outcome.Text}, outcome.Effects, describeRefusals(refusals))
	if repainted && !kind.has(reads) {
		sentences = append(sentences, percent(step.Changed)+" of the picture changed.")
	}
	switch {
	case slices.ContainsFunc(refusals, func(r refusal) bool { return r.topLevel }) && !kind.Passive():
		step.Status = Blocked
	case miss != "":
		step.Status = Failed
	case after.Problem != "" && baseline.Problem == "":
		step.Status = Failed
	case kind.Passive() || kind == JavaScript || repainted || len(outcome.Effects)+len(refusals) > 0:
		step.Status = OK
	default:
		step.Status = NoEffect
		sentences = append(sentences, "Nothing changed on the page.")
	}
	if outcome.Busy {
		sentences = append(sentences, "The page was still busy when the wait for it ended.")
	}
	if !strings.Contains(string(miss), after.Problem) {
		sentences = append(sentences, sentence("The page cannot be read: "+after.Problem))
	}

	var stuck guardVerdict
	if !kind.Passive() && !step.Manual {
		page := after.fingerprint()
		stuck = e.guards.note(guardStep{
			action: step.Action.signature(), page: page, missed: !step.Status.Succeeded(),
			changed: step.Status == OK && (repainted || page != baseline.fingerprint()),
		})
	}
	separator := " "
	if kind.has(reads) {
		separator = "\n"
	}
	result := joinNonEmpty(separator, sentences...) + stuck.advice()
	if step.Status.Succeeded() {
		result += replacedNote(e.secrets.mask().Step(step))
	}
	step.Result = a.editNote() + e.inputs.maskPieces(result)
	return stuck
}

// finish commits an executed step with the frame that followed it.
func (e *executor) finish(a *attempt, stuck guardVerdict, after *Frame) error {
	a.step.After, a.step.URL, a.step.Ended = after.ID, after.URL, time.Now()
	if err := e.path.commitStep(a, stepCommit{after: after, publish: endStep}); err != nil {
		return err
	}
	return e.enforceGuard(stuck)
}

// finishInterrupted records a step that a stop or a lost screen cut short.
func (e *executor) finishInterrupted(a *attempt, cause error) error {
	why := "The operator stopped the run"
	if !errors.Is(cause, errInterrupted) && !errors.Is(cause, errQuit) {
		why = fmt.Sprintf("The run broke off (%v)", cause)
	}
	a.step.Status = Unknown
	a.step.Result = a.editNote() + why + " in the middle of this action. It may have taken effect in part or in full: look at the page before you repeat it."
	if errors.Is(cause, errInterrupted) {
		if after := e.page.lookAtStoppedPage(); after != nil {
			a.step.Changed = Changed(e.page.frame.Picture, after.Picture)
			return e.finish(a, guardVerdict{}, after)
		}
	}
	a.step.URL, a.step.Ended = e.page.frame.URL, time.Now()
	if err := e.path.commitStep(a, stepCommit{publish: endStep}); err != nil {
		return err
	}
	return cause
}

// endStep lets the loop go on past the requests that are still held.
func endStep(st *liveState) { st.questions.sendToBackground() }

// finishTask records a done or fail step and the branch's outcome as one. Done runs the checks first.
func (e *executor) finishTask(a *attempt) error {
	e.state.apply(startedObserving)
	step := &a.step
	status, summary, result := RunNeedsHuman, joinNonEmpty(": ", "the agent gave up", step.Action.Value), "The task is given up."
	if step.Manual || step.Proposed != nil {
		summary = joinNonEmpty(": ", "the operator gave up", step.Action.Value)
	}
	var checks []Check
	if step.Action.Kind == Done {
		unsent := e.page.unsentWrites()
		var err error
		if status, checks, err = e.page.runChecks(); err != nil {
			return err
		}
		summary = joinNonEmpty("; ", summarize(step.Action.Value, checks), unsent)
		result = joinNonEmpty(" ", "Done.", summary)
	}
	after, err := e.page.observe(e.life.ctx)
	if err != nil {
		return err
	}
	if !step.Manual && read(e.state, func(st *liveState) bool { return len(st.briefing.instructions) > 0 }) {
		return &rejection{Withdrawn, ByOperator, "Not executed: the operator has given an instruction that you have not read yet."}
	}
	step.Status, step.Result, step.After, step.URL, step.Ended = OK, a.editNote()+result, after.ID, after.URL, time.Now()
	return e.path.commitStep(a, stepCommit{after: after, edit: outcome(status, summary, checks), publish: func(st *liveState) { st.apply(outcomeRecorded) }})
}

// reject finishes a step that was refused, and counts a miss towards the guards.
func (e *executor) reject(a *attempt, refused *rejection) error {
	var stuck guardVerdict
	if refused.status == Failed || refused.status == Blocked {
		stuck = e.guards.note(guardStep{action: a.step.Action.signature(), page: e.page.frame.fingerprint(), missed: true})
	}
	if err := e.path.reject(a, refused.status, refused.by, refused.result+stuck.advice()); err != nil {
		return err
	}
	return e.enforceGuard(stuck)
}

func (e *executor) enforceGuard(verdict guardVerdict) error {
	if !verdict.tripped {
		return nil
	}
	e.guards.reset()
	return e.outcomes.needHuman("the agent is stuck: " + verdict.symptom)
}
