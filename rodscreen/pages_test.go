package rodscreen_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

func TestLayoutOfAnAttachedBrowser(t *testing.T) {
	site := servePages(t, map[string]string{"/": "a page"})
	owner, port := usersBrowser(t, site)
	for _, request := range []proto.TargetCreateTarget{{URL: site}, {URL: site, NewWindow: true}} {
		_, err := request.Call(owner.Browser().In(t.Context()))
		must(t, err)
	}
	b := openBench(t, rodscreen.Options{CDP: port, Pinned: true}, "")
	layout, err := b.screen.Layout(t.Context())
	must(t, err)
	tabs, visible, focused := map[int]map[int]bool{}, map[int]int{}, 0
	for _, at := range layout {
		if tabs[at.Window] == nil {
			tabs[at.Window] = map[int]bool{}
		}
		tabs[at.Window][at.Index] = true
		if at.Visible {
			visible[at.Window]++
		}
		if at.Focused {
			focused++
		}
	}
	for window, indexes := range tabs {
		if visible[window] != 1 || !indexes[len(indexes)-1] {
			t.Errorf("window %d should show one tab, and number them from 0: %+v", window, layout)
		}
	}
	if len(layout) != 3 || len(tabs) != 2 || focused != 1 {
		t.Errorf("want three tabs in two windows, one of them focused: %+v", layout)
	}
}

func TestThePhantomCursorIsInNoFrameAndNoDOM(t *testing.T) {
	site := servePages(t, map[string]string{"/": `<button style="margin:99px">Aim</button><script>
		onload = () => { changes = 0; new MutationObserver(() => changes++).observe(document, {subtree: true, childList: true, attributes: true}) }</script>`})
	owner, port := usersBrowser(t, site+"/unused")
	b := openBench(t, rodscreen.Options{CDP: port}, site+"/")
	targets, err := proto.TargetGetTargets{}.Call(owner.Browser().In(t.Context()))
	must(t, err)
	var window func() []byte // what a person sees
	for _, info := range targets.TargetInfos {
		if info.URL == site+"/" {
			attached, err := proto.TargetAttachToTarget{TargetID: info.TargetID, Flatten: true}.Call(owner.Browser().In(t.Context()))
			must(t, err)
			window = func() []byte {
				var shot json.RawMessage
				must(t, owner.Session(attached.SessionID).Call(t.Context(), "Page.captureScreenshot", nil, &shot))
				return shot
			}
		}
	}
	before, bare := b.observe(), window()
	b.locate(`{"action": "click", "name": "Aim"}`)
	for tries := 0; bytes.Equal(window(), bare); tries++ {
		if tries == 50 {
			t.Fatal("the window shows no cursor")
		}
	}
	check, err := b.screen.Check(t.Context(), session.Check{Kind: session.CheckJS, Want: "changes === 0"})
	if err != nil || !check.Passed {
		t.Errorf("the page's DOM changed: %+v, %v", check, err)
	}
	for _, state := range []string{"live", "live again", "stopped"} {
		if state == "stopped" {
			b.screen.Freeze()
		}
		if share := session.Changed(before.Picture, b.observe().Picture); share != 0 {
			t.Errorf("%s, %g of the frame differs", state, share)
		}
	}
}
