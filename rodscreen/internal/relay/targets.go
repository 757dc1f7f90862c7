package relay

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
)

// toBrowser plays a browser whose only targets are the page and its tab.
func (r *Relay) toBrowser(call chrome.Message) error {
	switch call.Method {
	case "Browser.getVersion", "Target.detachFromTarget":
		return r.tunnel.Send(call)
	case "Browser.setDownloadBehavior":
		return r.answer(call, "{}")
	case "Target.getBrowserContexts":
		return r.answer(call, `{"browserContextIds":[]}`)
	case "Target.setDiscoverTargets":
		return r.discover(call)
	case "Target.setAutoAttach":
		return r.attachPage(call)
	case "Target.attachToTarget", "Target.getTargetInfo":
		var about proto.TargetGetTargetInfo
		_ = json.Unmarshal(call.Params, &about) // No parameters mean the browser itself.
		if about.TargetID != "" && !r.shows(about.TargetID) {
			return errors.New("No target with given id found") //nolint:staticcheck // Clients match Chromium's wording.
		}
		if call.Params = encode(about); call.Method == "Target.attachToTarget" {
			call.Params = encode(proto.TargetAttachToTarget{TargetID: about.TargetID, Flatten: true})
		}
		return r.tunnel.Send(call)
	}
	return notOffered(call.Method)
}

func (r *Relay) shows(target proto.TargetTargetID) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.targets[target]
}

func (r *Relay) discover(call chrome.Message) error {
	for _, target := range []proto.TargetTargetID{r.page.Tab, r.page.Target} {
		var info json.RawMessage
		if err := r.conn.Browser().Start(r.life, proto.TargetGetTargetInfo{TargetID: target}).Wait(&info); err != nil {
			return err
		}
		r.tunnel.Inject(chrome.Message{Method: "Target.targetCreated", Params: info})
	}
	return r.answer(call, "{}")
}

// attachPage turns "attach to everything" into "attach to the page". Puppeteer
// asks for tabs instead, and reaches the page through its tab.
func (r *Relay) attachPage(call chrome.Message) error {
	var request proto.TargetSetAutoAttach
	if err := json.Unmarshal(call.Params, &request); err != nil {
		return err
	}
	if !request.AutoAttach {
		return r.answer(call, "{}")
	}
	target := r.page.Target
	if slices.ContainsFunc(request.Filter, func(entry *proto.TargetFilterEntry) bool {
		return entry != nil && entry.Type == "page" && entry.Exclude
	}) {
		target = r.page.Tab
	}
	call.Method, call.Params = "Target.attachToTarget", encode(proto.TargetAttachToTarget{TargetID: target, Flatten: true})
	return r.tunnel.Send(call)
}

// attachChildren shows a tab's page and a page's frames, and no worker. It never
// lets the client hold one back at its start.
func (r *Relay) attachChildren(call chrome.Message) error {
	child := "iframe"
	r.mu.Lock()
	if r.tabs[call.Session] {
		child = "page"
	}
	r.mu.Unlock()
	call.Params = encode(proto.TargetSetAutoAttach{AutoAttach: true, Flatten: true, Filter: proto.TargetTargetFilter{{Type: child}}})
	return r.tunnel.Send(call)
}
