package tape

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/session"
)

// earlyBy is how much sooner than its recording a rebuilt page may make a request.
const earlyBy = 30_000

// Undone is the tape of what a rewind undoes: the later steps, on every branch.
// The page knows nothing of it, but its servers do.
type Undone struct {
	recording *Recording
	byID      map[string]*Exchange
}

// ReadUndone indexes the entries that are not on a path.
func ReadUndone(refs []session.TapeRef, path *Recording) (*Undone, error) {
	recording, err := index(refs)
	if err != nil {
		return nil, err
	}
	u := &Undone{recording: recording, byID: map[string]*Exchange{}}
	for _, exchange := range recording.Exchanges {
		exchange.undone, u.byID[exchange.ID] = true, exchange
	}
	// The path has made these already, or has been given their answers.
	for _, exchange := range path.Exchanges {
		for _, id := range []string{exchange.ID, exchange.repeats} {
			if made := u.byID[id]; made != nil {
				made.Uses++
			}
		}
	}
	return u, nil
}

// matchEarly returns the exchange of a request that the rebuilt page makes before
// the step that is rewound to, and that the recorded page made just after it.
func (u *Undone) matchEarly(request Request, now Time) *Exchange {
	timeless := withoutClock(request.URL, now)
	for _, exchange := range u.recording.byPlace[placeOf(request)] {
		soon := now < exchange.At && exchange.At <= now+earlyBy
		if soon && exchange.Uses == 0 && request.Type != "Document" && exchange.timelessURL() == timeless {
			exchange.Uses++
			return exchange
		}
	}
	return nil
}

// answerTo returns the exchange that has the whole answer to a request, on the path or after it, or nil.
func (u *Undone) answerTo(exchange *Exchange) *Exchange {
	if exchange.Answered == Never {
		exchange = u.byID[exchange.ID]
	}
	if exchange == nil || !exchange.complete() {
		return nil
	}
	if exchange.readBody(); exchange.Missing {
		return nil
	}
	return exchange
}

// complete reports whether a server answered the request, to the end.
func (e *Exchange) complete() bool {
	return e.Ended != Never && e.Failure == "" && !e.Broken && !e.Missing
}

func isWrite(method string) bool {
	return method != http.MethodGet && method != http.MethodHead && method != http.MethodOptions
}

// writes returns those that a server answered and that the path has not made, by method and path.
func (u *Undone) writes() map[string][]*Exchange {
	writes := map[string][]*Exchange{}
	for _, exchange := range u.recording.Exchanges {
		if isWrite(exchange.Method) && exchange.Uses == 0 && exchange.repeats == "" && exchange.complete() {
			writes[placeOf(exchange.Request)] = append(writes[placeOf(exchange.Request)], exchange)
		}
	}
	return writes
}

// SetCookie is a cookie as a server last set it.
type SetCookie struct {
	Name, Value string
	// Domain has a leading dot if the cookie is for subdomains too.
	Domain, Path string
	// Expires is in seconds since 1970, and zero for a session cookie.
	Expires float64
}

func (c SetCookie) key() [3]string { return [3]string{c.Name, c.Domain, c.Path} }

// NewestCookies returns the cookies that servers set, or removed, more recently than on the path.
func (u *Undone) NewestCookies(path *Recording) []SetCookie {
	exchanges := slices.Concat(path.Exchanges, u.recording.Exchanges)
	slices.SortStableFunc(exchanges, func(a, b *Exchange) int { return cmp.Compare(a.Answered, b.Answered) })
	newest := map[[3]string]SetCookie{}
	for _, exchange := range exchanges {
		for _, line := range exchange.setCookies() {
			cookie, valid := parseSetCookie(line, exchange)
			switch {
			case !valid || exchange.repeats != "":
			case exchange.undone:
				newest[cookie.key()] = cookie
			default:
				delete(newest, cookie.key())
			}
		}
	}
	return slices.Collect(maps.Values(newest))
}

// setCookies returns the answer's Set-Cookie lines.
func (e *Exchange) setCookies() (lines []string) {
	for _, header := range e.Headers {
		if strings.EqualFold(header.Name, "Set-Cookie") {
			lines = append(lines, header.Value)
		}
	}
	return lines
}

func parseSetCookie(line string, exchange *Exchange) (cookie SetCookie, valid bool) {
	// Browsers take values that net/http refuses, such as JSON, so it is given only the attributes.
	pair, attributes, _ := strings.Cut(line, ";")
	name, value, _ := strings.Cut(pair, "=")
	parsed, err := http.ParseSetCookie("name=;" + attributes)
	address, addressErr := url.Parse(exchange.URL)
	if err != nil || addressErr != nil {
		return cookie, false
	}
	cookie = SetCookie{Name: strings.TrimSpace(name), Value: strings.TrimSpace(value), Domain: address.Hostname(), Path: parsed.Path}
	if parsed.Domain != "" {
		cookie.Domain = "." + strings.ToLower(strings.TrimPrefix(parsed.Domain, "."))
	}
	if !strings.HasPrefix(cookie.Path, "/") {
		cookie.Path = cmp.Or(address.Path[:max(0, strings.LastIndex(address.Path, "/"))], "/")
	}
	if parsed.MaxAge != 0 {
		cookie.Expires = float64(exchange.Answered)/1000 + float64(parsed.MaxAge)
	} else if !parsed.Expires.IsZero() {
		cookie.Expires = float64(max(1, parsed.Expires.Unix()))
	}
	return cookie, true
}
