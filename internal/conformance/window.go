package conformance

import (
	"fmt"
	"net/http"
	"os"

	"github.com/tabstep/tabstep/session"
)

const (
	accept  = `{"action": "dialog", "value": "accept"}`
	dismiss = `{"action": "dialog", "value": "dismiss"}`
)

func windowChecks() []check {
	return []check{
		{name: "dialogs", run: dialogs},
		{name: "dialog-during-load", run: dialogDuringLoad},
		{name: "beforeunload", run: beforeUnload},
		{name: "popups", run: popups},
		{name: "popups-without-a-page", run: popupsWithoutAPage},
		{name: "tabs", run: tabs},
		{name: "history", run: history},
		{name: "download", run: download},
	}
}

func (d *driver) asks(kind, message string) {
	d.Helper()
	if frame := d.seen(); frame.Dialog == nil || frame.Dialog.Type != kind || frame.Dialog.Message != message || frame.Picture == nil {
		d.Fatalf("the frame's dialog is %+v, want %s %q", frame.Dialog, kind, message)
	}
}

func dialogs(d *driver) {
	d.open(`<button onclick="alert('One'); alert('Two'); say('alerted')">Alert</button>
		<button onclick="setTimeout(() => say('confirmed ' + confirm('Sure?')), 200)">Confirm</button>
		<button onclick="say('named ' + prompt('Name?', 'nobody'))">Prompt</button>`)
	d.fails(accept, "no alert")
	d.ok(click("Alert"), `alert dialog "One"`)
	d.asks("alert", "One")
	d.fails(click("Confirm"), "answer it first")
	d.ok(accept, `"Two"`)
	d.ok(accept)
	d.shows("alerted")
	d.ok(click("Confirm"), `confirm dialog "Sure?"`)
	d.ok(dismiss, "confirmed false")
	d.ok(click("Prompt"))
	d.asks("prompt", "Name?")
	d.ok(`{"action": "dialog", "value": "accept", "answer": "张三"}`, "named 张三")
}

func dialogDuringLoad(d *driver) {
	d.open(`<script>say("answer " + confirm("Enter?"))</script><button>Inside</button>`)
	d.asks("confirm", "Enter?")
	d.ok(accept)
	d.shows("answer true", "Inside")
}

func beforeUnload(d *driver) {
	d.open(`<a href="/start">Leave</a><script>onbeforeunload = (e) => e.preventDefault()</script>`)
	d.ok(click("Leave"), "beforeunload")
	d.asks("beforeunload", "")
	d.ok(dismiss)
	d.shows("Leave")
	d.ok(fmt.Sprintf(`{"action": "navigate", "value": "%s/start"}`, d.site), "beforeunload")
	d.ok(accept, "/start")
	d.shows("Start")
}

func (d *driver) activeTab(count int) session.Tab {
	d.Helper()
	tabs := d.seen().Tabs
	for _, tab := range tabs {
		if tab.Active && len(tabs) == count {
			return tab
		}
	}
	d.Fatalf("the tabs are %+v, want %d with one active", tabs, count)
	return session.Tab{}
}

func popups(d *driver) {
	d.route("/popup", page(`<title>Popup</title><button onclick="say('popup hit')">Use</button><button onclick="window.close()">Close</button>`))
	d.route("/fleeting", page(`<script>opener.say("came and went"); window.close()</script>`))
	d.open(`<a href="/popup" target="_blank">Blank</a><button onclick="window.open('` + d.otherSite + `/popup', '', 'width=400,height=300')">Open</button>
		<button onclick="window.open('/fleeting')">Fleeting</button>`)
	home := d.activeTab(1).ID
	for _, opener := range []string{"Blank", "Open"} {
		d.ok(click(opener), "A new tab", "/popup")
		d.activeTab(2)
		d.ok(click("Use"), "popup hit")
		d.ok(click("Close"), "has closed", home+" is active")
	}
	d.ok(click("Fleeting"), "opened and closed")
	d.activeTab(1)
	d.shows("came and went")
}

func popupsWithoutAPage(d *driver) {
	d.route("/nothing", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }))
	d.open(`<a href="http://refused.localhost/" target="_blank">Refused</a><button onclick="window.open('/nothing')">Nothing</button>
		<button onclick="window.open().document.body.innerHTML = '<p style=background:red;height:99px>Written'">Write</button>`)
	for _, opener := range []string{"Refused", "Nothing", "Write"} {
		d.has("the result", d.outcome(d.propose(click(opener))).Result, "A new tab")
		frame := d.seen()
		pixels, err := frame.Picture.Pixels()
		if err != nil || frame.Problem != "" || (pixels.RGBAAt(200, 60).G == 0) != (opener == "Write") {
			d.Errorf("the tab that %s opened is not shown as it is: %s %v", opener, frame.Problem, err)
		}
		d.ok(`{"action": "close_tab"}`)
	}
}

func tabs(d *driver) {
	d.open(`<title>Home</title><a href="/start">Away</a><button onclick="say('home hit')">Here</button>`)
	home := d.activeTab(1).ID
	d.fails(`{"action": "close_tab"}`, "only one")
	d.ok(`{"action": "new_tab"}`)
	second := d.activeTab(2).ID
	d.visit("/start")
	d.ok(`{"action": "list_tabs"}`, home+` "Home"`, "/start (active)")
	d.fails(`{"action": "switch_tab", "tab": "t99"}`, "no tab", second)
	d.ok(fmt.Sprintf(`{"action": "switch_tab", "tab": %q}`, home))
	d.shows("Here")
	d.ok(fmt.Sprintf(`{"action": "close_tab", "tab": %q}`, second))
	d.ok(`{"action": "middle_click", "name": "Away"}`, "behind this one")
	d.ok(click("Here"), "home hit")
	d.ok(fmt.Sprintf(`{"action": "close_tab", "tab": %q}`, d.seen().Tabs[1].ID))
	d.activeTab(1)
}

func history(d *driver) {
	d.route("/moved", http.RedirectHandler("/start", http.StatusFound))
	d.open(`<a href="/moved">Onward</a>`)
	d.ok(click("Onward"), "/start", "HTTP 200")
	d.ok(`{"action": "navigate", "value": "back"}`, "/history")
	d.ok(`{"action": "navigate", "value": "forward"}`, "/start")
	d.fails(`{"action": "navigate", "value": "forward"}`, "no page to go forward to")
	d.ok(`{"action": "navigate", "value": "reload"}`, "HTTP 200")
	d.ok(fmt.Sprintf(`{"action": "navigate", "value": "%s/missing"}`, d.site), "HTTP 404")
}

func download(d *driver) {
	d.route("/report", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", `attachment; filename="report.csv"`)
		_, _ = fmt.Fprint(w, "a,b\n")
	}))
	d.open(`<a href="/report">Report</a>`)
	d.ok(click("Report"), `Downloaded "report.csv" (4 bytes)`)
	d.ok(fmt.Sprintf(`{"action": "navigate", "value": "%s/report"}`, d.site), `"report (2).csv"`)
	if content, err := os.ReadFile(d.path("downloads/report.csv")); string(content) != "a,b\n" {
		d.Errorf("the file holds %q (%v)", content, err)
	}
	d.shows("Report")
}
