package session

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
)

// gate is the session as its screen sees it.
type gate struct{ *services }

func (g gate) Admit(ctx context.Context, request Request) error {
	g.learnSecrets(request)
	// A message goes where its socket was already allowed to.
	if request.Method == MethodMessage {
		return g.admitWrite(ctx, request)
	}
	err := g.admitDestination(ctx, request)
	if err == nil {
		err = g.admitWrite(ctx, request)
	}
	return err
}

func (g gate) AdmitHost(host string, address netip.AddrPort) error {
	return g.sites.judgeDial(host, address)
}

func (g gate) Log(event Event) {
	// The screen may report a request before it asks about it.
	g.secrets.learnSent(event.URL, event.URL, urlTokens)
	if event.Kind == EventRefused {
		g.logRefusal(event, false)
		return
	}
	if event.Kind == EventWrite {
		g.logUnaskedWrite(event)
		return
	}
	g.journal.log.add(event)
}

func (g gate) Taping() bool         { return g.config.TapeLimit >= 0 }
func (g gate) Tape(entry TapeEntry) { g.journal.log.addTape(entry) }

func (g gate) admitDestination(ctx context.Context, request Request) error {
	origin := bySubresource
	if request.TopLevel {
		origin = byPage
	}
	site, err := g.sites.judge(request.URL, origin)
	if site != nil && !g.state.run().attended() {
		err = g.sites.unaskable(site)
	}
	if err != nil {
		return g.refuse(request, err)
	}
	if site == nil {
		return nil
	}
	mask := g.secrets.mask()
	reply, err := g.questions.hold(ctx, &question{Pending: siteQuestion(site, request.URL, mask), scope: siteScope(site, mask), navigates: true}, request.Held)
	if err != nil {
		return err
	}
	if reply.agrees() {
		g.sites.grant(site, origin, reply.Always)
	} else {
		if reply.Always {
			g.sites.refuse(site)
		}
		err = g.refuse(request, errors.New(joinNonEmpty(". ", "the operator did not allow "+site.site(), noted(reply.Text))))
	}
	return errors.Join(err, g.recordAnswer(reply))
}

func siteQuestion(site *address, url string, mask *Mask) Pending {
	url = mask.Traffic(url)
	return Pending{Kind: PendingSite, Summary: fmt.Sprintf("go to %s (%s)", mask.Text(site.site()), shorten(url)), Detail: url}
}

// recordAnswer commits an answer and tells its sender.
func (g gate) recordAnswer(reply *answer) error {
	err := g.journal.flush()
	g.questions.acknowledge(reply, err)
	return err
}

// refuse records why a request stays in, and returns why.
func (g gate) refuse(request Request, why error) error {
	g.logRefusal(Event{Kind: EventRefused, Method: request.Method, URL: request.URL, Text: why.Error()}, request.TopLevel)
	return why
}

func (g gate) logRefusal(event Event, topLevel bool) {
	g.journal.log.add(event)
	url := shorten(g.secrets.mask().Traffic(event.URL))
	refused := refusal{fmt.Sprintf("%s was refused and not sent: %s.", joinNonEmpty(" ", event.Method, url), event.Text), topLevel, !isSafeMethod(event.Method)}
	g.state.with(func(st *liveState) { st.briefing.addRefusal(refused) })
}

// maxUnaskedWrites bounds what one step records of a page that streams messages, such as a shared cursor.
const maxUnaskedWrites = 200

// logUnaskedWrite records a WebSocket message or a beacon that the screen saw leave. The event's Text is its whole body.
func (g gate) logUnaskedWrite(event Event) {
	switch count := g.journal.log.countUnasked(); {
	case count < maxUnaskedWrites:
		request := Request{Method: event.Method, URL: event.URL, Body: []byte(event.Text)}
		g.learnSecrets(request)
		g.journal.log.add(viewBody(request, request.decodeBody(), g.secrets.mask()).event())
	case count == maxUnaskedWrites:
		event.Text = "(this and the step's further messages and beacons are not listed)"
		g.journal.log.add(event)
	}
}
