package session

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/net/publicsuffix"
)

const blankPage = "about:blank"

// address is a host and port as the browser reads them: lower case, punycode,
// numeric forms made canonical, no trailing dot and no brackets.
type address struct {
	host string
	port int // 0 in a rule that covers every port
}

var (
	hasScheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*:`)
	hostPort  = regexp.MustCompile(`^[^/\\:@]+:\d+(?:[/?#]|$)`)
	endsPort  = regexp.MustCompile(`:(\d+)$`)
)

// NormalizeURL returns the absolute http or https URL, or about:blank, that
// text stands for. Without a scheme it is https, or http for a local address.
func NormalizeURL(text string) (string, error) {
	// The browser drops these characters wherever they stand, in a scheme too.
	text = strings.NewReplacer("\t", "", "\n", "", "\r", "").Replace(strings.TrimFunc(text, func(r rune) bool { return r <= ' ' }))
	if strings.EqualFold(text, blankPage) {
		return blankPage, nil
	}
	written := text
	scheme, _, _ := strings.Cut(strings.ToLower(text), ":")
	if !hasScheme.MatchString(text) || hostPort.MatchString(text) && !isBrowserScheme(scheme) {
		if strings.HasPrefix(text, ".") || strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "//") {
			return "", fmt.Errorf("%q is a path, not a URL; write it with its host, such as http://localhost:8000/", written)
		}
		text = "https://" + text
		if place, err := addressOf(text); err == nil && place.port != 443 && !strings.Contains(place.host, ".") || err == nil && place.isLocal() {
			text = "http" + strings.TrimPrefix(text, "https")
		}
	}
	parsed, err := whatwg.Parse(text)
	if err != nil {
		return "", fmt.Errorf("%q is not a URL; write one such as https://example.com/", written)
	}
	if scheme := parsed.Scheme(); scheme != "http" && scheme != "https" {
		return "", fmt.Errorf("%s: URLs are never opened; use http or https", scheme)
	}
	return parsed.Href(false), nil
}

func isBrowserScheme(name string) bool {
	return slices.Contains([]string{"javascript", "data", "file", "about", "chrome", "blob", "view-source", "mailto", "tel"}, name)
}

// absoluteURL is NormalizeURL, but reads a path against the page's URL.
func absoluteURL(text, pageURL string) (string, error) {
	if strings.HasPrefix(text, "/") || strings.HasPrefix(text, "?") || strings.HasPrefix(text, "#") {
		if parsed, err := whatwg.ParseRef(pageURL, text); err == nil {
			text = parsed.Href(false)
		}
	}
	return NormalizeURL(text)
}

// addressOf reads an absolute http, https, ws or wss URL.
func addressOf(url string) (*address, error) {
	parsed, err := whatwg.Parse(url)
	if err != nil {
		return nil, errors.New("its URL cannot be read")
	}
	if scheme := parsed.Scheme(); scheme != "http" && scheme != "https" && scheme != "ws" && scheme != "wss" {
		return nil, fmt.Errorf("%s: URLs are never opened", scheme)
	}
	return &address{host: canonicalHost(parsed.Hostname()), port: parsed.DecodedPort()}, nil
}

func canonicalHost(host string) string {
	host = strings.TrimRight(strings.Trim(strings.ToLower(host), "[]"), ".")
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Unmap().String()
	}
	return host
}

// parseRule reads a host as people write it in a list: bare, with a port, with
// a leading "*." or as a URL.
func parseRule(text string) (address, error) {
	written := text
	text = strings.TrimSpace(text)
	if _, rest, found := strings.Cut(text, "://"); found {
		text = rest
	}
	text, path, _ := strings.Cut(text, "/")
	text = strings.TrimPrefix(strings.TrimPrefix(text, "*"), ".")
	if ip, err := netip.ParseAddr(text); err == nil {
		text = canonicalHost(ip.String())
		if strings.Contains(text, ":") {
			text = "[" + text + "]"
		}
	}
	rule, err := addressOf("http://" + text)
	if err != nil || rule.host == "" || path != "" || strings.ContainsAny(text, `*,@\?#`) {
		return address{}, fmt.Errorf("%q is not a host; write one such as example.com or localhost:3000, without a path, and give each host by itself", written)
	}
	rule.port = 0
	if port := endsPort.FindStringSubmatch(text); port != nil {
		rule.port, _ = strconv.Atoi(port[1]) // addressOf has checked its range
	}
	return *rule, nil
}

// covers reports whether a rule names other or a domain above it.
func (rule address) covers(other *address) bool {
	return (rule.port == 0 || rule.port == other.port) &&
		(rule.host == other.host || !other.ip().IsValid() && strings.HasSuffix(other.host, "."+rule.host))
}

func anyCovers(rules []address, other *address) bool {
	return slices.ContainsFunc(rules, func(rule address) bool { return rule.covers(other) })
}

// site is the registrable domain, or the host itself where there is none.
func (a *address) site() string {
	if domain, err := publicsuffix.EffectiveTLDPlusOne(a.host); err == nil && !a.ip().IsValid() {
		return domain
	}
	return a.host
}

// ip is the address that the host spells out, or the zero Addr for a name that
// must be resolved.
func (a *address) ip() netip.Addr {
	ip, _ := netip.ParseAddr(a.host)
	return ip
}

func (a *address) isLoopback() bool {
	return a.host == "localhost" || strings.HasSuffix(a.host, ".localhost") || a.ip().IsLoopback() || a.ip().IsUnspecified()
}

func (a *address) isLocal() bool { return a.isLoopback() || isLocalIP(a.ip()) }

// isLocalIP reports whether ip is anything but a public unicast address.
func isLocalIP(ip netip.Addr) bool {
	if !ip.IsValid() {
		return false
	}
	ip = embeddedIPv4(ip.Unmap().WithZone(""))
	if !ip.IsGlobalUnicast() || ip.IsPrivate() {
		return true
	}
	// This network, carrier-grade NAT, protocol assignments, reserved, site-local, local NAT64.
	for _, block := range []string{"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "240.0.0.0/4", "fec0::/10", "64:ff9b:1::/48"} {
		if netip.MustParsePrefix(block).Contains(ip) {
			return true
		}
	}
	return false
}

// embeddedIPv4 returns the address that a NAT64 or 6to4 address leads to.
func embeddedIPv4(ip netip.Addr) netip.Addr {
	octets := ip.As16()
	switch {
	case netip.MustParsePrefix("64:ff9b::/96").Contains(ip):
		return netip.AddrFrom4([4]byte(octets[12:]))
	case netip.MustParsePrefix("2002::/16").Contains(ip):
		return netip.AddrFrom4([4]byte(octets[2:6]))
	}
	return ip
}
