package conformance

import (
	"fmt"
	"net/http"

	"github.com/tabstep/tabstep/session"
)

const stillBusy = "still busy"

func settlingChecks() []check {
	return []check{
		{name: "waits-for-what-follows", run: waitsForWhatFollows},
		{name: "ignores-the-background", run: ignoresTheBackground},
		{name: "says-when-still-busy", run: saysWhenStillBusy},
	}
}

func waitsForWhatFollows(d *driver) {
	d.open(`<button onclick="fetch('/slow?ms=700').then(() => say('fetched'))">Fetch</button>
		<button onclick="setTimeout(() => say('timed'), 300)">Timer</button>
		<input aria-label="Search" oninput="clearTimeout(this.due); this.due = setTimeout(() => fetch('/slow?ms=300').then(() => say('found ' + value)), 300)">
		<button style="transition:margin .4s" onclick="style.marginLeft = '99px'" ontransitionend="say('slid')">Slide</button>
		<button onclick="setTimeout(() => say('much later'), 1500)">Later</button><a href="/slow?ms=400">Slow page</a>`)
	d.ok(click("Fetch"), "fetched", "!"+stillBusy)
	for range 3 {
		d.ok(click("Timer"), "timed")
	}
	d.ok(typeInto("Search", "kettle"), "found kettle")
	d.ok(click("Slide"), "slid")
	d.outcome(d.propose(click("Later")))
	d.ok(`{"action": "wait", "until": "much later"}`)
	d.fails(`{"action": "wait", "until": "never this", "value": 0.3}`, "did not appear")
	d.ok(click("Slow page"), "HTTP 200")
	d.shows("late answer")

	d.route("/broken", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	d.open(`<a href="/broken">Broken page</a>`)
	d.fails(click("Broken page"), "Clicked link", "could not be loaded", "HTTP 502")
}

func ignoresTheBackground(d *driver) {
	d.route("/stream", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = fmt.Fprint(w, "data: hello\n\n")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	d.open(`<style>@keyframes spin { to { rotate: 1turn } }</style><input aria-label="Caret" autofocus>
		<div style="margin:40px;width:60px;height:60px;border-top:9px solid red;animation:spin 1s linear infinite"></div>
		<canvas id="dial" width="60" height="60"></canvas><span id="clock"></span><p><button>Dead</button><button onclick="say('alive')">Alive</button>
		<button onclick="new EventSource('/stream').onmessage = (e) => say(e.data)">Listen</button>
		<button onclick="fetch('/never?later')" id="poll" hidden></button><script>
		new EventSource("/stream");
		setInterval(() => clock.textContent = "tick " + Math.round(performance.now()), 40);
		setInterval(() => fetch("/slow?ms=30"), 100);
		(function draw(time) {
			const pen = dial.getContext("2d");
			pen.clearRect(0, 0, 60, 60), pen.fillRect(time / 10 % 40, 0, 20, 60), requestAnimationFrame(draw);
		})();
		(function loop() { setTimeout(loop, 20) })();
		setTimeout(() => poll.click(), 1100)</script>`)
	d.ok(`{"action": "wait", "value": 1.2}`)
	for range 3 {
		d.expect(session.NoEffect, click("Dead"), "!"+stillBusy)
	}
	d.ok(click("Alive"), "alive", "!tick", "!"+stillBusy)
	d.ok(click("Listen"), "!"+stillBusy)
}

func saysWhenStillBusy(d *driver) {
	d.open(`<button onclick="fetch('/never')">Poll</button>`)
	d.ok(click("Poll"), "/never (no answer yet)", stillBusy)
}
