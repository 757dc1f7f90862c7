package session

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// answerStem starts the name of an answer that is a secret.
const answerStem = "ANSWER"

// asker puts the agent's own questions to the operator.
type asker struct {
	*services
	page     *livePage
	path     *stepPath
	approver *approver
}

// ask takes an Ask step to its result, which is the operator's answer.
func (k *asker) ask(a *attempt) error {
	text := a.step.Action.Value
	if !k.state.run().attended() {
		return k.endUnanswered(a)
	}
	pending := Pending{Kind: PendingQuestion, Step: a.step.ID, Summary: k.secrets.mask().Text(text), YesOrNo: a.proposal.NeedsYes}
	q := &question{Pending: pending, ofStep: true}
	err := k.path.commitStep(a, stepCommit{publish: func(st *liveState) {
		st.apply(startedWaiting)
		st.questions.add(q)
	}})
	if err != nil {
		return err
	}
	reply, err := k.approver.awaitAnswer(a, q)
	if err != nil {
		return err
	}
	answer := reply.Text
	switch {
	case reply.Verb == AskAgain:
		return k.approver.obey(a, reply)
	case reply.Verb == Veto || q.YesOrNo && !reply.agrees() && !meansYes(answer):
		return refusedToAnswer(a, q, answer)
	case q.YesOrNo:
		answer = "yes"
	case reply.Secret:
		answer = k.keepSecret(a, answer)
	}
	step := &a.step
	step.Status, step.DecidedBy, step.Note, step.Result = OK, ByOperator, answer, "The operator answered: "+answer
	if reply.Secret {
		step.Result += "\nThat stands for a secret. To enter it, type the placeholder exactly."
	}
	step.After, step.URL, step.Ended = k.page.frame.ID, k.page.frame.URL, time.Now()
	return k.path.commitStep(a, stepCommit{publish: func(st *liveState) { st.apply(startedObserving) }})
}

func meansYes(answer string) bool {
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}

func refusedToAnswer(a *attempt, q *question, note string) *rejection {
	a.step.Note = note
	result := "The operator declined to answer."
	if q.YesOrNo {
		result = "The operator did not agree."
	}
	return &rejection{Vetoed, ByOperator, joinNonEmpty(" ", result, noted(note))}
}

// keepSecret makes an answer a secret, to be committed with the step, and returns its placeholder.
func (k *asker) keepSecret(a *attempt, value string) string {
	for number := 1; ; number++ {
		secret := Secret{Name: fmt.Sprintf("%s_%d", answerStem, number), Value: value}
		if _, taken := k.secrets.find(secret.Name); !taken {
			k.secrets.add(secret)
			a.secrets = append(a.secrets, secret)
			return placeholder(secret.Name)
		}
	}
}

// endUnanswered records the question and the run's outcome as one.
func (k *asker) endUnanswered(a *attempt) error {
	step := &a.step
	step.Status, step.DecidedBy, step.Result = Blocked, ByPolicy, "This run has no operator to answer, so it ends here."
	step.After, step.URL, step.Ended = k.page.frame.ID, k.page.frame.URL, time.Now()
	return k.path.commitStep(a, stepCommit{
		edit:    outcome(RunNeedsHuman, "the agent asks: "+step.Action.Value, nil),
		publish: func(st *liveState) { st.apply(outcomeRecorded) },
	})
}

// checkAnswerKind says why a command cannot answer that kind of pending item.
func checkAnswerKind(pending Pending, command Command) error {
	switch isQuestion := pending.Kind == PendingQuestion; {
	case !isQuestion && command.Verb == Answer:
		return fmt.Errorf("%s is a %s, not a question of the agent's; approve or veto it", pending.ID, pending.Kind)
	case !isQuestion || command.Verb == Veto && !command.Secret || command.Verb == AskAgain && !command.Secret:
		return nil
	case pending.YesOrNo && (command.Secret || command.Verb == Edit):
		return errors.New("this question takes yes or no")
	case command.Verb != Answer && !pending.YesOrNo:
		return fmt.Errorf("%s is a question of the agent's; answer it, or veto it to decline", pending.ID)
	case command.Verb == Answer && strings.TrimSpace(command.Text) == "":
		return errors.New("an answer needs some text; to give none, veto the question")
	}
	return nil
}
