package nettest

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tabstep/tabstep/session"
)

func addCachedScript(s *site) {
	s.HandleFunc("/cached.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "max-age=3600")
		_, _ = io.WriteString(w, `var cached = "script loaded"`)
	})
}

func TestARewindStartsFromTheLastCheckpoint(t *testing.T) {
	t.Parallel()
	const back = `{"action":"navigate","value":"back"}`
	s := serve(t)
	addCachedScript(s)
	r := open(t, s.at("shop", "/chapter.html?n=1"), setup{})
	r.do(click("Next"), click("Away"), click("Away"), click("Next"), click("Next"), click("Next"))
	r.rewindByShortcut(s, r.do(click("Mark")).ID)
	r.shows("chapter 7, visit 6, trail 124567, read=6, script loaded")
	mentions(t, r.text(), "entry 7, from n=6", "began at 1 in 1970")

	// Entries of one origin share a blank document, and the other origin's storage is there too.
	for _, want := range []string{"chapter 6, visit 7", "chapter 5, visit 8", "chapter 4, visit 9", "chapter 3, visit 2, trail 33, read=2"} {
		r.do(back)
		r.shows(want)
	}
	r.shows("began at 3")
	r.do(`{"action":"navigate","value":"forward"}`)
	r.shows("chapter 4")
	r.rewindExactly(s, r.do(click("Mark")).ID)

	// A rebuilt context keeps checkpoints in its turn.
	r.do(click("Away"), click("Next"), click("Mark"))
	r.rewindByShortcut(s, r.do(look).ID)
	r.shows("chapter 6, visit 4")
}

func TestPollsThatBringNothingNewAreSkipped(t *testing.T) {
	t.Parallel()
	s := serve(t)
	r := open(t, s.at("shop", "/polling.html"), setup{})
	r.do(click("Click"))
	s.await(s.count("GET /status")+35, "GET /status")
	r.rewindByShortcut(s, r.do(click("Click")).ID)

	r.do(click("Click"))
	s.await(s.count("GET /status")+20, "GET /status")
	comparison := r.rewind(r.do(click("Click")).ID)
	if text := r.text(); comparison.Fidelity == session.FidelityDiverged || strings.Contains(text, "lost") || strings.Contains(text, "failed") {
		t.Errorf("the polls did not go on: %+v\n%s", comparison, text)
	}
}

func TestAPageThatCountsItsPollsIsReplayedInFull(t *testing.T) {
	t.Parallel()
	s := serve(t)
	// The server ends the count, so the total is the same whenever a frame is read.
	var polls atomic.Int32
	s.HandleFunc("/job", func(w http.ResponseWriter, _ *http.Request) {
		if polls.Add(1) <= 35 {
			w.WriteHeader(http.StatusAccepted)
		}
	})
	s.HandleFunc("/tally", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<!doctype html><h1 id="total"></h1><script>
			let count = 0;
			const poll = () => fetch("/job").then(({status}) => status == 202 ? setTimeout(poll, 60, count++) : total.textContent = count + " polls");
			poll()</script>`)
	})
	r := open(t, s.at("shop", "/tally"), setup{})
	s.await(36, "GET /job")
	r.rewindExactly(s, r.do(until("35 polls"), look).ID)
	if r.shows("35 polls"); r.screen.full != 1 {
		t.Errorf("the rewind took %d full replays", r.screen.full)
	}
}

func TestALongRewindSkipsFramesUnlessThePageNeedsThem(t *testing.T) {
	t.Parallel()
	s := serve(t)
	// Both counters see at most one change in a frame, and only the observer says so beforehand.
	s.HandleFunc("/sizes", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<!doctype html><button onclick="box.style.width = box.offsetWidth + 1 + 'px'">Grow</button>
			<button onclick="pane.scrollTop++">Scroll</button><h1 id="count"></h1>
			<p id="box" style="width: 9px">.</p><div id="pane" style="height: 9px; overflow: hidden" onscroll="see('scrolls')"><p style="height: 99px"></div>
			<script>let seen = 0; const see = what => count.textContent = ++seen + " " + what;
			if (location.search) new ResizeObserver(() => see("sizes")).observe(box)</script>`)
	})
	r := open(t, s.at("shop", "/sizes"), setup{})
	r.rewindByShortcut(s, r.do(slices.Repeat([]string{click("Grow")}, 13)...).ID)
	r.rewindExactly(s, r.do(slices.Repeat([]string{click("Scroll")}, 7)...).ID)
	r.shows("6 scrolls")

	r.do(`{"action":"navigate","value":"/sizes?observed"}`)
	r.rewindByShortcut(s, r.do(slices.Repeat([]string{click("Grow")}, 15)...).ID)
	r.shows("15 sizes")
}

func TestASpinnerIsCloseWithoutASecondTry(t *testing.T) {
	t.Parallel()
	s := serve(t)
	addSpinner(s)
	r := open(t, s.at("shop", "/counter?spinner"), setup{})
	comparison := r.rewind(r.do(`{"action":"navigate","value":"/counter?spinner&again"}`, click("Add"), click("Add")).ID)
	moving := len(comparison.Differences) == 1 && strings.HasSuffix(comparison.Differences[0], "all in parts that keep moving")
	if comparison.Fidelity != session.FidelityExact && !moving || r.screen.full != 0 || r.screen.quick.Shortcuts() != 1 {
		t.Errorf("after %d full replays: %+v", r.screen.full, comparison)
	}
}

// addSpinner serves a counter, which has a spinner if its query says so.
func addSpinner(s *site) {
	s.HandleFunc("/counter", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, `<!doctype html><button onclick="n.textContent++">Add</button><h1 id="n">0</h1>`)
		if r.URL.Query().Has("spinner") {
			_, _ = io.WriteString(w, `<style>@keyframes turn { to { rotate: 1turn } }</style>
				<div style="width: 20px; height: 20px; border-top: 3px solid; animation: turn 1s linear infinite"></div>`)
		}
	})
}
