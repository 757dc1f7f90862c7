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
	if event.Kind == EventRefused {
		g.logRefusal(event, false)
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
	reply, err := g.questions.hold(ctx, &question{Pending: siteQuestion(site, request.URL, g.secrets.mask()), topic: site.site(), navigates: true}, request.Held)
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
	return errors.Join(err, g.recordAnswer(reply, site.site()))
}

func siteQuestion(site *address, url string, mask *Mask) Pending {
	url = mask.Text(url)
	return Pending{Kind: PendingSite, Summary: fmt.Sprintf("go to %s (%s)", mask.Text(site.site()), shorten(url)), Detail: url}
}

// recordAnswer commits an answer and tells its sender.
func (g gate) recordAnswer(reply *answer, topic string) error {
	err := g.journal.flush()
	if reply.Always {
		g.questions.answerAlike(topic, reply)
	}
	g.questions.acknowledge(reply, err)
	return err
}

func (g gate) admitWrite(ctx context.Context, request Request) error {
	if !request.changesState() {
		return nil
	}
	if why := request.harmless(); why != "" {
		g.journal.log.add(Event{Kind: EventRequest, Method: request.Method, URL: request.URL, Text: "passed unasked: " + why})
		return nil
	}
	mask, endpoint := g.secrets.mask(), request.endpoint()
	brief, whole := request.describeBody(mask)
	write := Event{Kind: EventWrite, Method: request.Method, URL: request.URL, Text: brief}

	var send, standing bool
	g.state.with(func(st *liveState) { send, standing = st.questions.standing[endpoint] })
	switch {
	case !g.config.HoldWrites || send:
		// Recorded before it leaves, so that a crash cannot hide a write.
		return g.journal.commitEvent(write)
	case standing:
		return g.refuse(request, errors.New("the operator drops every request to this endpoint"))
	}

	summary := joinNonEmpty(" ", request.Method, mask.Text(request.URL), brief)
	pending := Pending{Kind: PendingRequest, Summary: summary, Detail: whole}
	reply, err := g.questions.hold(ctx, &question{Pending: pending, topic: endpoint, navigates: request.TopLevel}, request.Held)
	if err != nil {
		return err
	}
	if reply.Always {
		g.state.update(func(st *liveState) { st.questions.standing[endpoint] = reply.agrees() })
	}
	if reply.agrees() {
		g.journal.log.add(write)
	} else {
		err = g.refuse(request, errors.New(joinNonEmpty(". ", "the operator dropped it", noted(reply.Text))))
	}
	return errors.Join(err, g.recordAnswer(reply, endpoint))
}

// refuse records why a request stays in, and returns why.
func (g gate) refuse(request Request, why error) error {
	g.logRefusal(Event{Kind: EventRefused, Method: request.Method, URL: request.URL, Text: why.Error()}, request.TopLevel)
	return why
}

func (g gate) logRefusal(event Event, topLevel bool) {
	g.journal.log.add(event)
	url := shorten(g.secrets.mask().Text(event.URL))
	refused := refusal{fmt.Sprintf("%s was refused and not sent: %s.", joinNonEmpty(" ", event.Method, url), event.Text), topLevel}
	g.state.with(func(st *liveState) { st.briefing.addRefusal(refused) })
}
