package session

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
)

// maxRefusals is how many refusals one result lists; the log has them all.
const maxRefusals = 5

// gate is the session as its screen sees it.
type gate struct{ s *Session }

// refusal is a request that was kept in, for the agent to read about.
type refusal struct {
	sentence string
	topLevel bool
}

func (g gate) Admit(ctx context.Context, request Request) error {
	err := g.s.admitDestination(ctx, request)
	if err == nil {
		err = g.s.admitWrite(ctx, request)
	}
	return err
}

func (g gate) AdmitHost(host string, address netip.AddrPort) error {
	return g.s.sites.judgeDial(host, address)
}

func (g gate) Log(event Event) {
	if event.Kind == EventRefused {
		g.s.logRefusal(event, false)
		return
	}
	g.s.logEvent(event)
}

func (g gate) Taping() bool         { return g.s.config.TapeLimit >= 0 }
func (g gate) Tape(entry TapeEntry) { g.s.logTape(entry) }

func (s *Session) admitDestination(ctx context.Context, request Request) error {
	origin := bySubresource
	if request.TopLevel {
		origin = byPage
	}
	site, err := s.sites.judge(request.URL, origin)
	if site != nil && !locked(s, s.attended) {
		err = unaskable(site)
	}
	if err != nil {
		return s.refuse(request, err)
	}
	if site == nil {
		return nil
	}
	reply, err := s.ask(ctx, &question{Pending: s.siteQuestion(site, request.URL), topic: site.site(), navigates: true}, request.Held)
	if err != nil {
		return err
	}
	if reply.agrees() {
		s.sites.grant(site, origin, reply.Always)
	} else {
		if reply.Always {
			s.sites.refuse(site)
		}
		err = s.refuse(request, errors.New(joinNonEmpty(". ", "the operator did not allow "+site.site(), noted(reply.Text))))
	}
	return errors.Join(err, s.conveyed(reply, site.site()))
}

func (s *Session) siteQuestion(site *address, url string) Pending {
	url = s.secrets.mask().Text(url)
	return Pending{Kind: PendingSite, Summary: fmt.Sprintf("go to %s (%s)", s.secrets.mask().Text(site.site()), shorten(url)), Detail: url}
}

func unaskable(site *address) error {
	return fmt.Errorf("%s is a new site and nobody can be asked; the operator can allow it with --site %[1]s", site.site())
}

// conveyed records an answer and tells its sender.
func (s *Session) conveyed(reply *answer, topic string) error {
	err := s.commit(Change{}, nil)
	if reply.Always {
		s.answerAlike(topic, reply)
	}
	s.acknowledge(reply, err)
	return err
}

func (s *Session) admitWrite(ctx context.Context, request Request) error {
	if !request.changesState() {
		return nil
	}
	if why := request.harmless(); why != "" {
		s.logEvent(Event{Kind: EventRequest, Method: request.Method, URL: request.URL, Text: "passed unasked: " + why})
		return nil
	}
	mask, endpoint := s.secrets.mask(), request.endpoint()
	brief, whole := request.describeBody(mask)
	write := Event{Kind: EventWrite, Method: request.Method, URL: request.URL, Text: brief}

	s.mu.Lock()
	send, standing := s.endpoints[endpoint]
	s.mu.Unlock()
	switch {
	case !s.config.HoldWrites || send:
		// Recorded before it leaves, so that a crash cannot hide a write.
		return s.commitEvent(write)
	case standing:
		return s.refuse(request, errors.New("the operator drops every request to this endpoint"))
	}

	summary := joinNonEmpty(" ", request.Method, mask.Text(request.URL), brief)
	pending := Pending{Kind: PendingRequest, Summary: summary, Detail: whole}
	reply, err := s.ask(ctx, &question{Pending: pending, topic: endpoint, navigates: request.TopLevel}, request.Held)
	if err != nil {
		return err
	}
	if reply.Always {
		s.update(func() { s.endpoints[endpoint] = reply.agrees() })
	}
	if reply.agrees() {
		s.logEvent(write)
	} else {
		err = s.refuse(request, errors.New(joinNonEmpty(". ", "the operator dropped it", noted(reply.Text))))
	}
	return errors.Join(err, s.conveyed(reply, endpoint))
}

// refuse records why a request stays in, and returns why.
func (s *Session) refuse(request Request, why error) error {
	s.logRefusal(Event{Kind: EventRefused, Method: request.Method, URL: request.URL, Text: why.Error()}, request.TopLevel)
	return why
}

func (s *Session) logRefusal(event Event, topLevel bool) {
	s.logEvent(event)
	url := shorten(s.secrets.mask().Text(event.URL))
	refused := refusal{fmt.Sprintf("%s was refused and not sent: %s.", joinNonEmpty(" ", event.Method, url), event.Text), topLevel}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case slices.Contains(s.refusals, refused):
	case topLevel:
		s.refusals = slices.Insert(s.refusals[:min(len(s.refusals), maxRefusals)], 0, refused)
	case len(s.refusals) <= maxRefusals:
		s.refusals = append(s.refusals, refused)
	}
}

// takeRefusals needs mu.
func (s *Session) takeRefusals() []refusal {
	refusals := s.refusals
	s.refusals = nil
	return refusals
}

// noticeRefusals tells the agent of those that belong to no step. It needs mu.
func (s *Session) noticeRefusals() {
	for _, sentence := range describeRefusals(s.takeRefusals()) {
		s.notices = append(s.notices, "In the background: "+sentence)
	}
}

func describeRefusals(refusals []refusal) []string {
	var sentences []string
	for _, refused := range refusals[:min(len(refusals), maxRefusals)] {
		sentences = append(sentences, refused.sentence)
	}
	if len(refusals) > maxRefusals {
		sentences = append(sentences, "More requests were refused.")
	}
	return sentences
}
