package relay

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
)

// toBrowser plays a browser whose only targets are the page and its tab.
func (p *OnePage) toBrowser(r *Relay, call chrome.Message) error {
	switch call.Method {
	case "Browser.getVersion", "Target.detachFromTarget":
		return r.Forward(call)
	case "Browser.setDownloadBehavior":
		return r.Answer(call, "{}")
	case "Target.getBrowserContexts":
		return r.Answer(call, `{"browserContextIds":[]}`)
	case "Target.setDiscoverTargets":
		return p.discover(r, call)
	case "Target.setAutoAttach":
		return p.attachPage(r, call)
	case "Target.attachToTarget", "Target.getTargetInfo":
		var about proto.TargetGetTargetInfo
		_ = json.Unmarshal(call.Params, &about) // No parameters mean the browser itself.
		if about.TargetID != "" && !p.shows(about.TargetID) {
			return errors.New("No target with given id found") //nolint:staticcheck // Clients match Chromium's wording.
		}
		if call.Params = encode(about); call.Method == "Target.attachToTarget" {
			call.Params = encode(proto.TargetAttachToTarget{TargetID: about.TargetID, Flatten: true})
		}
		return r.Forward(call)
	}
	return notOffered(call.Method)
}

func (p *OnePage) shows(target proto.TargetTargetID) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.targets[target]
}

func (p *OnePage) discover(r *Relay, call chrome.Message) error {
	for _, target := range []proto.TargetTargetID{p.page.Tab, p.page.Target} {
		var info json.RawMessage
		if err := r.conn.Browser().Start(r.life, proto.TargetGetTargetInfo{TargetID: target}).Wait(&info); err != nil {
			return err
		}
		r.Emit(chrome.Message{Method: "Target.targetCreated", Params: info})
	}
	return r.Answer(call, "{}")
}

// attachPage turns "attach to everything" into "attach to the page". Puppeteer
// asks for tabs instead, and reaches the page through its tab.
func (p *OnePage) attachPage(r *Relay, call chrome.Message) error {
	var request proto.TargetSetAutoAttach
	if err := json.Unmarshal(call.Params, &request); err != nil {
		return err
	}
	if !request.AutoAttach {
		return r.Answer(call, "{}")
	}
	target := p.page.Target
	if slices.ContainsFunc(request.Filter, func(entry *proto.TargetFilterEntry) bool {
		return entry != nil && entry.Type == "page" && entry.Exclude
	}) {
		target = p.page.Tab
	}
	call.Method, call.Params = "Target.attachToTarget", encode(proto.TargetAttachToTarget{TargetID: target, Flatten: true})
	return r.Forward(call)
}

// attachChildren shows a tab's page and a page's frames, and no worker. It never
// lets the client hold one back at its start.
func (p *OnePage) attachChildren(r *Relay, call chrome.Message) error {
	child := "iframe"
	p.mu.Lock()
	if p.tabs[call.Session] {
		child = "page"
	}
	p.mu.Unlock()
	call.Params = encode(proto.TargetSetAutoAttach{AutoAttach: true, Flatten: true, Filter: proto.TargetTargetFilter{{Type: child}}})
	return r.Forward(call)
}
