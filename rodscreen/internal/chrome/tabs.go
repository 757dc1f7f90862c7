package chrome

import (
	"context"
	"encoding/json"
	"maps"
	"sync"

	"github.com/go-rod/rod/lib/proto"
)

// Tab is the browser's own record of a tab: the target that holds a page.
type Tab struct {
	ID proto.TargetTargetID `json:"targetId"`
	// Strip is nil where the browser does not describe its tab strip.
	Strip *struct {
		Index  int  `json:"tabStripIndex"`
		Active bool `json:"tabActive"`
	} `json:"embedderData"`
}

// Tabs returns the tabs by the id of their page. The protocol names a tab's page
// only to a client that attaches to it, so this attaches for a moment, on a
// browser session of its own. Never call it from a listener.
func Tabs(ctx context.Context, conn *Conn) (map[proto.TargetTargetID]Tab, error) {
	attached, err := proto.TargetAttachToBrowserTarget{}.Call(conn.Browser().In(ctx))
	if err != nil {
		return nil, err
	}
	defer conn.Browser().Start(context.WithoutCancel(ctx), proto.TargetDetachFromTarget{SessionID: attached.SessionID})
	browser := conn.Session(attached.SessionID)
	var listed struct{ TargetInfos []Tab }
	if err := browser.Call(ctx, "Target.getTargets", json.RawMessage(`{"filter":[{"type":"tab"}]}`), &listed); err != nil {
		return nil, err
	}

	var mu sync.Mutex
	bySession, byPage := map[proto.TargetSessionID]Tab{}, map[proto.TargetTargetID]Tab{}
	stop := conn.Listen(func(event Event) {
		mu.Lock()
		defer mu.Unlock()
		var page proto.TargetAttachedToTarget
		if tab, ours := bySession[event.Session]; ours && event.As(&page) {
			byPage[page.TargetInfo.TargetID] = tab
		}
	})
	defer stop()
	for _, tab := range listed.TargetInfos {
		session, err := proto.TargetAttachToTarget{TargetID: tab.ID, Flatten: true}.Call(browser.In(ctx))
		if err != nil {
			continue // It has just closed.
		}
		mu.Lock()
		bySession[session.SessionID] = tab
		mu.Unlock()
		_ = proto.TargetSetAutoAttach{AutoAttach: true, Flatten: true}.Call(conn.Session(session.SessionID).In(ctx)) // It may have closed too.
	}
	conn.Flush(ctx)
	mu.Lock()
	defer mu.Unlock()
	return maps.Clone(byPage), ctx.Err()
}
