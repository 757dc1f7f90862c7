package session

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	urlPasswordStem = "URL_PASSWORD"
	// maxPageTokens bounds the tokens that are learnt from what a page sends.
	// Later ones are still hidden beside their parameter's name.
	maxPageTokens = 64
	// minPageToken is the shortest such token that is looked for in all other text.
	minPageToken = 12
	// maxScannedBody is how much of a body is searched for them.
	maxScannedBody = 64 << 10
)

// urlSecretName matches the only secrets that are ever filled into a URL.
var urlSecretName = regexp.MustCompile(`^(` + urlPasswordStem + `|` + tokenStem + `)_\d+$`)

// learnURL makes secrets of the password and the tokens in an absolute URL that
// the run opens. Each gets a name of its own, so that the URL can be opened again.
func (v *vault) learnURL(url string) {
	for _, p := range pairsIn(url) {
		if p.tokenName(urlTokens) != "" {
			v.learnToken(url, p, url[p.start:p.end])
		}
	}
}

// learnOpened is learnURL for an action, if it opens one.
func (v *vault) learnOpened(action Action, page *Frame) {
	if action.opensURL() {
		site, _ := absoluteURL(action.Value, page.URL) // without one, the secret is masked and never filled in
		for _, p := range pairsIn(action.Value) {
			if p.tokenName(urlTokens) != "" {
				v.learnToken(site, p, action.Value[p.start:p.end])
			}
		}
	}
}

// learnSent makes secrets of the tokens in a URL or a body that a page has made,
// so that they are also masked where the page shows or logs them.
func (v *vault) learnSent(url, text string, scope tokenScope) {
	for _, p := range pairsIn(text[:min(len(text), maxScannedBody)]) {
		if len(p.value) < minPageToken || p.end >= maxScannedBody || p.tokenName(scope) == "" {
			continue
		}
		// A known secret must not get a second name, under which it could be put into a URL.
		if written := text[p.start:p.end]; v.mask().Text(written) == written && v.countTokens() < maxPageTokens {
			v.learnToken(url, p, written)
		}
	}
}

// learnToken keeps a value as the URL writes it, for the site that it was sent to.
func (v *vault) learnToken(url string, p pair, written string) {
	stem := tokenStem
	if p.name == userinfoName {
		stem = urlPasswordStem
	}
	secret := Secret{Value: written, Site: siteOf(url)}
	if !isDistinctive(written) {
		secret.Field = p.name
	}
	name := v.addFound(stem, secret)
	if decoded := unescaped(written); decoded != written && secret.Field == "" {
		v.addFound(stem, Secret{Name: name, Value: decoded})
	}
}

func siteOf(url string) string {
	if place, err := addressOf(url); err == nil {
		return place.site()
	}
	return ""
}

// fillURL returns the absolute URL for what an action writes, with the tokens and
// passwords that were masked in it. Each goes only to the site that it came from,
// or, if the run was given it, to a site that is trusted with secrets.
func (v *vault) fillURL(written, pageURL string, trusts func(url string) bool) (string, error) {
	if strings.Contains(written, placeholder(tokenStem)) {
		return "", fmt.Errorf("%s stands for a token that is hidden from you; click the link instead", placeholder(tokenStem))
	}
	fromURL := func(s Secret) bool { return s.Site != "" || urlSecretName.MatchString(s.Name) }
	url, err := absoluteURL(v.fill(written, fromURL), v.fill(pageURL, func(s Secret) bool { return s.knownToAgent() || fromURL(s) }))
	if err != nil {
		return "", err
	}
	for _, match := range anyPlaceholder.FindAllStringSubmatch(written, -1) {
		if secret, known := v.find(match[1]); !known || !fromURL(secret) {
			continue
		}
		allowed := slices.ContainsFunc(v.all(), func(s Secret) bool {
			return s.Name == match[1] && (s.Site != "" && s.Site == siteOf(url) || !s.Found && trusts(url))
		})
		if !allowed {
			return "", fmt.Errorf("%s is a secret of another site, and is not sent to this one", match[0])
		}
	}
	return url, nil
}
