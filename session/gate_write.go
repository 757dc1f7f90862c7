package session

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
)

// MaxReadBody is the size past which a Screen hands a body over unread; see [Request.UnreadSize].
const MaxReadBody = 8 << 20

// MessageGate is the [Gate] of a session. If HoldsMessages is true, the screen
// asks Admit about each WebSocket message that is no heartbeat, with the method
// [MethodMessage], and about messages and beacons one at a time and in order.
type MessageGate interface {
	Gate
	HoldsMessages() bool
}

func (g gate) HoldsMessages() bool { return g.config.HoldMessages }

// learnSecrets comes before anything of a request is logged or shown.
func (g gate) learnSecrets(request Request) {
	body := string(request.Body[:min(len(request.Body), maxScannedBody)])
	g.secrets.learnSent(request.URL, request.URL, urlTokens)
	g.secrets.learnSent(request.URL, body, allTokens)
	for name, value := range request.Headers {
		if token, bears := strings.CutPrefix(value, "Bearer "); bears && strings.EqualFold(name, "Authorization") {
			g.secrets.learnSent(request.URL, "access_token="+token, allTokens)
		}
	}
	g.inputs.seeSent(request.URL)
	g.inputs.seeSent(body)
}

func (g gate) admitWrite(ctx context.Context, request Request) error {
	if !request.changesState() {
		return nil
	}
	body := request.decodeBody()
	// What a page sends as it first loads is no step's doing.
	if why := request.harmless(body, g.config.HoldMessages && g.journal.log.currentStep() != 0); why != "" {
		g.journal.log.add(Event{Kind: EventRequest, Method: request.Method, URL: request.URL, Text: "passed unasked: " + why})
		return nil
	}
	view := viewBody(request, body, g.secrets.mask())
	if !g.config.HoldWrites {
		// Recorded before it leaves, so that a crash cannot hide a write.
		return g.journal.commitEvent(view.event())
	}
	q := g.writeQuestion(view)
	reply, err := g.questions.hold(ctx, q, request.Held)
	switch {
	case err != nil:
		// A screen reports a lost message itself, as it may be lost before it is asked about.
		if g.life.cause() == nil && request.Method != MethodMessage {
			_ = g.refuse(request, errors.New("its page cancelled it, or was closed, while it was held"))
		}
		return err
	case reply.agrees() && reply.Verb == Edit && !bytes.Equal(reply.body, request.Body):
		g.sendEdited(view, reply.body)
	case reply.agrees():
		g.journal.log.add(view.event())
	case reply.byRule:
		err = g.refuse(request, errors.New("the operator drops every request of this kind"))
	default:
		err = g.refuse(request, errors.New(joinNonEmpty(". ", "the operator dropped it", noted(reply.Text))))
	}
	return errors.Join(err, g.recordAnswer(reply))
}

func (v *bodyView) event() Event {
	return Event{Kind: EventWrite, Method: v.request.Method, URL: v.request.URL, Text: v.brief()}
}

func (g gate) writeQuestion(view *bodyView) *question {
	scope := view.request.scope(view.body, view.mask)
	write := view.held(scope, g.inputs.roles(), typedTexts(g.state.recording().Steps))
	method := write.Method
	if write.Override != "" {
		method += " (as " + write.Override + ")"
	}
	pending := Pending{Kind: PendingRequest, Summary: joinNonEmpty(" ", method, write.URL, view.brief()), Detail: view.whole(), Write: write}
	return &question{Pending: pending, scope: scope, body: view, navigates: view.request.TopLevel}
}

// sendEdited replaces a held body, records both forms of it, and tells the agent.
func (g gate) sendEdited(original *bodyView, body []byte) {
	request := original.request
	request.Body = body
	request.Replace(body)
	g.learnSecrets(request)
	edited := viewBody(request, request.decodeBody(), g.secrets.mask())
	g.journal.log.add(Event{
		Kind: EventOperator, Method: request.Method, URL: request.URL,
		Text: fmt.Sprintf("edited the body. The page's:\n%s\nSent instead:\n%s", original.whole(), edited.whole()),
	})
	g.journal.log.add(edited.event())
	told := fmt.Sprintf("The operator edited the body of %s %s before it was sent; it was sent as: %s.", request.Method, shorten(edited.mask.Traffic(request.URL)), edited.brief())
	g.state.with(func(st *liveState) { st.briefing.addRefusal(refusal{sentence: told}) })
}
