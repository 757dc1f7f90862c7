package conformance

import (
	"fmt"
	"image/color"
	"net/http"

	"github.com/tabstep/tabstep/session"
)

func pointerChecks() []check {
	return []check{
		{name: "below-the-fold", run: belowTheFold},
		{name: "overlay", run: overlay},
		{name: "partly-covered", run: partlyCovered},
		{name: "target-changes-while-waiting", run: targetChanges, alone: &conditions{approval: session.ApproveAll}},
		{name: "unusable-targets", run: unusableTargets},
		{name: "styled-checkbox", run: styledCheckbox},
		{name: "frames-and-shadow-roots", run: framesAndShadows},
		{name: "side-pane", run: sidePane},
		{name: "device-scale", run: deviceScale, alone: &conditions{browserFlags: "--force-device-scale-factor=2.5"}},
		{name: "kinds-of-click", run: kindsOfClick},
		{name: "click-modifiers", run: clickModifiers},
		{name: "hover", run: hover},
		{name: "drag", run: drag},
		{name: "mouse-down-and-up", run: mouseDownAndUp},
	}
}

func belowTheFold(d *driver) {
	d.open(`<style>html { scroll-behavior: smooth }</style><h1>Top</h1><div style="height:3000px"></div>
		<button onclick="say('far hit')">Far</button><div style="height:2000px"></div><button>Dead</button>`)
	d.lists(`button "Far" [E0]`, "Out of view")
	d.ok(`{"action": "click", "target": "E0"}`, `Clicked button "Far"`, "far hit")
	d.expect(session.NoEffect, click("Dead"))
	d.ok(`{"action": "scroll_to", "selector": "h1"}`)
	d.shows("Top")
	d.expect(session.NoEffect, `{"action": "scroll", "value": -300}`, "no further")
	d.ok(`{"action": "scroll", "value": 300}`, "scrolled to 300 of")
}

func overlay(d *driver) {
	d.open(`<button id="pay" style="width:200px;height:60px" onclick="say('paid')">Pay</button>
		<div id="veil" style="position:fixed;inset:0"></div>`)
	d.lists(`!button "Pay"`)
	d.fails(`{"action": "click", "selector": "#pay"}`, "covered by div#veil")
	d.expect(session.NoEffect, `{"action": "click", "x": 100, "y": 30}`, "div#veil")
	d.shows("!paid")
}

func partlyCovered(d *driver) {
	d.open(`<button style="width:300px;height:40px" onclick="say('edge hit')">Wide</button>
		<div style="position:absolute;left:100px;top:0;width:100px;height:40px;background:red"></div>
		<div style="width:300px;height:60px;cursor:pointer;display:grid;place-items:center" id="card" onclick="say('card hit')">
			<button onclick="event.stopPropagation(); say('deleted')">Delete</button></div>
		<div style="height:560px"></div><button onclick="say('low hit')">Low</button><div style="height:900px"></div>
		<div style="position:fixed;left:0;bottom:0;width:600px;height:120px;background:#ccc">Cookie notice</div>`)
	d.ok(click("Wide"), "edge hit")
	d.ok(`{"action": "click", "selector": "#card"}`, "card hit", "!deleted")
	d.ok(click("Low"), "low hit")
}

func targetChanges(d *driver) {
	for _, test := range []struct{ change, action string }{
		{`keep.remove()`, `{"action": "click", "target": "E0"}`},
		{`keep.before(wipe)`, `{"action": "click", "x": 50, "y": 20}`},
		{`keep.style.marginTop = "200px"`, click("Keep")},
	} {
		change, changed := make(chan struct{}), make(chan struct{})
		d.route("/change", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			select {
			case <-change:
			case <-r.Context().Done():
			}
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = fmt.Fprint(w, "data: now\n\n")
		}))
		d.route("/changed", http.HandlerFunc(func(http.ResponseWriter, *http.Request) { close(changed) }))
		d.open(`<style>button { display: block; width: 100px; height: 40px }</style>
			<button id="keep" onclick="say('was hit')">Keep</button><button id="wipe" onclick="say('was hit')">Wipe</button>
			<script>new EventSource("/change").onmessage = (e) => { e.target.close(); ` + test.change + `; fetch("/changed") }</script>`)
		id := d.propose(test.action)
		d.await("the step to wait", func(s session.Snapshot) bool { return len(s.Queue) > 0 })
		close(change)
		<-changed
		if step := d.outcome(id); step.Status != session.Withdrawn {
			d.Fatalf("after %s the step is %s", test.change, step.Status)
		}
		d.shows("!was hit")
	}
}

func unusableTargets(d *driver) {
	d.open(`<button disabled>Off</button><button onclick="this.remove()">Once</button><button id="ghost" hidden>Ghost</button>
		<button>Twin</button><button>Twin</button><fieldset disabled><input aria-label="Locked"></fieldset>`)
	d.fails(click("Off"), `button "Off" is disabled`)
	d.fails(typeInto("Locked", "x"), "disabled")
	d.ok(`{"action": "click", "target": "E1"}`)
	d.fails(`{"action": "click", "target": "E1"}`, "E1 is gone")
	d.fails(`{"action": "click", "target": "E99"}`, "no element E99", "E0 to E4")
	d.fails(`{"action": "click", "selector": "#ghost"}`, "hidden")
	d.fails(click("Twin"), "matches 2", "[E2]", "[E3]")
	d.fails(click("Twins"), "nearest", `"Twin"`)
	d.fails(`{"action": "click", "selector": "#nothing"}`, "nothing matches")
	d.fails(`{"action": "click", "selector": "button:contains('x')"}`, "not a valid CSS selector")
	d.fails(`{"action": "click", "x": 5000, "y": 10}`, "outside the 1280x720 viewport")
}

func styledCheckbox(d *driver) {
	d.open(`<label><input type="checkbox" style="width:0;height:0;opacity:0;position:absolute">
			<span style="display:inline-block;width:20px;height:20px;border:1px solid"></span> Subscribe</label>
		<input type="checkbox" id="terms" style="display:none"><label for="terms">I accept <a href="/terms">the long terms</a></label>`)
	d.lists(`checkbox "Subscribe" [E0] unchecked`)
	d.ok(`{"action": "click", "target": "E0"}`, `checkbox "Subscribe" is now checked`)
	d.ok(`{"action": "click", "selector": "#terms"}`, "is now checked", "!/terms")
}

func framesAndShadows(d *driver) {
	d.route("/shadowed", page(`<div id="host"></div><script>
		const root = host.attachShadow({mode: "closed"});
		root.innerHTML = '<button>Deep</button><input id="inner" aria-label="Deep field">';
		root.firstChild.onclick = () => say("deep hit")</script>`))
	d.route("/foreign", page(`<button onclick="say('foreign hit')">Foreign</button><input aria-label="Card number">
		<div style="height:900px"></div><button onclick="say('bottom hit')">Bottom</button>`))
	d.open(`<iframe src="/shadowed" style="margin:30px;border:7px solid;padding:11px"></iframe>
		<iframe src="` + d.otherSite + `/foreign" style="margin:50px;border:9px solid;padding:5px"></iframe>`)
	d.lists(`button "Deep" [E0]`, `button "Foreign" [E2]`)
	d.ok(`{"action": "click", "target": "E0"}`, "deep hit")
	d.ok(`{"action": "type", "selector": "#inner", "value": "one"}`, `"Deep field" is now "one"`)
	d.ok(`{"action": "type", "value": " two"}`, `into textbox "Deep field"`, `"one two"`)
	d.ok(d.clickAt("Foreign"), `button "Foreign"`, "foreign hit")
	if target := d.ok(typeInto("Card number", "4242"), `is now "{{CARD_1}}"`).Target; !target.Payment || target.FrameURL != d.otherSite+"/foreign" {
		d.Errorf("the target is %+v", *target)
	}
	d.ok(click("Bottom"), "bottom hit")
}

func sidePane(d *driver) {
	d.open(`<div id="side" style="position:fixed;width:200px;height:300px;overflow:auto"><div style="height:400px">First</div>
		<button>Last</button><div style="height:400px"></div></div><div style="height:3000px;margin-left:300px">Main</div>`)
	d.shows("First", "!Last")
	d.ok(`{"action": "scroll", "x": 100, "y": 100, "direction": "down", "value": 300}`, "div#side is scrolled to 300 of", "!The page is scrolled")
	d.shows("Last", "Main", "!First")
}

func deviceScale(d *driver) {
	d.route("/framed", page(`<button style="margin:40px" onclick="say('framed hit')">Framed</button>`))
	d.open(`<div style="height:2000px"></div><button onclick="say('small hit at ' + event.clientX + ',' + event.clientY)" aria-label="Small"
		style="position:absolute;left:700px;top:600px;width:12px;height:12px;padding:0;border:0;background:#f00"></button>
		<iframe src="` + d.otherSite + `/framed" style="position:absolute;left:200px;top:300px"></iframe>`)
	d.ok(`{"action": "scroll", "value": 200}`)
	if got, want := d.element("Small").Box, (session.Box{X: 700, Y: 400, Width: 12, Height: 12}); got != want {
		d.Fatalf("the box is %v, want %v", got, want)
	}
	pixels, err := d.seen().Picture.Pixels()
	if err != nil || pixels.Rect.Dx() != 1280 || pixels.RGBAAt(706, 406) != (color.RGBA{R: 255, A: 255}) {
		d.Fatalf("the picture does not show the button where its box is (%v)", err)
	}
	d.ok(`{"action": "click", "x": 706, "y": 406}`, `button "Small"`, "small hit at 706,406")
	d.ok(d.clickAt("Framed"), "framed hit")
	d.ok(click("Framed"), "framed hit")
}

func kindsOfClick(d *driver) {
	d.open(`<button ondblclick="say('twice')" oncontextmenu="say('menu'); return false" onauxclick="say('button ' + event.button)">Pad</button>
		<p id="line" onmouseup="say('selected ' + getSelection())">three whole words</p>`)
	d.ok(`{"action": "double_click", "name": "Pad"}`, "twice")
	d.ok(`{"action": "right_click", "name": "Pad"}`, "menu")
	d.ok(`{"action": "middle_click", "name": "Pad"}`, "button 1")
	d.ok(`{"action": "triple_click", "x": 20, "y": 46}`, "selected three whole words")
}

func clickModifiers(d *driver) {
	d.open(`<button onclick="say('shift ' + event.shiftKey + ' alt ' + event.altKey)">Pad</button>`)
	d.ok(`{"action": "click", "name": "Pad", "modifiers": "alt+shift"}`, "shift true alt true")
	d.ok(click("Pad"), "shift false alt false")
	d.fails(`{"action": "click", "name": "Pad", "modifiers": "hyper"}`, `unknown modifier "hyper"`)
}

func hover(d *driver) {
	d.open(`<style>#menu a { display: none } #menu:hover a { display: block }</style>
		<div id="menu" style="margin:200px;width:100px"><button>Menu</button><a href="#settings">Settings</a></div>`)
	d.ok(`{"action": "hover", "name": "Menu"}`, "Settings")
	d.ok(click("Settings"), "URL changed", "#settings")
	d.ok(`{"action": "mouse_move", "x": 900, "y": 20}`, "Text gone")
}

const draggables = `<style>div[aria-label] { position: absolute; width: 100px; height: 100px; background: #ddd }</style>
	<div aria-label="Card" draggable="true" style="left:0" ondragstart="event.dataTransfer.setData('text', 'the card')"></div>
	<div aria-label="Bin" style="left:400px" ondragover="event.preventDefault()" ondrop="say('dropped ' + event.dataTransfer.getData('text'))"></div>
	<div aria-label="Knob" style="top:200px" onmousedown="say('held'); window.onmouseup = (e) => say('let go at ' + e.clientX)"></div>`

func drag(d *driver) {
	d.open(draggables)
	d.ok(`{"action": "left_click_drag", "name": "Card", "to": {"name": "Bin"}}`, "dropped the card")
	d.ok(`{"action": "left_click_drag", "x": 50, "y": 250, "to": {"x": 300, "y": 250}}`, "let go at 300")
}

func mouseDownAndUp(d *driver) {
	d.open(draggables)
	d.ok(`{"action": "left_mouse_down", "x": 50, "y": 250}`, "held")
	d.outcome(d.propose(`{"action": "mouse_move", "x": 200, "y": 250}`))
	d.ok(`{"action": "left_mouse_up"}`, "let go at 200")
}
