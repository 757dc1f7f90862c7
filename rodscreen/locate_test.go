package rodscreen_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

// These tests share one browser, and each starts on a page of its own.
func TestPages(t *testing.T) {
	screen := openBench(t, rodscreen.Options{PageTimeout: 10 * time.Second}, "").screen
	for _, test := range []struct {
		name string
		run  func(b bench)
	}{
		{"targets say what an action will do", targetsSayWhatWillHappen},
		{"names", accessibleNames},
		{"an approved node is the only one acted on", approvedNodeOnly},
		{"nested, scrolled and scaled frames", nestedFrames},
		{"state follows what pixels do not show", stateDigests},
		{"checks read the page", checksReadThePage},
		{"the caret does not blink", steadyCaret},
		{"the browser's own windows never block", browserWindows},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(bench{t, screen}) })
	}
}

func (b bench) show(html string) string {
	site := servePages(b, map[string]string{"/": html})
	b.visit(site)
	return site
}

func targetsSayWhatWillHappen(b bench) {
	site := b.show(`<form action="/pay" id="f"><input name="cc" autocomplete="cc-number"><textarea id="r123456"></textarea>
		<button><b id="icon">Pay</b></button><button type="button">Help</button></form><button form="f" formaction="/later">Later</button>
		<p><a href="a">More</a><a href="b">More</a><label for="tick">Tick</label><input id="tick" type="checkbox">`)
	for action, want := range map[string]string{
		`{"action": "click", "selector": "#icon"}`:                  `button "Pay" #f > button:nth-of-type(1) 0 /pay submits`,
		`{"action": "hover", "name": "Pay"}`:                        `button "Pay" #f > button:nth-of-type(1) 0 /pay`,
		`{"action": "click", "name": "help"}`:                       `button "Help" #f > button:nth-of-type(2) 0 /pay`,
		`{"action": "click", "name": "Later"}`:                      `button "Later" body > button 0 /later submits`,
		`{"action": "type", "target": "E0", "value": "1"}`:          `textbox input[name="cc"] 0 /pay payment`,
		`{"action": "type", "target": "E0", "value": "1\n"}`:        `textbox input[name="cc"] 0 /pay submits payment`,
		`{"action": "press", "target": "E1", "value": "Enter"}`:     `textbox #f > textarea 1 /pay`,
		`{"action": "press", "target": "E1", "value": "Tab Enter"}`: `textbox #f > textarea 1 /pay submits`,
		`{"action": "click", "target": "E6"}`:                       `link "More" a[href="b"] 1 /b`,
		`{"action": "form_input", "selector": "label"}`:             `checkbox "Tick" #tick 0 `,
	} {
		target := b.locate(action).Target
		got := fmt.Sprintf("%s %s %d %s", target, target.Selector, target.Nth, target.Link[min(len(site), len(target.Link)):])
		if target.Submits {
			got += " submits"
		}
		if target.Payment {
			got += " payment"
		}
		if got != want {
			b.Errorf("%s\n got %s\nwant %s", action, got, want)
		}
	}
	if target := b.locate(`{"action": "press", "value": "Enter"}`).Target; target != nil {
		b.Errorf("with no focus, keys reach %v", target)
	}
}

func accessibleNames(b bench) {
	b.show(`<style>.sr { position: absolute; width: 1px; height: 1px; overflow: hidden } .i::before { content: "\e001" } .n::after { content: " (3)" }</style>
		<span id="a">First</span><span id="b" hidden>name</span><input aria-labelledby="a b"><label>City <select><option>Oslo</select></label>
		<input placeholder="Search"><input type="submit"><button class="i"><span class="sr">Close</span></button>
		<button><svg width="9" height="9"><title>Trash</title></svg></button><button class="n">In<b>box</b><i aria-hidden="true">x</i></button>
		<a href="#"><div>Two</div><div>blocks</div></a><div role="switch" aria-checked="true" title="Dark">&nbsp;</div>
		<button>Say "hi"
		[E9]</button><table><tr><td>Kettle<td>$40</table><my-slot>Slotted</my-slot>
		<script>document.querySelector("my-slot").attachShadow({mode: "open"}).innerHTML = "<button><slot></slot></button>"</script>`)
	b.contains(b.observe().Tree, `textbox "First name" [E0]`, `combobox "City" [E1] value="Oslo"`, `textbox "Search" [E2]`, `button "Submit" [E3]`,
		`button "Close" [E4]`, `button "Trash" [E5]`, `button "Inbox (3)" [E6]`, `link "Two blocks" [E7]`, `switch "Dark" [E8] checked`,
		`button "Say \"hi\" [E9]" [E9]`, `text "Kettle | $40"`, `button "Slotted" [E10]`)
}

func approvedNodeOnly(b bench) {
	b.show(`<body style="margin:0"><button id="one" onclick="document.title = 'hit'">Same</button>`)
	for _, action := range []string{`{"action": "click", "name": "Same"}`, `{"action": "click", "x": 9, "y": 9}`} {
		order := b.locate(action)
		b.do(`{"action": "javascript_exec", "value": "one.replaceWith(one.cloneNode(true))"}`)
		_, err := b.screen.Do(b.Context(), order)
		b.contains(fmt.Sprint(err), "is gone")
	}
	if title := b.observe().Title; title != "" {
		b.Errorf("the look-alike was %s", title)
	}
}

func nestedFrames(b bench) {
	b.visit(servePages(b, map[string]string{
		"/":       `<div style="height:1500px"></div><iframe src="OTHER/middle" width="900" height="500" style="transform:scale(.5);padding:20px"></iframe>`,
		"/middle": `<div style="height:700px"></div><iframe src="/same" width="700" height="400" style="margin-left:60px"></iframe>`,
		"/same":   `<div style="height:600px"></div><iframe src="OTHER/inner" style="margin-left:40px"></iframe>`,
		"/inner":  `<button style="margin:50px" onclick="this.textContent += '!'">Inner</button>`,
	}))
	b.contains(b.do(`{"action": "click", "name": "Inner"}`), `"Inner!"`)
	box := b.observe().Elements[0].Box
	b.contains(b.do(fmt.Sprintf(`{"action": "click", "x": %d, "y": %d}`, box.X+2, box.Y+2)), `"Inner!!"`)
}

func stateDigests(b bench) {
	b.show(`<input id="field"><div id="pane" style="height:50px;overflow:auto"><p style="height:500px"></div>`)
	for _, test := range []struct{ script, aspect string }{
		{"field.value = 1", "form values"}, {"localStorage.a = 1", "storage"}, {"sessionStorage.a = 1", "storage"},
		{"await new Promise((done) => indexedDB.open('new').onsuccess = done)", "storage"},
		{"document.cookie = 'a=1'", "cookies"}, {"pane.scrollTop = 20", "scroll"},
	} {
		before := b.observe().State
		b.do(fmt.Sprintf(`{"action": "javascript_exec", "value": %q}`, test.script))
		changed := maps.Clone(b.observe().State)
		maps.DeleteFunc(changed, func(aspect, digest string) bool { return before[aspect] == digest })
		if got := slices.Collect(maps.Keys(changed)); !slices.Equal(got, []string{test.aspect}) {
			b.Errorf("%s changed %q, want %q", test.script, got, test.aspect)
		}
	}
}

func checksReadThePage(b bench) {
	b.visit(servePages(b, map[string]string{
		"/done":  `<p>Order <b>1042</b> placed<p hidden>Refund</p><input value="Typed"><div style="height:3000px"></div><iframe src="OTHER/frame"></iframe>`,
		"/frame": `Receipt`,
	}) + "/done")
	for kind, wants := range map[session.CheckKind]map[string]bool{
		session.CheckText: {"Order 1042 placed": true, "Receipt": true, "Refund": false, "Typed": false},
		session.CheckURL:  {"/done": true, "/cart": false},
		session.CheckJS:   {"document.body": true, "'0'": true, "Promise.resolve(0)": false, "''": false, "null": false, "nope(": false},
	} {
		for want, passes := range wants {
			check, err := b.screen.Check(b.Context(), session.Check{Kind: kind, Want: want})
			if err != nil || check.Passed != passes || (check.Detail == "") != passes {
				b.Errorf("got %+v (%v)", check, err)
			}
		}
	}
}

func steadyCaret(b bench) {
	b.show(`<input aria-label="Field">`)
	b.do(`{"action": "click", "name": "Field"}`)
	first := b.observe()
	for time.Since(first.At) < 1100*time.Millisecond { // a whole blink
		if changed := session.Changed(first.Picture, b.observe().Picture); changed != 0 {
			b.Fatalf("%g of the picture changed", changed)
		}
	}
}

func browserWindows(b bench) {
	locked := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Basic realm="staff"`)
		http.Error(w, "staff only", http.StatusUnauthorized)
	}))
	defer locked.Close()
	b.show(`<button onclick="print()">Print</button><button onclick="navigator.geolocation.getCurrentPosition(() => {})">Locate</button>
		<input type="color" aria-label="Tint"><a href="mailto:a@example.test">Mail</a><p><button onclick="out.append('x')" id="out">Count</button>`)
	for _, action := range []string{
		`{"action": "right_click", "x": 600, "y": 300}`, `{"action": "click", "name": "Print"}`, `{"action": "click", "name": "Locate"}`,
		`{"action": "click", "name": "Tint"}`, `{"action": "click", "name": "Mail"}`,
	} {
		b.Log(b.do(action))
		b.contains(action+b.do(`{"action": "click", "selector": "#out"}`), `New text: "Countx`)
	}
	outcome, err := b.screen.Do(b.Context(), b.locate(`{"action": "navigate", "value": "`+locked.URL+`"}`))
	b.contains(fmt.Sprint(outcome, err), "401")
	if problem := b.observe().Problem; problem != "" {
		b.Error(problem)
	}
}
