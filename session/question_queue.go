package session

import (
	"fmt"
	"slices"
	"strconv"
	"time"
)

// question is a pending item and, once given, its answer. The sharedState's lock guards it.
type question struct {
	Pending
	// ofStep is set if the loop asks, about a step that has not started.
	ofStep bool
	// navigates is set for a tab's own document. No step can run while that is
	// held, so it never goes to the background.
	navigates bool
	// scope is what an "always" would cover. It is zero if there is no such answer.
	scope ruleScope
	// body is that of a held write.
	body   *bodyView
	answer *answer
	// answered closes with the answer, for a request's goroutine.
	answered chan struct{}
}

type answer struct {
	Command
	// agent is the model to switch to, if any.
	agent Agent
	// body is what an edit sends in place of a held one.
	body []byte
	// byRule is set if a standing answer gave it.
	byRule bool
	// holdsLoop is set if the loop was waiting for this answer to a request.
	holdsLoop bool
	// done receives one value, when the answer has taken effect and is recorded.
	done chan error
}

func newAnswer(command Command, agent Agent) *answer {
	return &answer{Command: command, agent: agent, done: make(chan error, 1)}
}

func (a *answer) agrees() bool { return a.Verb == Approve || a.Verb == Continue || a.Verb == Edit }

func (a *answer) describe(q *question) string {
	verb := string(a.Verb)
	if a.Always && q.scope.words != "" {
		verb += " always (" + q.scope.words + ")"
	}
	text := a.Text
	if a.Secret {
		text = "(a secret)"
	}
	return joinNonEmpty(": ", fmt.Sprintf("%s %s %s", verb, q.Kind, q.Summary), text)
}

// questionQueue holds what waits for the operator. It is part of liveState.
type questionQueue struct {
	waiting []*question
	lastID  int
	// unrecorded counts the answers that hold the loop until they are recorded.
	unrecorded int
	rules      ruleSet
}

func (u *questionQueue) add(q *question) {
	u.lastID++
	// The letter keeps an item's id from being taken for a step's.
	q.ID, q.Since = "p"+strconv.Itoa(u.lastID), time.Now()
	u.reopen(q)
}

// reopen makes an answered question wait again, under its old id.
func (u *questionQueue) reopen(q *question) {
	q.answer, q.answered = nil, make(chan struct{})
	u.waiting = append(u.waiting, q)
}

func (u *questionQueue) remove(q *question) {
	u.waiting = slices.DeleteFunc(u.waiting, func(other *question) bool { return other == q })
}

// find returns nil if nothing waits under id.
func (u *questionQueue) find(id string) *question {
	if index := slices.IndexFunc(u.waiting, func(q *question) bool { return q.ID == id }); index >= 0 {
		return u.waiting[index]
	}
	return nil
}

func (u *questionQueue) pending() []Pending {
	var own, background []Pending
	for _, q := range u.waiting {
		if q.Background {
			background = append(background, q.Pending)
		} else {
			own = append(own, q.Pending)
		}
	}
	return append(own, background...)
}

func (u *questionQueue) blocksLoop() bool {
	return slices.ContainsFunc(u.waiting, func(q *question) bool { return !q.Background })
}

// sendToBackground lets the loop go on past what is still held when a step ends.
func (u *questionQueue) sendToBackground() {
	for _, q := range u.waiting {
		q.Background = !q.navigates
	}
}

// bringToForeground makes the loop wait for everything that is held now.
func (u *questionQueue) bringToForeground() {
	for _, q := range u.waiting {
		q.Background = false
	}
}

// makeRule adds a standing answer, and gives it to every request that waits and is covered.
func (u *questionQueue) makeRule(scope ruleScope, send bool) {
	u.rules.add(scope, send)
	for _, q := range slices.Clone(u.waiting) {
		if q.scope.key == scope.key && !q.ofStep {
			u.give(q, answerByRule(send))
		}
	}
}

func answerByRule(send bool) *answer {
	reply := newAnswer(Command{Verb: Veto}, nil)
	if reply.byRule = true; send {
		reply.Verb = Approve
	}
	return reply
}

// give answers a question and takes it off the queue.
func (u *questionQueue) give(q *question, reply *answer) {
	q.answer = reply
	close(q.answered)
	u.remove(q)
	if !q.ofStep && !q.Background {
		reply.holdsLoop = true
		u.unrecorded++
	}
}

// giveAll answers every question that matches with the same command.
func (u *questionQueue) giveAll(command Command, matches func(*question) bool) {
	for _, q := range slices.Clone(u.waiting) {
		if matches(q) {
			u.give(q, newAnswer(command, nil))
		}
	}
}
