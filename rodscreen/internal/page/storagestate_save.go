package page

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
)

// exportedCookie has every field that Playwright requires of a storage state's cookie.
type exportedCookie struct {
	Name         string  `json:"name"`
	Value        string  `json:"value"`
	Domain       string  `json:"domain"`
	Path         string  `json:"path"`
	Expires      float64 `json:"expires"` // -1 for a session cookie
	HTTPOnly     bool    `json:"httpOnly"`
	Secure       bool    `json:"secure"`
	SameSite     string  `json:"sameSite"`
	PartitionKey string  `json:"partitionKey,omitempty"`
}

// State returns the context's cookies and localStorage as Playwright saves them.
// It asks no open page, so it works while those are frozen.
func (s *Storage) State(ctx context.Context) ([]byte, error) {
	c := s.context
	cookies, err := s.askCookies(ctx)()
	if err != nil {
		return nil, err
	}
	state := struct {
		Cookies []exportedCookie `json:"cookies"`
		Origins []savedOrigin    `json:"origins"`
	}{[]exportedCookie{}, []savedOrigin{}}
	for _, cookie := range cookies {
		var partition struct{ TopLevelSite string }
		_ = json.Unmarshal(cookie.PartitionKey, &partition) // most cookies have none
		state.Cookies = append(state.Cookies, exportedCookie{
			cookie.Name, cookie.Value, cookie.Domain, cookie.Path, cmp.Or(cookie.Expires, -1),
			cookie.HTTPOnly, cookie.Secure, cmp.Or(cookie.SameSite, "Lax"), partition.TopLevelSite,
		})
	}

	c.mu.Lock()
	for _, t := range c.Tabs.open { // a user's own tab may have loaded before we came
		if t.driven {
			s.noteOrigin(t.URL)
		}
	}
	origins := slices.Sorted(maps.Keys(s.origins))
	c.seeding = true
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.seeding = false
	}()
	err = s.withScratchTab(ctx, func(scratch chrome.Session) error {
		for _, origin := range origins {
			saved := savedOrigin{Origin: origin}
			if err := saved.read(ctx, scratch); err != nil {
				return fmt.Errorf("the storage of %s: %w", origin, err)
			}
			if len(saved.LocalStorage) > 0 {
				state.Origins = append(state.Origins, saved)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return json.MarshalIndent(state, "", "  ")
}

func (o *savedOrigin) read(ctx context.Context, scratch chrome.Session) error {
	// A service worker would answer with the application itself.
	scratch.Start(ctx, proto.NetworkEnable{})
	scratch.Start(ctx, proto.NetworkSetBypassServiceWorker{Bypass: true})
	navigated, err := proto.PageNavigate{URL: o.Origin}.Call(scratch.In(ctx))
	if err != nil {
		return err
	} else if navigated.ErrorText != "" {
		return errors.New(DescribeNetError(navigated.ErrorText))
	}
	window, err := objectOf(scratch.Start(ctx, proto.RuntimeEvaluate{Expression: "window"}))
	if err != nil {
		return err
	}
	items, err := ValueOf[json.RawMessage](scratch.Start(ctx, Invoke("localstorage", window)))
	if err != nil {
		return err
	}
	return json.Unmarshal(items, &o.LocalStorage)
}

// noteOrigin remembers that a URL's origin may store something. It runs under c.mu.
func (s *Storage) noteOrigin(url string) {
	if origin := originOf(url); origin != "" {
		s.origins[origin] = true
	}
}
