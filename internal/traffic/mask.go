package traffic

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/session"
)

const (
	// minCredentialLength keeps a cookie such as lang=en-US from being hidden in every body.
	minCredentialLength = 16
	hiddenCredential    = "{{CREDENTIAL}}"
)

var (
	// credentialHeader matches lower-case names such as authorization, x-api-key and x-csrf-token.
	credentialHeader = regexp.MustCompile(`authorization$|token|secret|password|[cx]srf|(api|access|auth|subscription)-?key|^x-.*(auth|session(-?id)?|signature|jwt)$`)
	authScheme       = regexp.MustCompile(`(?i)^(basic|bearer|digest|negotiate|ntlm|token) `)
	// cookieValue matches one cookie, and captures its name if it has one.
	cookieValue = regexp.MustCompile(`((?:^|; ?)(?:[^=;]*=)?)[^;]*`)
)

// masker collects what must be hidden: the run's secrets, and the values of its
// cookies and authorization headers, which a login's answer often repeats.
type masker struct {
	secrets     []session.Secret
	credentials map[string]bool
	// built is nil when either has changed.
	built *masks
}

// masks hides what a masker knew at one moment. It is immutable.
type masks struct {
	secrets     *session.Mask
	credentials *strings.Replacer
}

func (m *masker) setSecrets(secrets []session.Secret) {
	if !slices.Equal(secrets, m.secrets) {
		m.secrets, m.built = secrets, nil
	}
}

func (m *masker) learn(headers []Header) {
	for _, header := range headers {
		for _, value := range credentialsIn(header) {
			if value = strings.Trim(value, ` "`); len(value) >= minCredentialLength && !m.credentials[value] {
				if m.credentials == nil {
					m.credentials = map[string]bool{}
				}
				m.credentials[value], m.built = true, nil
			}
		}
	}
}

func credentialsIn(header Header) (values []string) {
	switch name := strings.ToLower(header.Name); {
	case credentialHeader.MatchString(name):
		return []string{header.Value[len(authScheme.FindString(header.Value)):]}
	case name == "set-cookie":
		header.Value, _, _ = strings.Cut(header.Value, ";")
		fallthrough
	case name == "cookie":
		for cookie := range strings.SplitSeq(header.Value, ";") {
			_, value, _ := strings.Cut(cookie, "=")
			values = append(values, value)
		}
	}
	return values
}

func (m *masker) current() masks {
	if m.built == nil {
		var pairs []string
		longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
		for _, value := range slices.SortedFunc(maps.Keys(m.credentials), longestFirst) {
			pairs = append(pairs, value, hiddenCredential)
		}
		m.built = &masks{session.NewMask(m.secrets), strings.NewReplacer(pairs...)}
	}
	return *m.built
}

func (m masks) text(text string) string { return m.credentials.Replace(m.secrets.Traffic(text)) }

func (m masks) headers(headers []Header) []Header {
	masked := make([]Header, len(headers))
	for i, header := range headers {
		masked[i] = Header{Name: header.Name, Value: m.text(withoutCredentials(header))}
	}
	return masked
}

// withoutCredentials keeps what helps with a fault: the cookies' names and attributes, and the scheme of an authorization.
func withoutCredentials(header Header) string {
	switch name := strings.ToLower(header.Name); {
	case name == "cookie":
		return cookieValue.ReplaceAllString(header.Value, "${1}"+hiddenCredential)
	case name == "set-cookie":
		lines := strings.Split(header.Value, "\n")
		for i, line := range lines {
			pair, attributes, _ := strings.Cut(line, ";")
			lines[i] = strings.TrimSuffix(cookieValue.ReplaceAllString(pair, "${1}"+hiddenCredential)+";"+attributes, ";")
		}
		return strings.Join(lines, "\n")
	case credentialHeader.MatchString(name):
		return authScheme.FindString(header.Value) + hiddenCredential
	}
	return header.Value
}
