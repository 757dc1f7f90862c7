package session

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
)

// origin says how the browser came to want a URL.
type origin int

const (
	bySubresource origin = iota
	byPage               // a tab's own document, by a link, a form, a script or a redirect
	byNavigate           // the navigate action
)

// sitePolicy is the one rule set that judges both actions and requests. It is
// safe for concurrent use.
type sitePolicy struct {
	strict      bool
	allow, deny []address
	sites       []address
	anyPublic   bool
	ownPorts    []int
	explain     func(*SettingError) string

	mu        sync.Mutex
	startSite string
	// named are the hosts that may be local addresses.
	named []address
	// standing holds the operator's "always" for a site: true is yes.
	standing map[string]bool
	// visiting was allowed once; that lasts until the browser goes to another site.
	visiting string
	// public holds the names that have resolved to a public address.
	public map[string]bool
}

func newSitePolicy(policy Policy, startURL string, explain func(*SettingError) string) (*sitePolicy, error) {
	p := &sitePolicy{
		strict: policy.Allow != nil, ownPorts: policy.OwnPorts, anyPublic: slices.Contains(policy.Sites, "*"),
		standing: map[string]bool{}, public: map[string]bool{}, explain: explain,
	}
	var allowErr, denyErr, siteErr error
	p.allow, allowErr = p.parseRules(SettingAllow, policy.Allow)
	p.deny, denyErr = p.parseRules(SettingDeny, policy.Deny)
	p.sites, siteErr = p.parseRules(SettingSites, slices.DeleteFunc(slices.Clone(policy.Sites), func(site string) bool { return site == "*" }))
	if err := errors.Join(allowErr, denyErr, siteErr); err != nil {
		return nil, err
	}
	p.named = slices.Concat(p.allow, p.sites)
	if startURL == "" {
		return p, nil
	}
	p.startAt(startURL)
	if _, err := p.judge(startURL, byNavigate); err != nil {
		return nil, fmt.Errorf("the start URL cannot be opened: %w", err)
	}
	return p, nil
}

func (p *sitePolicy) parseRules(setting Setting, texts []string) ([]address, error) {
	var rules []address
	for _, text := range texts {
		rule, err := parseRule(text)
		if err != nil {
			return nil, explained(p.explain, SettingError{Setting: setting, Invalid: true, Problem: err.Error()})
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

// startAt makes url's site the start site, unless there is one.
func (p *sitePolicy) startAt(url string) {
	place, err := addressOf(url)
	p.mu.Lock()
	defer p.mu.Unlock()
	if err == nil && p.startSite == "" {
		p.startSite, p.named = place.site(), append(p.named, address{host: place.host})
	}
}

// judge returns an error for a URL that is refused, the address if the operator
// must be asked, and neither if it may be fetched.
func (p *sitePolicy) judge(url string, how origin) (ask *address, refused error) {
	if url == blankPage {
		return nil, nil
	}
	place, err := addressOf(url)
	if err != nil {
		return nil, err
	}
	if err := p.judgeLists(place); err != nil || p.strict {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	unnamed := place.isLocal() && !anyCovers(p.named, place)
	// Developers test their own apps, so navigate may ask; link-local addresses serve cloud credentials.
	if unnamed && (how != byNavigate || place.ip().IsLinkLocalUnicast()) {
		return nil, p.localAddress(place.host)
	}
	if how == bySubresource {
		return nil, nil
	}
	site := place.site()
	allowed, answered := p.standing[site]
	switch {
	case answered && !allowed:
		return nil, fmt.Errorf("the operator does not allow %s", site)
	case unnamed:
		return place, nil
	case site == p.visiting:
		return nil, nil
	case allowed || site == p.startSite || anyCovers(p.sites, place) || p.anyPublic && !place.isLocal():
		if how == byPage {
			p.visiting = ""
		}
		return nil, nil
	}
	return place, nil
}

func (p *sitePolicy) judgeLists(place *address) error {
	switch {
	case place.isLoopback() && slices.Contains(p.ownPorts, place.port):
		return fmt.Errorf("port %d is tabstep's own", place.port)
	case anyCovers(p.deny, place):
		return fmt.Errorf("%s is on the deny list", place.host)
	case p.strict && !anyCovers(p.allow, place):
		return explained(p.explain, SettingError{Setting: SettingAllow, Problem: place.host + " is not on the allow list", Add: place.host})
	}
	return nil
}

func (p *sitePolicy) localAddress(host string) error {
	return explained(p.explain, SettingError{Setting: SettingSites, Problem: host + " is a loopback, private or link-local address", Add: host})
}

// unaskable is the refusal of a new site in a run that has no operator.
func (p *sitePolicy) unaskable(place *address) error {
	return explained(p.explain, SettingError{Setting: SettingSites, Problem: place.site() + " is a new site and nobody can be asked", Add: place.site()})
}

// judgeDial decides on a connection by the address that is really dialled.
func (p *sitePolicy) judgeDial(host string, dialled netip.AddrPort) error {
	place := &address{host: canonicalHost(host), port: int(dialled.Port())}
	if err := p.judgeLists(place); err != nil {
		return err
	}
	real := place
	if dialled.Addr().IsValid() {
		real = &address{host: dialled.Addr().Unmap().WithZone("").String(), port: place.port}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case real.isLoopback() && slices.Contains(p.ownPorts, real.port):
		return fmt.Errorf("port %d is tabstep's own", real.port)
	case anyCovers(p.deny, real):
		return fmt.Errorf("%s is at %s, which is on the deny list", place.host, real.host)
	case !real.isLocal():
		p.public[place.host] = p.public[place.host] || dialled.Addr().IsValid()
	case !anyCovers(p.named, place):
		return p.localAddress(place.host)
	case p.public[place.host]:
		return fmt.Errorf("%s was at a public address and now points at a local one", place.host)
	}
	return nil
}

// grant records the operator's yes. The first site of a run without a start
// URL becomes its start site.
func (p *sitePolicy) grant(place *address, how origin, always bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if how == byNavigate {
		p.named = append(p.named, address{host: place.host})
	}
	if always {
		p.standing[place.site()] = true
	}
	if p.startSite == "" {
		p.startSite = place.site()
	}
	p.visiting = place.site()
}

func (p *sitePolicy) refuse(place *address) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.standing[place.site()] = false
}

// forget revokes a standing answer on a site. The page that is open there may stay.
func (p *sitePolicy) forget(site string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.standing, site)
}

// returnTo lets a rewound page go on where it is, as it could the first time.
func (p *sitePolicy) returnTo(url string) {
	if place, err := addressOf(url); err == nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.visiting = place.site()
	}
}

// trusts reports whether a secret may be typed into a document at url.
func (p *sitePolicy) trusts(url string) bool {
	place, err := addressOf(strings.TrimPrefix(url, "blob:"))
	p.mu.Lock()
	defer p.mu.Unlock()
	return err == nil && (place.site() == p.startSite || anyCovers(p.allow, place))
}
