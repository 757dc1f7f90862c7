package tui

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/bubbles/spinner"
	"github.com/charmbracelet/x/ansi"

	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/console"
)

func (v *viewer) drawHeader(canvas *console.Canvas) {
	mode, corner := badge(v.infoBadge, "REPLAY"), v.muted.on(safetext.Line(v.snapshot.ID))+" "
	if v.snapshot.Live {
		mode, corner = badge(v.accentBadge, "LIVE"), v.bad.on("ctrl+c STOP")+" "
		if !v.trail.following {
			mode = badge(v.infoBadge, "HISTORY")
		}
	}
	line := mode + v.stateBadge()
	for _, fact := range v.facts() {
		if longer := line + "  " + fact; ansi.StringWidth(longer+corner) < canvas.Width {
			line = longer
		}
	}
	if ansi.StringWidth(line+corner) >= canvas.Width && !v.snapshot.Live {
		corner = ""
	}
	canvas.Put(0, 0, canvas.Width, spread(line, corner, canvas.Width))

	task := " " + v.strong.on(safetext.Line(cmp.Or(v.snapshot.Task, bareURL(v.snapshot.URL), "No task given")))
	totals := v.totals()
	for len(totals) > 1 && ansi.StringWidth(strings.Join(totals, " · ")) > max(canvas.Width*3/5, canvas.Width-ansi.StringWidth(task)-3) {
		totals = totals[:len(totals)-1]
	}
	canvas.Put(0, 1, canvas.Width, spread(task, " "+v.muted.on(strings.Join(totals, " · "))+" ", canvas.Width))
}

// stateBadge pads the states that come at every step alike, so that what follows stays put.
func (v *viewer) stateBadge() string {
	snapshot := &v.snapshot
	switch {
	case !snapshot.Live:
		return v.outcomeBadge()
	case snapshot.State == session.StateStopped:
		return badge(v.badBadge, "■ STOPPED")
	case v.arming.armed:
		return badge(v.warnBadge, "WAITING FOR YOU")
	case v.busy():
		frames := spinner.MiniDot.Frames
		word := strings.ToUpper(words(snapshot.State)) + unless(!snapshot.Pausing, ", THEN PAUSING")
		return badge(v.quietBadge, frames[v.spin%len(frames)]+" "+word) + strings.Repeat(" ", max(len("WAITING FOR YOU")-2-len(word), 0))
	case snapshot.State == session.StatePaused:
		return badge(v.warnBadge, "PAUSED")
	case len(snapshot.Queue) > 0 || snapshot.State == session.StateWaiting:
		return badge(v.warnBadge, "WAITING") + strings.Repeat(" ", len(" FOR YOU"))
	case snapshot.State == session.StateFailed:
		return badge(v.badBadge, "! FAILED")
	case v.failedChecks() > 0:
		return badge(v.warnBadge, "DONE, "+strings.ToUpper(plural(v.failedChecks(), "check"))+" FAILED")
	}
	return badge(v.goodBadge, "✓ DONE")
}

func (v *viewer) failedChecks() (count int) {
	for _, check := range v.snapshot.Checks {
		if !check.Passed {
			count++
		}
	}
	return count
}

func (v *viewer) outcomeBadge() string {
	sign, color := v.runLook(v.snapshot.Status)
	word := words(v.snapshot.Status)
	if v.snapshot.Status == session.RunLive {
		word = "still live" + unless(!v.trail.following, ", following")
	}
	return v.quietBadge.under(" " + color.on(sign+" "+word) + " ")
}

// facts are what the header adds where there is room, the most important first.
func (v *viewer) facts() []string {
	snapshot := &v.snapshot
	var facts []string
	if v.player.playing {
		facts = append(facts, v.good.on("▶ playing "+v.player.speedLabel()))
	}
	if snapshot.Pausing && !v.busy() && !v.halted() {
		facts = append(facts, v.warn.on("pauses after this"))
	}
	if waiting := len(snapshot.Queue); waiting > 1 || waiting == 1 && v.busy() {
		facts = append(facts, v.warn.on(fmt.Sprintf("%d in the queue", waiting)))
	}
	if count := len(snapshot.Branches); count > 1 {
		facts = append(facts, v.accent.on(fmt.Sprintf("branch %d/%d", v.trail.branch, count)))
	}
	if snapshot.Live {
		facts = append(facts, v.muted.on("approve: ")+words(snapshot.Approval))
	}
	if count := len(snapshot.Breakpoints); count > 0 {
		facts = append(facts, v.muted.on(plural(count, "breakpoint")))
	}
	if origin := joined(" · ", snapshot.Agent, snapshot.Backend); origin != "" {
		facts = append(facts, v.muted.on(safetext.Line(origin)))
	}
	return facts
}

func (v *viewer) totals() []string {
	snapshot := &v.snapshot
	steps := plural(len(snapshot.Steps), "step")
	if limit := snapshot.Limits.Steps; limit > 0 {
		steps = fmt.Sprintf("%d/%d steps", len(snapshot.Steps), limit)
	}
	totals := append([]string{steps}, usageWords(snapshot.Usage, snapshot.Limits)...)
	if elapsed := v.elapsed().Truncate(time.Second); elapsed > 0 {
		totals = append(totals, elapsed.String())
	}
	return totals
}

func (v *viewer) elapsed() time.Duration {
	snapshot := &v.snapshot
	switch {
	case !snapshot.ElapsedAt.IsZero():
		return snapshot.Elapsed + time.Since(snapshot.ElapsedAt)
	case !snapshot.Live && !snapshot.Ended.IsZero() && !snapshot.Started.IsZero():
		return snapshot.Ended.Sub(snapshot.Started)
	}
	return snapshot.Elapsed
}

// drawStatus fills the line above the keys: a message, else the caller's advice, else the timeline.
func (v *viewer) drawStatus(canvas *console.Canvas) {
	line, area := v.messageLine(), v.layout.status
	if line == "" && v.options.Advice != nil && v.dialog == nil && (v.trail.following || !v.snapshot.Live) {
		if advice := v.options.Advice(v.snapshot); advice != "" {
			line = " " + v.info.on("» "+safetext.Line(advice))
		}
	}
	switch {
	case line != "":
		canvas.Put(0, area.Min.Y, area.Dx(), line)
	case v.layout.timeline.Empty():
		v.drawTimeline(canvas, area)
	}
}
