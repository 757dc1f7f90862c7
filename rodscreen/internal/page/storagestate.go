package page

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/internal/textfile"
	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
)

// storageState is what Playwright's context.storageState() saves.
type storageState struct {
	Cookies []savedCookie
	Origins []savedOrigin
}

type savedCookie struct {
	Name         string  `json:"name"`
	Value        string  `json:"value"`
	URL          string  `json:"url,omitempty"`
	Domain       string  `json:"domain,omitempty"`
	Path         string  `json:"path,omitempty"`
	Expires      float64 `json:"expires,omitempty"`
	HTTPOnly     bool    `json:"httpOnly"`
	Secure       bool    `json:"secure"`
	SameSite     string  `json:"sameSite,omitempty"`
	PartitionKey *site   `json:"partitionKey,omitempty"`
}

// site is a cookie's partition: a string in the file, and an object to the browser.
type site string

func (s site) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		TopLevelSite string `json:"topLevelSite"`
		CrossSite    bool   `json:"hasCrossSiteAncestor"`
	}{string(s), true})
}

type savedOrigin struct {
	Origin       string `json:"origin"`
	LocalStorage []struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"localStorage"`
	IndexedDB json.RawMessage `json:"indexedDB,omitempty"`
}

// ReadStorageState returns a storage state file as checked JSON, or nil without a path.
func ReadStorageState(path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	text, err := textfile.Load("--storage-state file", path)
	if err != nil {
		return nil, err
	}
	_, err = parseStorageState([]byte(text))
	lineAt := func(offset int64) int { return 1 + strings.Count(text[:max(offset-1, 0)], "\n") }
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("line %d has an unexpected %s", lineAt(wrong.Offset), wrong.Value)
	} else if broken, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("line %d is not JSON (%w)", lineAt(broken.Offset), err)
	}
	if err != nil {
		return nil, fmt.Errorf(`--storage-state %s: %w; it must be {"cookies": […], "origins": […]}, as Playwright saves it`, path, err)
	}
	return []byte(text), nil
}

func parseStorageState(data []byte) (*storageState, error) {
	state := &storageState{}
	if err := json.Unmarshal(data, state); err != nil {
		return nil, err
	}
	return state, state.validate()
}

func (s *storageState) validate() error {
	if s.Cookies == nil && s.Origins == nil {
		return errors.New("it has neither cookies nor origins")
	}
	for i := range s.Cookies {
		cookie := &s.Cookies[i]
		if cookie.Domain == "" && cookie.URL == "" {
			return fmt.Errorf("the cookie %q has no domain", cookie.Name)
		}
		cookie.Expires = max(cookie.Expires, 0) // -1 is a session cookie
	}
	for _, saved := range s.Origins {
		if origin, err := url.Parse(saved.Origin); err != nil || origin.Host == "" || origin.Scheme != "http" && origin.Scheme != "https" {
			return fmt.Errorf("%q is no http or https origin", saved.Origin)
		}
	}
	return nil
}

// seed gives a new context a storage state, which may be empty.
func (s *Storage) seed(ctx context.Context, storage []byte) error {
	if len(storage) == 0 {
		return nil
	}
	state, err := parseStorageState(storage)
	if err != nil {
		return err
	}
	if err := state.seedCookies(ctx, s.context); err != nil || len(state.Origins) == 0 {
		return err
	}
	return state.seedOrigins(ctx, s.context)
}

func (s *storageState) seedCookies(ctx context.Context, c *Context) error {
	set := func(cookies ...savedCookie) error {
		return c.Browser.Conn.Browser().Call(ctx, "Storage.setCookies", struct {
			Cookies []savedCookie                 `json:"cookies"`
			Context proto.BrowserBrowserContextID `json:"browserContextId,omitempty"`
		}{cookies, c.ID}, nil)
	}
	if len(s.Cookies) == 0 {
		return nil
	}
	err := set(s.Cookies...)
	if !chrome.IsRefusal(err) {
		return err
	}
	// The browser does not say which cookie it means.
	for _, cookie := range s.Cookies {
		if chrome.IsRefusal(set(cookie)) {
			return fmt.Errorf("the browser refuses the cookie %q of %s; correct it or take it out of the file", cookie.Name, cmp.Or(cookie.Domain, cookie.URL))
		}
	}
	return err
}

// seedOrigins writes storage from an empty page of each origin.
func (s *storageState) seedOrigins(ctx context.Context, c *Context) error {
	return c.Storage.withScratchTab(ctx, func(scratch chrome.Session) error {
		for _, origin := range s.Origins {
			if err := origin.write(ctx, scratch); err != nil {
				return err
			}
		}
		return nil
	})
}

// withScratchTab gives use a tab of its own, in which every address is an empty
// page. No server hears of it. c.seeding must be set.
func (s *Storage) withScratchTab(ctx context.Context, use func(scratch chrome.Session) error) error {
	conn := s.context.Browser.Conn
	created, err := proto.TargetCreateTarget{URL: BlankURL, BrowserContextID: s.context.ID}.Call(conn.Browser().In(ctx))
	if err != nil {
		return err
	}
	attached, err := proto.TargetAttachToTarget{TargetID: created.TargetID, Flatten: true}.Call(conn.Browser().In(ctx))
	if err != nil {
		return err
	}
	scratch, closed := conn.Session(attached.SessionID), make(chan struct{})
	defer conn.Listen(func(event chrome.Event) {
		var (
			paused   proto.FetchRequestPaused
			detached proto.TargetDetachedFromTarget
		)
		if event.Session == scratch.ID && event.As(&paused) {
			scratch.Start(ctx, proto.FetchFulfillRequest{
				RequestID: paused.RequestID, ResponseCode: 200, Body: []byte(`<link rel="icon" href="data:,">`),
				ResponseHeaders: []*proto.FetchHeaderEntry{{Name: "Content-Type", Value: "text/html"}, {Name: "Cache-Control", Value: "no-store"}},
			})
		} else if event.As(&detached) && detached.SessionID == scratch.ID {
			close(closed)
		}
	})()
	err = proto.FetchEnable{}.Call(scratch.In(ctx))
	if err == nil {
		err = use(scratch)
	}
	if _, err := (proto.TargetCloseTarget{TargetID: created.TargetID}).Call(conn.Browser().In(ctx)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, chrome.CallTimeout)
	defer cancel()
	select {
	case <-closed:
	case <-ctx.Done():
	}
	return err
}

func (o savedOrigin) write(ctx context.Context, scratch chrome.Session) error {
	navigated, err := proto.PageNavigate{URL: o.Origin}.Call(scratch.In(ctx))
	if err != nil {
		return err
	} else if navigated.ErrorText != "" {
		return fmt.Errorf("%s: %s", o.Origin, DescribeNetError(navigated.ErrorText))
	}
	window, err := objectOf(scratch.Start(ctx, proto.RuntimeEvaluate{Expression: "window"}))
	if err == nil {
		_, err = ValueOf[struct{}](scratch.Start(ctx, Invoke("seed", window, o)))
	}
	if err != nil {
		return fmt.Errorf("the storage of %s: %w", o.Origin, err)
	}
	return nil
}
