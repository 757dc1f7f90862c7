package program

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/tabstep/tabstep/internal/guest"
	"github.com/tabstep/tabstep/internal/program/devtools"
	"github.com/tabstep/tabstep/internal/program/recognize"
	"github.com/tabstep/tabstep/session"
)

// retryLimit is how long one step lasts while the library waits for its element to be ready.
const retryLimit = 5 * time.Second

// sending lets one approved gesture reach the page.
type sending struct {
	*track
	await guest.Await
	// fill puts a secret in the place of the {{NAME}} that the program types.
	fill func(*call)
	// modelCalls counts the program's model calls at the start. A new one ends the gesture.
	modelCalls int
	unanswered []*sentCall
}

// sender returns the function that sends the gesture. Value is the text of the session's order.
func (g *gesture) sender(value string) guest.Send {
	return func(ctx context.Context, await guest.Await) (session.Action, error) {
		g.in.queue.hold(nil)
		s := &sending{track: newTrack(g), await: await, fill: g.secretFiller(value), modelCalls: g.in.models.arrivals()}
		err := s.run(ctx)
		return s.action(), err
	}
}

func (g *gesture) secretFiller(value string) func(*call) {
	written := g.action.Value
	if g.action.Kind != session.Type || !strings.Contains(written, "{{") || g.in.redactor.Redact(written) != written {
		return func(*call) {}
	}
	inJSON := func(text string) []byte { encoded := devtools.Encode(text); return encoded[1 : len(encoded)-1] }
	return func(c *call) {
		// Playwright's script has the text in its source, and only selects the field.
		if !c.Throws {
			c.Params = bytes.ReplaceAll(c.Params, inJSON(written), inJSON(value))
		}
	}
}

func (s *sending) run(ctx context.Context) error {
	g := s.gesture
	for _, lead := range g.leads {
		if err := s.send(ctx, lead); err != nil {
			return err
		}
	}
	if err := s.begin(ctx); err != nil {
		return err
	}
	for {
		// What was sent together goes on together, since a dialog may keep the first answer back.
		next := g.in.queue.peek(ctx, 0, nil)
		if next == nil || !s.belongs(next) {
			if err := s.awaitAnswers(); err != nil {
				return err
			}
			next = g.in.queue.peek(ctx, s.patience(), func() bool {
				return g.first.client.ctx.Err() != nil || !s.expecting && g.in.models.arrivals() > s.modelCalls
			})
		}
		if next == nil || !s.belongs(next) {
			return context.Cause(ctx)
		}
		g.in.queue.remove(next)
		s.note(next)
		if err := s.send(ctx, next); err != nil {
			return err
		}
	}
}

// begin sends the first call, and again each time that the library finds its element not ready.
func (s *sending) begin(ctx context.Context) error {
	g := s.gesture
	for c, deadline := g.first, time.Now().Add(retryLimit); ; {
		s.note(c)
		if err := s.send(ctx, c); err != nil || c.Input != recognize.NoInput && c.Progress == nil {
			return err
		}
		sent := s.unanswered[len(s.unanswered)-1]
		if err := s.awaitAnswers(); err != nil {
			return err
		}
		if problem := problemIn(sent.reply); problem != "" {
			return session.Miss("the browser answered the program: " + problem)
		}
		progress, reason := recognize.Complete, ""
		if c.Progress != nil {
			progress, reason = c.Progress(sent.reply.Result)
		}
		if s.expecting = progress == recognize.InputFollows; progress != recognize.NotReady {
			return nil
		}
		if c = g.in.queue.peek(ctx, expectWait, nil); c == nil || time.Now().After(deadline) || !g.isRetry(ctx, c) {
			return session.Miss(fmt.Sprintf("the program did not act on the element, because %s", reason))
		}
		g.in.queue.remove(c)
	}
}

func (g *gesture) isRetry(ctx context.Context, c *call) bool {
	if c.Action.Kind != g.first.Action.Kind || c.Action.Value != g.first.Action.Value {
		return false
	}
	node, _ := c.node(ctx) // an element that has gone is no match
	return node == g.place.Node
}

// problemIn returns the first line of a protocol error or of a script's exception, or "".
func problemIn(reply devtools.Message) string {
	problem := devtools.Decode[struct {
		ExceptionDetails struct{ Exception struct{ Description string } }
	}](reply.Result).ExceptionDetails.Exception.Description
	if reply.Error != nil {
		problem = reply.Error.Message
	}
	line, _, _ := strings.Cut(problem, "\n")
	return line
}

func (s *sending) send(ctx context.Context, c *call) error {
	s.fill(c)
	sent, err := c.send(ctx)
	if err != nil {
		c.refuse("tabstep: the operator stopped the run in the middle of this action")
		return err
	}
	s.unanswered = append(s.unanswered, sent)
	// Input takes another way into the page than calls do, and would overtake the focus.
	if c.Input == recognize.Focus && c != s.gesture.first {
		return s.awaitAnswers()
	}
	return nil
}

func (s *sending) awaitAnswers() error {
	// A client that has gone gets no more answers, and neither do we.
	gone := s.gesture.first.client.ctx.Done()
	for _, sent := range s.unanswered {
		over := make(chan struct{})
		go func() {
			defer close(over)
			select {
			case <-sent.done:
			case <-gone:
			}
		}()
		if err := s.await(over); err != nil {
			return err
		}
		select {
		case <-sent.done:
		default:
			return errClientGone
		}
	}
	s.unanswered = nil
	return nil
}

// errClientGone ends a gesture whose calls were sent, and whose answers will never come.
const errClientGone = session.Miss("the program closed its connection before the browser had answered; the action may have taken effect")
