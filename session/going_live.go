package session

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxCookiesNamed bounds the list of stale cookies.
const maxCookiesNamed = 10

// goingLive looks after a rebuilt page from its adoption until it has been thawed.
type goingLive struct {
	*services
	handover Handover
}

// liveWarnings say how a rebuilt page is out of step with its servers.
type liveWarnings struct {
	forOperator []string
	forAgent    string
}

// prepare gives the page the newest cookies if asked to, and says what is out of step.
func (g *goingLive) prepare(newestCookies bool) (warnings liveWarnings, err error) {
	var sentences []string
	for _, write := range g.handover.Unanswered {
		warning := shorten(g.secrets.mask().Traffic(write)) + " had no answer at this point, and fails now; its server may have received it"
		warnings.forOperator, sentences = append(warnings.forOperator, warning), append(sentences, warning+".")
	}
	if names := g.cookieNames(); names != "" && newestCookies {
		warnings.forOperator, err = append(warnings.forOperator, renewedCookies+names), g.handover.UseNewestCookies(g.life.ctx)
		g.handover.StaleCookies = nil
	} else if names != "" {
		problem := "a server has since replaced these cookies, and the page has their old values: " + names
		advice := explained(g.config.Explain, SettingError{Setting: SettingNewestCookies, Problem: problem})
		warnings.forOperator = append(warnings.forOperator, advice.Error())
		sentences = append(sentences, "A server has since replaced the cookies "+names+", so the page may be signed out.")
	}
	warnings.forAgent = strings.Join(sentences, " ")
	return warnings, err
}

const renewedCookies = "the page was given the newest values of these cookies: "

func (g *goingLive) cookieNames() string {
	names := g.handover.StaleCookies
	if len(names) > maxCookiesNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxCookiesNamed], ", "), len(names)-maxCookiesNamed)
	}
	return strings.Join(names, ", ")
}

// useNewestCookies carries out [NewestCookies]. g may be nil.
func (g *goingLive) useNewestCookies() error {
	if g == nil || len(g.handover.StaleCookies) == 0 {
		return declined{errors.New("no cookie is out of date; the newest can be taken only after a rewind, before the run goes on")}
	}
	if err := g.handover.UseNewestCookies(g.life.ctx); err != nil {
		return declined{err}
	}
	note := renewedCookies + g.cookieNames()
	g.handover.StaleCookies = nil
	g.journal.log.add(Event{Kind: EventOperator, Text: string(NewestCookies)})
	return g.addNotes([]string{note}, func(st *liveState) {
		st.briefing.notify(NoticeGoingLive, "The operator has since given the page the newest cookies.")
		withdrawCookieOffer(st)
	})
}

func withdrawCookieOffer(st *liveState) {
	if st.rewind != nil && st.rewind.StaleCookies != nil {
		st.rewind = new(*st.rewind)
		st.rewind.StaleCookies = nil
	}
}

// thawed tells the operator and the agent what became of the page's connections.
func (g *goingLive) thawed() error {
	if g == nil {
		return nil
	}
	if g.state.update(withdrawCookieOffer); g.handover.Connections == nil {
		return nil
	}
	sentences := mapped(g.handover.Connections(), g.secrets.mask().Traffic)
	if len(sentences) == 0 {
		return nil
	}
	return g.addNotes(sentences, func(st *liveState) { st.briefing.notify(NoticeGoingLive, strings.Join(sentences, " ")) })
}

// addNotes adds to the live branch's notes, and shows them as the run's notice.
func (g *goingLive) addNotes(notes []string, publish func(*liveState)) error {
	recording := g.state.recording()
	branch := recording.branch(recording.Branch)
	branch.Notes = slices.Concat(branch.Notes, notes)
	return g.journal.commitThen(Change{RevisedBranches: []Branch{branch}}, nil, func(st *liveState) {
		st.notice = strings.Join(notes, " ")
		publish(st)
	})
}
