// Package reask puts one recorded step to a model again, with no browser.
package reask

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

const (
	// MaxTimes bounds what one slip of the finger can cost.
	MaxTimes = 100
	// atOnce is how many calls are under way together.
	atOnce = 4
)

// Settings are what the operator says of a question. An empty one is the run's own.
type Settings struct {
	Step           session.StepID
	Model, BaseURL string
	// SystemPrompt is a file's path.
	SystemPrompt string
}

// Question is one recorded step, and the model to put it to.
type Question struct {
	Recording session.Recording
	Step      *session.Step
	// Reader reads the run. If its turns have their Wire, a model that holds one
	// conversation goes on with it, and a program's call is sent as it was.
	Reader session.Reader
	// Secrets are the run's. Their values are never sent.
	Secrets []session.Secret
	// FromProgram is set if the step's turn is a call that a program made.
	FromProgram bool

	// Model names the model that NewModel returns. That must make its calls through transport.
	Model    string
	NewModel func(transport http.RoundTripper) (llm.Model, error)
	// Edits, from [Draft.Edits], replace parts of the prompt.
	Edits Edits
}

// Ask calls the model several times. If a call fails, the report has those that did not.
func (q Question) Ask(ctx context.Context, times int) (*Report, error) {
	if times < 1 || times > MaxTimes {
		return nil, fmt.Errorf("a step can be asked 1 to %d times", MaxTimes)
	}
	frame, err := q.frame(ctx)
	if err != nil {
		return nil, err
	}
	var recordedReply string
	if q.FromProgram && q.Step.Turn != 0 {
		recorded, err := q.Reader.Turn(ctx, q.Step.Turn)
		if err != nil {
			return nil, err
		}
		recordedReply = recorded.Reply
	}
	turns := make([]*session.Turn, times)
	call := func(i int) (err error) {
		turns[i], err = q.call(ctx, frame, &rewriter{edits: q.Edits}, len(q.Edits) > 0)
		return err
	}
	// The first call goes alone: it finds a wrong key or name, and fills the server's cache.
	if err = call(0); err == nil {
		var calls errgroup.Group
		calls.SetLimit(atOnce)
		for i := 1; i < times; i++ {
			calls.Go(func() error { return call(i) })
		}
		err = calls.Wait()
	}
	return q.report(frame, turns, recordedReply), err
}

// frame returns the page that the step was decided on.
func (q Question) frame(ctx context.Context) (*session.Frame, error) {
	id := q.Step.Before
	if parent := q.Recording.Step(q.Step.Parent); q.Step.Turn != 0 && (parent == nil || parent.Turn != q.Step.Turn) {
		turn, err := q.Reader.Turn(ctx, q.Step.Turn)
		if err != nil {
			return nil, err
		}
		id = cmp.Or(turn.Frame, id)
	}
	if id == 0 {
		return nil, fmt.Errorf("step %d has no recorded page to show a model; choose another step", q.Step.ID)
	}
	return q.Reader.Frame(ctx, id)
}

// call makes one turn, which it returns with its usage even after an error. With
// afresh, a model that holds a conversation starts a new one: its earlier
// reasoning is signed, and would not be accepted after an edited prompt.
func (q Question) call(ctx context.Context, frame *session.Frame, through *rewriter, afresh bool) (*session.Turn, error) {
	model, err := q.NewModel(through)
	if err != nil {
		return nil, err
	}
	if q.FromProgram && q.Step.Turn != 0 {
		return q.repeatCall(ctx, model, through)
	}
	situation := session.Situation{
		Task: q.Recording.OnBranch(q.Step.Branch).Task, Frame: frame, Path: q.Recording.Path(q.Step.Parent),
		Instructions: q.Step.Instructions, Reader: q.Reader, Report: func(string) {},
		// The approval mode is not recorded with a step.
		Attended: slices.ContainsFunc(q.Recording.Steps, func(step *session.Step) bool { return step.DecidedBy == session.ByOperator }),
	}
	for _, secret := range q.Secrets {
		if !secret.Typed && !secret.Found && !slices.Contains(situation.Secrets, secret.Name) {
			situation.Secrets = append(situation.Secrets, secret.Name)
		}
	}
	if afresh {
		situation.Reader = withoutWire{q.Reader}
	}
	turn, err := model.Next(ctx, situation)
	if err == nil && len(turn.Proposals) == 0 {
		err = errors.New("the model proposed no action")
	}
	if err != nil && turn != nil {
		turn = &session.Turn{Usage: turn.Usage}
	}
	return turn, err
}

type withoutWire struct{ session.Reader }

func (r withoutWire) Turn(ctx context.Context, id session.TurnID) (*session.Turn, error) {
	turn, err := r.Reader.Turn(ctx, id)
	if err == nil {
		turn = new(*turn)
		turn.Wire = nil
	}
	return turn, err
}
