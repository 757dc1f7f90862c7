package conformance

import (
	"fmt"
	"net/http"
	"os"

	"github.com/tabstep/tabstep/internal/testapps"
	"github.com/tabstep/tabstep/session"
)

func inputChecks() []check {
	return []check{
		{name: "form-is-sent-once", run: formIsSentOnce},
		{name: "native-select", run: nativeSelect},
		{name: "keys", run: keys},
		{name: "held-key", run: heldKey},
		{name: "rich-and-controlled-text", run: richAndControlledText},
		{name: "every-control", run: everyControl},
		{name: "file-chooser", run: fileChooser},
		{name: "javascript", run: javaScript},
	}
}

func formIsSentOnce(d *driver) {
	received := make(chan string, 8)
	d.route("/register", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		received <- r.PostFormValue("name") + " " + r.PostFormValue("city")
		page("<title>Thanks</title>").ServeHTTP(w, r)
	}))
	d.open(`<form method="post" action="/register"><label>姓名 <input name="name" value="old"></label>
		<select name="city"><option>北京<option>上海</select><button>提交</button></form>`)
	d.ok(`{"action": "type", "target": "E0", "value": "张三"}`)
	d.ok(`{"action": "type", "target": "E1", "value": "上海"}`)
	target := d.ok(`{"action": "click", "target": "E2"}`, "/register", `"Thanks"`, "HTTP 200").Target
	if !target.Submits || target.Link != d.site+"/register" {
		d.Errorf("the target is %+v", *target)
	}
	if len(received) != 1 || <-received != "张三 上海" {
		d.Error("the server did not receive exactly that form")
	}
}

func nativeSelect(d *driver) {
	d.open(`<select aria-label="City" onchange="say('chose ' + value)"><option value="bj">北京<option value="sh">上海
		<option value="gz">Guangzhou<option disabled>Atlantis</select>
		<button style="display:block;width:200px;height:200px" onclick="say('underneath')">Below</button>`)
	d.ok(`{"action": "select", "name": "City", "value": "上海"}`, "chose sh")
	d.ok(`{"action": "select", "name": "City", "value": "gz"}`, "chose gz")
	d.fails(`{"action": "select", "name": "City", "value": "Paris"}`, "no option", `"北京"`)
	d.fails(`{"action": "select", "name": "City", "value": "Atlantis"}`, "disabled")
	d.ok(click("City"), "list is open")
	d.ok(fmt.Sprintf(`{"action": "click", "target": %q}`, d.element("北京").Ref), "chose bj")
	d.ok(click("City"))
	d.ok(d.clickAt("上海"), "chose sh", "list has closed")
	d.shows("!underneath")
}

func keys(d *driver) {
	d.open(`<form onsubmit="say('sent ' + field.value); return false"><input id="field" aria-label="Field" value="abc"></form>
		<script>onkeydown = (e) => { if (e.key.length > 1) say("key " + e.key) }</script>`)
	d.ok(click("Field"), `focus is on textbox "Field"`)
	d.fails(press("Entr"), `unknown key "Entr"`, "Enter")
	d.ok(press("cmd+a BackSpace"), `is now ""`)
	d.ok(`{"action": "press", "value": "shift+x", "repeat": 3}`, `"XXX"`)
	d.ok(press("Esc"), "key Escape")
	d.ok(press("Page_Down"), "key PageDown")
	if !d.ok(press("Return"), "sent XXX").Target.Submits {
		d.Error("Enter in a form's field is not marked as submitting it")
	}
	d.open(`<input aria-label="Words" value="only a selection changes">`)
	d.ok(click("Words"))
	d.ok(press("cmd+a"), "of the picture changed")
}

func heldKey(d *driver) {
	d.open(`<script>let since; onkeydown = () => since ??= performance.now(); onkeyup = (e) => say(e.code + " held " + (performance.now() - since > 150))</script>`)
	d.ok(`{"action": "hold_key", "value": "Right", "duration": 0.3}`, "ArrowRight held true")
}

func richAndControlledText(d *driver) {
	const text = "Hi 你好，世界 👩‍👩‍👧 <b>&é"
	d.route("/umd/react.production.min.js", testapps.React.Files(d))
	d.route("/umd/react-dom.production.min.js", testapps.ReactDOM.Files(d))
	d.open(`<div id="editor" contenteditable aria-label="Editor"><p>old <b>words</b></p></div><textarea aria-label="Notes"></textarea><div id="root"></div>
		<script src="/umd/react.production.min.js"></script><script src="/umd/react-dom.production.min.js"></script><script>
		function App() {
			const [state, set] = React.useState({Controlled: "old", Day: ""});
			const field = (name, type) => React.createElement("input", {"aria-label": name, type, value: state[name],
				onChange: (e) => set({...state, [name]: e.target.value})});
			return [field("Controlled", "text"), field("Day", "date"), React.createElement("p", null, "state [" + state.Controlled + "] " + state.Day)];
		}
		ReactDOM.createRoot(root).render(React.createElement(App))</script>`)
	for name, value := range map[string]string{"Editor": text, "Controlled": text, "Notes": "one\n\ttwo"} {
		d.ok(fmt.Sprintf(`{"action": "type", "name": %q, "value": %s}`, name, jsonString(value)))
		if got := d.element(name).Value; got != value {
			d.Errorf("%s holds %q, want %q", name, got, value)
		}
	}
	d.ok(`{"action": "form_input", "name": "Day", "value": "2031-02-03"}`, "state ["+text+"] 2031-02-03")
}

func everyControl(d *driver) {
	d.open(`<input type="checkbox" aria-label="Box"><input type="radio" aria-label="Dot"><input type="range" aria-label="Level">
		<input type="color" aria-label="Tint"><input type="time" aria-label="When"><input type="number" aria-label="Count" value="1">
		<select multiple aria-label="Many"><option>a<option>b<option>c</select><input aria-label="Fixed" readonly>
		<input aria-label="Short" maxlength="3"><button>Plain</button><input aria-label="Digits" onkeypress="return /\d/.test(event.key)">`)
	set := func(name, value string) string {
		return fmt.Sprintf(`{"action": "form_input", "name": %q, "value": %s}`, name, value)
	}
	d.ok(set("Box", "true"), "now checked")
	d.expect(session.NoEffect, set("Box", "true"), "already checked")
	d.ok(set("Box", "false"), "now unchecked")
	d.ok(set("Dot", "true"), "now checked")
	d.ok(set("Level", "80"), `now "80"`)
	d.ok(set("Tint", `"#FF8800"`), `now "#ff8800"`)
	d.ok(set("When", `"13:45"`), `now "13:45"`)
	d.fails(set("When", `"noon"`), "HH:MM")
	d.ok(set("Count", "42"), `now "42"`)
	d.ok(set("Many", `"a, c"`), `now "a, c"`)
	d.fails(set("Fixed", `"x"`), "read-only")
	d.fails(typeInto("Short", "abcdef"), `it holds "abc"`, "at most 3")
	d.ok(typeInto("Short", ""), `is now ""`)
	d.fails(typeInto("Digits", "abc"), "did not take the text")
	d.fails(typeInto("Plain", "x"), "does not take text")
}

func fileChooser(d *driver) {
	for _, name := range []string{"one.txt", "two.txt"} {
		if err := os.WriteFile(d.path(name), []byte("inside "+name), 0o600); err != nil {
			d.Fatal(err)
		}
	}
	d.open(`<input type="file" id="files" hidden onchange="this.files[0].text().then(say)"><button onclick="files.click()">Attach</button>`)
	d.ok(click("Attach"), "file chooser")
	d.ok(`{"action": "file_upload", "paths": ["one.txt"]}`, "one.txt")
	d.ok(`{"action": "wait", "until": "inside one.txt"}`)
	d.ok(`{"action": "file_upload", "name": "Attach", "paths": ["two.txt"]}`, "!file chooser")
	d.ok(`{"action": "wait", "until": "inside two.txt"}`)
	d.fails(`{"action": "file_upload", "selector": "#files", "paths": ["one.txt", "two.txt"]}`, "one file")
}

func javaScript(d *driver) {
	d.open(`<title>Sums</title>`)
	for source, want := range map[string]string{
		"document.title": "Sums", "const n = 6; n * 7": "42", "Promise.resolve({a: [1]})": `{"a":[1]}`, "await 0; null": "null",
	} {
		d.ok(fmt.Sprintf(`{"action": "javascript_exec", "value": %q}`, source), want)
	}
	d.fails(`{"action": "javascript_exec", "value": "missing()"}`, "ReferenceError")
}
