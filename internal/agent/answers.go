package agent

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tabstep/tabstep/session"
)

// In a script, {{ANSWER_2}} stands for the answer to the second ask on the path.
// A recording numbers its secret answers across all branches instead.
var answerMark = regexp.MustCompile(`\{\{ANSWER_(\d+)\}\}`)

// WasAsked reports whether a step is a question that the operator answered or declined.
func WasAsked(step *session.Step) bool {
	return step.Action.Kind == session.Ask && (step.Status.Succeeded() || step.Status == session.Vetoed)
}

// Answers holds the ask steps of a path, in order.
type Answers struct{ asks []*session.Step }

// Add counts step, if it is an ask.
func (a *Answers) Add(step *session.Step) {
	if step.Action.Kind == session.Ask {
		a.asks = append(a.asks, step)
	}
}

// Numbered returns a recorded action as a script writes it: an answer that it
// types becomes the placeholder of that answer's position.
func (a *Answers) Numbered(action session.Action) session.Action {
	var secrets []string
	for i, ask := range a.asks {
		mark := fmt.Sprintf("{{ANSWER_%d}}", i+1)
		if answerMark.MatchString(ask.Note) {
			secrets = append(secrets, ask.Note, mark)
		}
	}
	renumber := strings.NewReplacer(secrets...)
	action.Value, action.Answer = renumber.Replace(action.Value), renumber.Replace(action.Answer)
	return action
}

// withAnswers returns a script's proposal with the operator's answers filled in.
// A secret answer is itself a placeholder, which the session fills in later.
func withAnswers(proposal session.Proposal, path []*session.Step) session.Proposal {
	var answers Answers
	for _, step := range path {
		if WasAsked(step) {
			answers.Add(step)
		}
	}
	if len(answers.asks) == 0 {
		return proposal // such a name may be that of a --secret
	}
	fill := func(mark string) string {
		number, _ := strconv.Atoi(answerMark.FindStringSubmatch(mark)[1])
		if number < 1 || number > len(answers.asks) || !answers.asks[number-1].Status.Succeeded() {
			proposal.Problem = "Not executed: " + mark + " stands for the answer to a question that was not answered."
			return mark
		}
		return answers.asks[number-1].Note
	}
	action := &proposal.Action
	for _, text := range []*string{&action.Value, &action.Answer, &action.Name, &action.Until} {
		*text = answerMark.ReplaceAllStringFunc(*text, fill)
	}
	return proposal
}
