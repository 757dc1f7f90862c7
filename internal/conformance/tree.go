package conformance

import (
	"fmt"
	"strings"

	"github.com/tabstep/tabstep/session"
)

func treeChecks() []check {
	return []check{
		{name: "scrolling-panes", run: scrollingPanes},
		{name: "rows-and-frames", run: rowsAndFrames},
		{name: "names-from-the-tree", run: namesFromTheTree},
		{name: "large-table", run: largeTable},
	}
}

func scrollingPanes(d *driver) {
	d.open(`<div id="terms" style="width:300px;height:100px;overflow:auto"><div style="height:250px">Terms</div></div>`)
	d.lists("pane [E0] #terms hides 150 px below:")
	d.ok(`{"action": "scroll", "value": 100}`, "Scrolled down by 100 px")
	d.ok(`{"action": "scroll", "value": 900}`, "Scrolled down by 50 px")
	d.lists("hides 150 px above:")
	d.expect(session.NoEffect, `{"action": "scroll", "target": "E0", "value": 900}`, "no further down", "!by 900")
}

func rowsAndFrames(d *driver) {
	row := func(name string) string {
		return fmt.Sprintf(`<tr><td>%s<td>2 kB<td><button onclick="say('deleted %[1]s'); closest('tr').remove()">Delete</button>`, name)
	}
	d.route("/inner", page(`<button id="same" onclick="say('inner hit')">Same</button>`))
	d.open(`<table>` + row("Taxes") + row("Taxes 2030") + `</table><iframe src="/inner"></iframe>
		<button id="same" onclick="say('outer hit'); setTimeout(() => late.hidden = false, 1200)">Same</button><button id="late" hidden onclick="say('late hit')">Late</button>`)
	d.lists(`button "Delete" [E1] row="Taxes 2030 | 2 kB"`)
	const taxes = `{"action": "click", "name": "Delete", "row": "Taxes | 2 kB"}`
	d.ok(taxes, `"deleted Taxes"`)
	d.fails(taxes, "nothing was done")
	d.ok(`{"action": "click", "selector": "#same", "frame": "0"}`, "inner hit")
	d.ok(`{"action": "click", "selector": "#same", "frame": "top"}`, "outer hit")
	d.ok(`{"action": "click", "selector": "#late", "timeout": 30}`, "late hit")
}

func namesFromTheTree(d *driver) {
	d.open(`<ul><li onmouseover="say('over ' + event.target.localName)">Products<ul><li><a href="#k">Kettles</a></ul></ul>
		<button onclick="say('saved')">&rlm;שמור&rlm;</button>
		<ul id="list"><li>Ann<li>Bob</ul><script>list.onmousedown = (event) => say("picked " + event.target.textContent)</script>
		<svg width="99" height="99"><circle cx="20" cy="20" r="9" fill="blue" onclick="1"/><circle cx="70" cy="70" r="9" fill="red" onclick="1"/><rect width="40" height="40"/></svg>`)
	d.lists(`text "Products"`, "18x18 red circle", "!blue", "!-> ")
	d.ok(click("Products"), "over li", "!#k")
	d.ok(click("שמור"), "saved")
	d.ok(fmt.Sprintf(`{"action": "click", "target": %q}`, d.element("Bob").Ref), "picked Bob")
}

// largeTable is past the size from which a page is read in part.
func largeTable(d *driver) {
	var rows strings.Builder
	for i := range 1200 {
		fmt.Fprintf(&rows, `<tr><td>Order %d<td><button id="b%[1]d" onclick="note.textContent = 'cancelled %[1]d'">Cancel</button>`, i)
	}
	d.open(`<h1 id="note">Orders</h1><table>` + rows.String() + `</table><footer><button style="position:fixed;top:9px;right:9px">Help</button></footer>`)
	d.lists(`row="Order 0"`, `button "Help"`, "more are out of view")
	if target := d.ok(`{"action": "click", "selector": "#b700"}`, `New text: "cancelled 700".`).Target; target.Row != "Order 700" || target.Nth != 700 {
		d.Errorf("the target is %+v", *target)
	}
	d.ok(`{"action": "click", "name": "Cancel", "row": "Order 90"}`, `New text: "cancelled 90".`)
	d.ok(`{"action": "scroll", "value": 5000}`, "by 5000 px", "!New text", "!Text gone")
	d.ok(`{"action": "click", "target": "E1"}`, `New text: "cancelled 1".`)
	d.fails(click("Cancel"), "matches 1200")
}
