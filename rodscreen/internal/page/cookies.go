package page

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/tape"
)

// Storage reads and writes a context's cookies and web storage.
type Storage struct {
	context *Context
	// origins are those that may store something, under Context.mu.
	origins map[string]bool
}

// Cookie is a cookie as DevTools gives and takes it.
type Cookie struct {
	Name         string          `json:"name"`
	Value        string          `json:"value"`
	Domain       string          `json:"domain"`
	Path         string          `json:"path"`
	Expires      float64         `json:"expires,omitempty"` // in seconds since 1970; zero for a session cookie
	HTTPOnly     bool            `json:"httpOnly"`
	Secure       bool            `json:"secure"`
	SameSite     string          `json:"sameSite,omitempty"`
	PartitionKey json.RawMessage `json:"partitionKey,omitempty"`
}

// askCookies asks for the context's cookies as they are now, and returns a function that waits for them.
func (s *Storage) askCookies(ctx context.Context) func() ([]Cookie, error) {
	call := s.context.Browser.Conn.Browser().Start(ctx, proto.StorageGetCookies{BrowserContextID: s.context.ID})
	return func() ([]Cookie, error) {
		var jar struct{ Cookies []Cookie }
		err := call.Wait(&jar)
		for i := range jar.Cookies {
			jar.Cookies[i].Expires = max(jar.Cookies[i].Expires, 0)
		}
		return jar.Cookies, err
	}
}

// SetCookies gives the context cookies. One that has expired removes its namesake.
func (s *Storage) SetCookies(ctx context.Context, cookies []Cookie) error {
	if len(cookies) == 0 {
		return nil
	}
	return s.context.Browser.Conn.Browser().Call(ctx, "Storage.setCookies", struct {
		Cookies []Cookie                      `json:"cookies"`
		Context proto.BrowserBrowserContextID `json:"browserContextId"`
	}{cookies, s.context.ID}, nil)
}

// ReplacedCookies returns, with their newest values and in order of their names, those of
// the context's cookies that a server has since replaced or removed.
func (s *Storage) ReplacedCookies(ctx context.Context, newest []tape.SetCookie) (replaced []Cookie, err error) {
	if len(newest) == 0 {
		return nil, nil
	}
	cookies, err := s.askCookies(ctx)()
	for _, cookie := range cookies {
		at := slices.IndexFunc(newest, func(set tape.SetCookie) bool {
			return set.Name == cookie.Name && set.Path == cookie.Path && strings.TrimPrefix(set.Domain, ".") == strings.TrimPrefix(cookie.Domain, ".")
		})
		if at >= 0 && (newest[at].Value != cookie.Value || newest[at].Expires > 0 && newest[at].Expires < float64(time.Now().Unix())) {
			cookie.Value, cookie.Expires = newest[at].Value, newest[at].Expires
			replaced = append(replaced, cookie)
		}
	}
	slices.SortFunc(replaced, func(a, b Cookie) int { return cmp.Compare(a.Name, b.Name) })
	return replaced, err
}
