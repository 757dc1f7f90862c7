package conformance

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/session"
)

func readingChecks() []check {
	return []check{
		{name: "what-gets-a-ref", run: whatGetsARef},
		{name: "stable-refs", run: stableRefs},
		{name: "passwords", run: passwords},
		{name: "text-boxes", run: textBoxes},
		{name: "long-page", run: longPage},
		{name: "console-and-network", run: consoleAndNetwork},
	}
}

func (d *driver) offers(names ...string) {
	d.Helper()
	var got []string
	for _, element := range d.seen().Elements {
		got = append(got, element.Ref+" "+element.Name)
	}
	if !slices.Equal(got, names) {
		d.Fatalf("the elements are %q, want %q", got, names)
	}
}

func whatGetsARef(d *driver) {
	d.open(`<div id="app"><div id="tile">Tile</div><span style="cursor:pointer">Pointer <b>text</b></span><p>Prose</p>
		<button style="display:none">None</button><button style="visibility:hidden">Invisible</button><button style="opacity:0">Clear</button>
		<div style="height:0;overflow:hidden"><button>Clipped</button></div><details><summary>More</summary><button>Folded</button></details>
		<div style="position:relative"><button>Under</button><div style="position:absolute;inset:0;background:#fff"></div></div>
		<a href="#"><img alt="Logo" width="20" height="20" style="float:left"></a><button onclick="modal.showModal()">Ask</button>
		<dialog id="modal" aria-label="Question"><button>Yes</button></dialog></div>
		<script>app.addEventListener("click", () => {}); tile.addEventListener("click", () => say("tile hit"))</script>`)
	var names []string
	for _, element := range d.seen().Elements {
		names = append(names, element.Name)
	}
	if want := []string{"Tile", "Pointer text", "More", "Logo", "Ask"}; !slices.Equal(names, want) {
		d.Fatalf("the elements are %q, want %q", names, want)
	}
	d.lists(`clickable "Tile" [E0]`, `text "Prose"`, "!Folded", "!Invisible", "!Under", "!Clipped")
	d.ok(click("Tile"), "tile hit")
	d.ok(click("More"), "expanded", "Folded")
	d.ok(click("Ask"))
	d.lists(`dialog "Question":`, `button "Yes"`, `!button "Ask"`)
	d.fails(click("Ask"), `dialog "Question"`)
}

func stableRefs(d *driver) {
	d.open(`<button onclick="this.before(Object.assign(document.createElement('button'), {textContent: 'New'}))">Add</button><a href="?again">Again</a>`)
	d.offers("E0 Add", "E1 Again")
	d.ok(click("Add"))
	d.offers("E2 New", "E0 Add", "E1 Again")
	d.ok(click("Again"))
	d.offers("E0 Add", "E1 Again")
}

func passwords(d *driver) {
	d.open(`<input type="password" aria-label="Old" value="from-the-server"><input type="password" aria-label="New">`)
	before := d.seen().State["form values"]
	step := d.ok(typeInto("New", "typed-by-agent"), "!typed-by-agent")
	d.ok(`{"action": "read_page", "filter": "all"}`, "password filled", "!from-the-server")
	frame, err := json.Marshal(d.seen())
	if err != nil || !step.Target.Password || d.seen().State["form values"] == before {
		d.Errorf("the target is %+v, and the state %v (%v)", *step.Target, d.seen().State, err)
	}
	d.has("the frame", string(frame), "!from-the-server", "!typed-by-agent")
}

func textBoxes(d *driver) {
	d.open(`<b style="position:absolute;left:100px;top:50px;color:#c00">😀 Warning</b><input value="typed" style="margin-top:200px">
		<p style="width:10px">two lines</p><p style="margin-top:2000px">Far</p>`)
	d.shows("typed", "two\nlines", "!Far")
	box := d.seen().Text[0]
	if box.Text != "😀 Warning" || box.Color != 0xcc0000 || !box.Bold || box.Box.X != 100 || box.Box.Y < 48 || box.Box.Y > 56 {
		d.Errorf("the first text is %+v", box)
	}
	d.ok(`{"action": "screenshot"}`)
	d.ok(`{"action": "zoom", "region": [0, 0, 320, 180]}`)
	d.fails(`{"action": "zoom", "region": [2000, 0, 2100, 100]}`, "outside")
}

// largePage returns a table with 6,000 elements, of which 2,000 are controls.
func largePage() string {
	var rows strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&rows, `<tr><td>Order %d<td><a href="/orders/%[1]d">View %[1]d</a><td><button onclick="say('cancelled %[1]d')">Cancel %[1]d</button>`, i)
	}
	return `<nav>Menu</nav><main><table>` + rows.String() + `</table></main>`
}

func longPage(d *driver) {
	d.open(largePage())
	d.lists(`link "View 0" [E0] -> /orders/0`, "more are out of view", "!View 500")
	d.ok(`{"action": "read_page", "filter": "interactive"}`, `button "Cancel 0" [E1]`, "!Order 0")
	first := d.ok(`{"action": "read_page", "filter": "all"}`, "Cut at 50000", "!Cancel 999").Result
	offset := regexp.MustCompile(`"offset": (\d+)`).FindStringSubmatch(first)[1]
	d.ok(`{"action": "read_page", "filter": "all", "offset": `+offset+`}`, "Cancel 999", `!"Cancel 0"`)
	if text := d.ok(`{"action": "get_page_text"}`, "Order 999", "Menu").Result; !strings.HasPrefix(text, "Order 0 View 0") {
		d.Errorf("the text starts with %.40q, not with the main content", text)
	}
	found := d.ok(`{"action": "find", "value": "the cancel button for 731"}`).Result
	ref := regexp.MustCompile(`^button "Cancel 731" \[(E\d+)\]`).FindStringSubmatch(found)
	if ref == nil {
		d.Fatalf("found %s", found)
	}
	d.ok(`{"action": "click", "target": "`+ref[1]+`"}`, "cancelled 731")
}

func consoleAndNetwork(d *driver) {
	d.open(`<button onclick="console.log('count', 3, {a: 1}); fetch('/absent', {method: 'POST'})">Send</button><button onclick="broken()">Break</button>`)
	d.ok(`{"action": "read_console"}`)
	d.ok(`{"action": "read_network"}`)
	sent := d.ok(click("Send"), "POST "+d.site+"/absent (HTTP 404)")
	d.ok(click("Break"), "Console error", "broken is not defined")
	d.ok(`{"action": "read_console"}`, "log: count 3 {a: 1}", "error: Uncaught ReferenceError")
	d.ok(`{"action": "read_console"}`, "No console messages")
	d.ok(`{"action": "read_network"}`, "/absent (HTTP 404) text/plain")
	events, err := d.session.Events(d.Context(), sent.ID)
	for _, kind := range []session.EventKind{session.EventRequest, session.EventConsole} {
		if !slices.ContainsFunc(events, func(e session.Event) bool { return e.Kind == kind }) {
			d.Errorf("the step's record has no %s event (%v)", kind, err)
		}
	}
}
