package conformance

import (
	"fmt"
	"net/http"
	"path"
	"sync/atomic"

	"github.com/tabstep/tabstep/internal/testapps"
)

func typingChecks() []check {
	return []check{
		{name: "rich-text-editors", run: richTextEditors},
		{name: "code-editors", run: codeEditors},
		{name: "masked-fields", run: maskedFields},
		{name: "split-code", run: splitCode},
		{name: "searchable-select", run: searchableSelect},
		{name: "text-is-read-back", run: textIsReadBack},
	}
}

// load serves files of a package, and returns the HTML that loads them.
func (d *driver) load(library testapps.Package, files ...string) (html string) {
	for _, file := range files {
		d.route(file, library.Files(d))
		if path.Ext(file) == ".css" {
			html += `<link rel="stylesheet" href="` + file + `">`
		} else {
			html += `<script src="` + file + `"></script>`
		}
	}
	return html
}

// holds requires that an expression in the page gives exactly that text.
func (d *driver) holds(expression, want string) {
	d.Helper()
	d.ok(fmt.Sprintf(`{"action": "javascript_exec", "value": %q}`, "JSON.stringify("+expression+")"), fmt.Sprintf("%q", want))
}

func typeAt(selector, text string) string {
	return fmt.Sprintf(`{"action": "type", "selector": %q, "value": %q}`, selector, text)
}

func typeAtFocus(text string) string { return fmt.Sprintf(`{"action": "type", "value": %q}`, text) }

func richTextEditors(d *driver) {
	const text = "1. first 你好 abc 世界\n\n- third *line*"
	d.open(d.load(testapps.Quill, "/dist/quill.core.css", "/dist/quill.js") + d.load(testapps.Trix, "/dist/trix.umd.min.js") +
		`<div id="quilled"><p>old</p></div><trix-toolbar id="none" hidden></trix-toolbar><trix-editor id="trix" toolbar="none"></trix-editor>
		<div id="plain" contenteditable>old</div>
		<div id="own" contenteditable style="white-space:pre-wrap" onbeforeinput="if (event.data?.includes('\n')) event.preventDefault()"></div>
		<script>quill = new Quill("#quilled")</script>`)
	if replaced := d.ok(typeAt(".ql-editor", text)).Target.Replaces; replaced != "old" {
		d.Errorf("the step replaces %q", replaced)
	}
	d.ok(typeAtFocus(" and\nmore"))
	d.holds("quill.getText()", text+" and\nmore\n")
	d.lists(fmt.Sprintf("value=%q", text+" and\nmore"))
	d.ok(typeAt("#trix", text))
	d.holds("trix.editor.getDocument().toString()", text+"\n")
	d.ok(typeAt("#plain", "one\ntwo"))
	d.holds("plain.innerText", "one\ntwo")
	d.ok(typeAt("#own", "one\ntwo"))
	d.holds("own.innerText", "one\ntwo")
}

func codeEditors(d *driver) {
	const code = "def f(a):\n    if a:\n        return [1, (2)]\n\n    return 'x'"
	d.open(d.load(testapps.Ace, "/src-min-noconflict/ace.js") + d.load(testapps.CodeMirror5, "/lib/codemirror.css", "/lib/codemirror.js") +
		`<div id="aced" style="height:50px">old ace</div><div id="mirrored"></div><script>
		first = ace.edit("aced");
		second = CodeMirror(mirrored, {value: "old mirror", lineNumbers: true, screenReaderLabel: "Mirror"})</script>`)
	d.ok(`{"action": "wait", "until": "old ace"}`)
	d.lists(`value="old ace"`, `textbox "Mirror" [E1] value="old mirror"`, "!clickable")
	for ref, editor := range []string{"first", "second"} {
		d.ok(fmt.Sprintf(`{"action": "type", "target": "E%d", "value": %q}`, ref, code))
		d.ok(typeAtFocus("  # (done\n  pass"))
		d.holds(editor+".getValue()", code+"  # (done\n  pass")
	}
	d.lists(fmt.Sprintf(`textbox "Mirror" [E1] value=%q`, code+"  # (done\n  pass"))
	d.ok(`{"action": "javascript_exec", "value": "second.setOption('readOnly', true)"}`)
	d.fails(typeInto("Mirror", "refused"))
}

func maskedFields(d *driver) {
	d.open(d.load(testapps.IMask, "/dist/imask.min.js") + d.load(testapps.Inputmask, "/dist/inputmask.min.js") +
		`<input id="phone" aria-label="Phone"><input id="price" aria-label="Price"><input id="day" aria-label="Day" value="01012000">
		<input aria-label="Late" oninput="const at = value.length; value = value.replace(/\D/g, '').replace(/(\d{4})(?=\d)/g, '$1 ');
			setSelectionRange(0, 0); setTimeout(() => setSelectionRange(99, 99), 10)">
		<input aria-label="Backward" oninput="setSelectionRange(0, 0)"><script>
		IMask(phone, {mask: "+1 (000) 000-0000"}); IMask(price, {mask: Number, thousandsSeparator: ",", radix: ".", scale: 0});
		Inputmask("99/99/9999").mask(day)</script>`)
	d.ok(typeInto("Phone", "5550104477"), `"+1 (555) 010-4477"`)
	d.ok(typeInto("Day", "03022031"), `"03/02/2031"`)
	d.ok(typeInto("Price", "1234567"), `"1,234,567"`)
	d.fails(typeInto("Price", "12.50"), "but it holds")
	d.ok(typeInto("Late", "1234567890"), `"1234 5678 90"`)
	d.ok(typeInto("Backward", "12345"), `"12345"`)
}

func splitCode(d *driver) {
	const boxes = `<input maxlength="1" size="1" value="0"><input maxlength="1" size="1"><input maxlength="1" size="1" value="0"><input maxlength="1" size="1">`
	d.open(`<p id="slow" oninput="setTimeout(() => event2.nextElementSibling?.focus(), 120); event2 = event.target">` + boxes + `</p>
		<section><div><div><p id="still">` + boxes + `</p></div></div></section>`)
	d.ok(typeAt("#slow input:first-child", "4938"), `4 boxes`, `hold "4938"`)
	d.ok(typeAt("#still input:first-child", "2716"), `hold "2716"`)
	d.holds(`[...document.querySelectorAll("input")].map((box) => box.value).join("")`, "49382716")
}

func searchableSelect(d *driver) {
	d.open(d.load(testapps.TomSelect, "/dist/css/tom-select.min.css", "/dist/js/tom-select.complete.min.js") +
		`<label for="fruit">Fruit</label><select id="fruit" onchange="say('chose ' + value)"><option value=""><option>Pear<option>Plum</select>
		<input name="trap" style="opacity:0;position:absolute"><script>new TomSelect("#fruit")</script>`)
	ref := d.refBy(`combobox "Fruit" \[(E\d+)\]`)
	d.ok(fmt.Sprintf(`{"action": "type", "target": %q, "value": "Plu"}`, ref))
	d.ok(`{"action": "click", "name": "Plum", "role": "option"}`, "chose Plum")
	d.lists(`combobox "Fruit" [`+ref+`]`, "!trap")

	// This one hides its input once it has a choice, and shows a hint until then.
	d.open(`<div style="display:flex;width:200px;height:30px" onclick="field.focus()"><div id="hint">Select…</div><div style="flex:1">
		<input id="field" role="combobox" aria-label="Tree" aria-describedby="hint" style="width:2px;border:0;padding:0"
		onchange="hint.outerHTML = '<div>' + value + '</div>'; value = ''; style.opacity = 0"></div></div>`)
	d.lists(`combobox "Tree" [E0]`, "!value=", "!clickable")
	d.ok(typeInto("Tree", "Oak\n"))
	d.lists(`combobox "Tree" [E0] value="Oak"`)
}

func textIsReadBack(d *driver) {
	var searches atomic.Int32
	d.route("/suggest", http.HandlerFunc(func(http.ResponseWriter, *http.Request) { searches.Add(1) }))
	d.open(`<form onsubmit="say('sent ' + code.value); code.value = ''; return false"><input id="code" aria-label="Code" maxlength="4"></form>
		<input aria-label="Upper" oninput="value = value.toUpperCase()">
		<input aria-label="Tags" oninput="if (value.endsWith(',')) { say('tag ' + value); value = '' }">
		<input aria-label="Undone" value="kept" oninput="clearTimeout(this.due); this.due = setTimeout(() => value = 'kept', 600)">
		<input aria-label="Search" oninput="setSelectionRange(0, 0); fetch('/suggest')">
		<input aria-label="Secret" type="password" maxlength="3">`)
	d.fails(typeInto("Code", "ABCDE\n"), `holds "ABCD"`, "Enter was not pressed", "!sent")
	d.ok(typeInto("Code", "ABC\n"), "sent ABC")
	d.ok(typeInto("Upper", "quiet"), `"QUIET"`)
	d.ok(typeInto("Tags", "red,blue,"), "tag blue,", "emptied")
	d.fails(typeInto("Undone", "x"), "then changed", `"kept"`)
	if d.fails(typeInto("Search", "abc"), `holds "cba"`); searches.Load() > 3 {
		d.Errorf("three keys caused %d requests", searches.Load())
	}
	d.fails(typeInto("Secret", "hush-hush"), "another text", "!hus")
}
