package relay

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"sync"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
)

// Page names the page that a relay shows, and the tab target that holds it.
type Page struct {
	Target, Tab proto.TargetTargetID
}

// Admit runs send, which passes call on, unless the run is stopped. It does so
// under the lock that a stop takes.
type Admit func(call chrome.Message, send func()) error

// OnePage is the [Policy] that shows a browser with a single page. The client can
// read that page's structure at any time, and run script or send input only while
// a gesture is open. It cannot reach the network settings, cookies, storage or
// any other page.
type OnePage struct {
	page  Page
	admit Admit

	mu      sync.Mutex
	gesture *Gesture
	// targets are what the client may attach to, and tabs its sessions on the tab target.
	targets map[proto.TargetTargetID]bool
	tabs    map[proto.TargetSessionID]bool
}

// NewOnePage returns the policy for one client of page.
func NewOnePage(page Page, admit Admit) *OnePage {
	return &OnePage{
		page: page, admit: admit,
		targets: map[proto.TargetTargetID]bool{page.Target: true, page.Tab: true}, tabs: map[proto.TargetSessionID]bool{},
	}
}

// Handle implements [Policy].
func (p *OnePage) Handle(r *Relay, call chrome.Message) error {
	if call.Session == "" {
		return p.toBrowser(r, call)
	}
	return p.toPage(r, call)
}

// Show implements [Policy].
func (p *OnePage) Show(message chrome.Message) bool {
	p.note(message)
	return !hidden(message.Method)
}

func notOffered(method string) error { return fmt.Errorf("tabstep's relay does not offer %s", method) }

func (p *OnePage) toPage(r *Relay, call chrome.Message) error {
	switch call.Method {
	case "Target.setAutoAttach":
		return p.attachChildren(r, call)
	case "Target.detachFromTarget":
		return r.Forward(call)
	case "Page.addScriptToEvaluateOnNewDocument":
		return p.addWorld(r, call)
	case "Page.navigate":
		if !isWebAddress(call.Params) {
			return errors.New("only http and https pages can be opened")
		}
	}
	switch how := treat(call.Method); how {
	case pretend:
		return r.Answer(call, "{}")
	case read:
		return r.Forward(call)
	case script, input:
		return p.sendInGesture(r, call, how)
	}
	return notOffered(call.Method)
}

func isWebAddress(params json.RawMessage) bool {
	var navigate proto.PageNavigate
	if json.Unmarshal(params, &navigate) != nil {
		return false
	}
	address, err := url.Parse(navigate.URL)
	return err == nil && (address.Scheme == "http" || address.Scheme == "https" || navigate.URL == "about:blank")
}

// addWorld gives each new document the client's isolated world, but none of its
// script, which would run outside any gesture.
func (p *OnePage) addWorld(r *Relay, call chrome.Message) error {
	var add proto.PageAddScriptToEvaluateOnNewDocument
	if err := json.Unmarshal(call.Params, &add); err != nil {
		return err
	}
	call.Params = encode(proto.PageAddScriptToEvaluateOnNewDocument{WorldName: add.WorldName})
	return r.Forward(call)
}

func (p *OnePage) note(message chrome.Message) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var attached proto.TargetAttachedToTarget
	if (chrome.Event{Method: message.Method, Params: message.Params}).As(&attached) {
		p.targets[attached.TargetInfo.TargetID] = true
		p.tabs[attached.SessionID] = attached.TargetInfo.TargetID == p.page.Tab
	}
	if p.gesture != nil {
		p.gesture.note(message)
	}
}
