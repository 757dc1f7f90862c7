package conformance

import (
	"fmt"
	"net/http"
	"os"

	"github.com/tabstep/tabstep/internal/testapps"
)

func resultChecks() []check {
	return []check{
		{name: "animations", run: animations},
		{name: "sortable-list", run: sortableList},
		{name: "browser-surfaces", run: browserSurfaces},
		{name: "pdf", run: pdfText},
	}
}

func animations(d *driver) {
	d.open(`<button id="box" onclick="setTimeout(() => textContent = 'Open', 20)">Closed</button><hr><p id="panel">Day 1</p>
		<button onclick="let left = 6; (function fade() { panel.style.opacity = --left / 6; left ? setTimeout(fade, 40) : panel.remove() })()">Fade</button>
		<script>let ticks = 0; const intro = setInterval(() => { box.style.opacity = ++ticks / 9; if (ticks == 9) { clearInterval(intro); say("ready") } }, 30)</script>`)
	d.ok(`{"action": "wait", "until": "ready"}`)
	d.ok(click("Closed"), `New text: "Open`)
	d.ok(click("Fade"), `Text gone: "Day 1"`)
}

func sortableList(d *driver) {
	d.open(d.load(testapps.Sortable, "/Sortable.min.js") + `<style>li { height: 40px; width: 200px }</style>
		<ul id="list"><li>Ann<li>Bob<li>Cy<li>Di</ul><script>new Sortable(list, {animation: 100})</script>`)
	drag := func(item, drop, target string) string {
		return fmt.Sprintf(`{"action": "left_click_drag", "name": %q, "drop": %q, "to": {"name": %q}}`, item, drop, target)
	}
	d.ok(drag("Ann", "before", "Di"), `item 3 of 4 in`, `after "Cy"`)
	d.ok(drag("Di", "before", "Bob"), `item 1 of 4`)
	d.holds("list.innerText", "Di\nBob\nCy\nAnn")
}

func browserSurfaces(d *driver) {
	if err := os.WriteFile(d.path("picked.txt"), []byte("inside the file"), 0o600); err != nil {
		d.Fatal(err)
	}
	d.open(`<form><input aria-label="Code" pattern="\d{5}" title="Five digits" value="12"><button>Send</button></form>
		<button onclick="navigator.geolocation.getCurrentPosition(() => {})">Near me</button><button onclick="print()">Print</button>
		<button onclick="showOpenFilePicker().then(async ([handle]) => say(await (await handle.getFile()).text()))">Open</button>
		<button onclick="showSaveFilePicker().catch(() => {})">Save as</button><button onclick="navigator.clipboard.writeText('a link')">Share</button>`)
	d.ok(click("Send"), `did not submit the form, because textbox "Code" is invalid`, "Five digits")
	d.ok(press("ctrl+a"), `selected text is "12"`)
	d.ok(press("ctrl+c"), `Copied "12"`)
	d.ok(click("Share"), `Copied "a link"`)
	d.ok(click("Near me"), "geolocation permission, which the browser refused")
	d.ok(click("Print"), "nothing was printed")
	d.ok(click("Save as"), "nothing was saved")
	d.ok(`{"action": "file_upload", "name": "Open", "paths": ["picked.txt"]}`)
	d.ok(`{"action": "wait", "until": "inside the file"}`)

	d.route("/staging", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Basic realm="staging"`)
		http.Error(w, "sign in", http.StatusUnauthorized)
	}))
	d.open(`<a href="/staging">Staging</a>`)
	d.fails(click("Staging"), "asks for a user name and password", "they go in the URL")
}

func pdfText(d *driver) {
	d.route("/bill", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/pdf")
		_, _ = w.Write(testapps.PDF("BT /F1 24 Tf 72 700 Td (Invoice total 4217) Tj 0 -30 Td (Due in May) Tj ET")) // the browser may have left
	}))
	d.visit("/bill")
	d.lists("This is a PDF")
	d.ok(`{"action": "get_page_text"}`, "[Page 1 of 1]\nInvoice total 4217\nDue in May")
}
