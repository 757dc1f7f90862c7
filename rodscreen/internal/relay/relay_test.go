package relay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
)

// client speaks to a relay as a backend would.
type client struct {
	t       *testing.T
	relay   *Relay
	policy  *OnePage
	calls   int
	events  []chrome.Message
	page    proto.TargetSessionID
	stopped atomic.Bool
}

func (c *client) call(session proto.TargetSessionID, method, params string) chrome.Message {
	c.t.Helper()
	c.calls++
	if err := c.relay.Send(encode(chrome.Message{ID: c.calls, Session: session, Method: method, Params: json.RawMessage(params)})); err != nil {
		c.t.Fatal(err)
	}
	for {
		var message chrome.Message
		data, err := c.relay.Receive()
		if err := errors.Join(err, json.Unmarshal(data, &message)); err != nil {
			c.t.Fatalf("%s: %v", method, err)
		}
		if message.ID == c.calls {
			return message
		}
		c.events = append(c.events, message)
	}
}

func (c *client) allowed(session proto.TargetSessionID, method, params string) string {
	c.t.Helper()
	answer := c.call(session, method, params)
	if answer.Error != nil {
		c.t.Fatalf("%s: %s", method, answer.Error)
	}
	return string(answer.Result)
}

func (c *client) refused(session proto.TargetSessionID, method, params string) {
	c.t.Helper()
	if answer := c.call(session, method, params); answer.Error == nil {
		c.t.Errorf("%s was allowed: %s", method, answer.Result)
	}
}

func TestRelay(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "<html>page") }))
	defer site.Close()
	conn, err := chrome.Launch(ctx, chrome.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close() //nolint:errcheck // The test is over.
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	open := func() proto.TargetTargetID {
		created, err := proto.TargetCreateTarget{URL: "about:blank"}.Call(conn.Browser().In(ctx))
		if err != nil {
			t.Fatal(err)
		}
		return created.TargetID
	}
	other, bound := open(), open()
	ours, err := proto.TargetAttachToTarget{TargetID: other, Flatten: true}.Call(conn.Browser().In(ctx))
	if err != nil {
		t.Fatal(err)
	}
	tabs, err := chrome.Tabs(ctx, conn)
	if err != nil {
		t.Fatal(err)
	}
	c := &client{t: t}
	c.policy = NewOnePage(Page{bound, tabs[bound].ID}, func(_ chrome.Message, send func()) error {
		if c.stopped.Load() {
			return errors.New("stopped")
		}
		send()
		return nil
	})
	c.relay, err = Open(ctx, conn, c.policy)
	if err != nil {
		t.Fatal(err)
	}
	defer c.relay.Close() //nolint:errcheck // It never fails.
	c.allowed("", "Target.setDiscoverTargets", `{"discover":true}`)
	c.allowed("", "Target.setAutoAttach", `{"autoAttach":true,"flatten":true,"waitForDebuggerOnStart":true}`)
	var attached proto.TargetAttachedToTarget
	if err := json.Unmarshal(c.events[len(c.events)-1].Params, &attached); err != nil || attached.TargetInfo.TargetID != bound {
		t.Fatalf("events: %s", encode(c.events))
	}
	c.page = attached.SessionID
	run := func(name string, test func()) {
		t.Run(name, func(t *testing.T) { c.t = t; test() })
	}

	run("shows one page", func() {
		later := open()
		c.allowed("", "Browser.getVersion", `{}`)
		if seen := string(encode(c.events)); strings.Contains(seen, string(other)) || strings.Contains(seen, string(later)) {
			c.t.Errorf("another page was shown: %s", seen)
		}
		for _, method := range []string{"Target.attachToTarget", "Target.getTargetInfo", "Target.closeTarget", "Target.activateTarget"} {
			c.refused("", method, fmt.Sprintf(`{"targetId":%q}`, other))
			c.refused(c.page, method, fmt.Sprintf(`{"targetId":%q}`, other))
		}
		c.refused(ours.SessionID, "Page.getFrameTree", `{}`)
		c.refused("", "Target.detachFromTarget", fmt.Sprintf(`{"sessionId":%q}`, ours.SessionID))
	})
	run("offers nothing around the gate", func() {
		defer c.policy.Begin().End()
		for _, method := range []string{"Browser.close", "Storage.getCookies", "Target.getTargets", "Target.createBrowserContext", "Target.attachToBrowserTarget"} {
			c.refused("", method, `{}`)
		}
		for _, method := range []string{"Network.getAllCookies", "Page.close", "Page.captureScreenshot", "Debugger.resume"} {
			c.refused(c.page, method, `{}`)
		}
		c.refused(c.page, "Page.navigate", `{"url":"data:text/html,x"}`)
		c.allowed(c.page, "Emulation.setDeviceMetricsOverride", `{"width":123,"height":123,"deviceScaleFactor":1,"mobile":false}`)
		c.allowed(c.page, "Page.addScriptToEvaluateOnNewDocument", `{"source":"window.planted = 1","runImmediately":true}`)
		c.allowed(c.page, "Page.navigate", fmt.Sprintf(`{"url":%q}`, site.URL))
		if got := c.allowed(c.page, "Runtime.evaluate", `{"expression":"innerWidth == 123 || 'planted' in window"}`); !strings.Contains(got, "false") {
			c.t.Errorf("the page was changed: %s", got)
		}
	})
	run("acts only in a gesture and never after a stop", func() {
		attempt := func(expect func(proto.TargetSessionID, string, string)) {
			expect(c.page, "Input.insertText", `{"text":"a"}`)
			expect(c.page, "Runtime.evaluate", `{"expression":"1"}`)
		}
		attempt(c.refused)
		gesture := c.policy.Begin()
		attempt(func(session proto.TargetSessionID, method, params string) { c.allowed(session, method, params) })
		c.stopped.Store(true)
		attempt(c.refused)
		c.stopped.Store(false)
		gesture.End()
		attempt(c.refused)
		if got := gesture.Activity(); got.Inputs != 1 || got.Scripts != 1 || got.Unanswered != 0 {
			c.t.Errorf("activity: %+v", got)
		}
	})
}
