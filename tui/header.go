package tui

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/bubbles/spinner"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/async"
	"github.com/tabstep/tabstep/tui/internal/console"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/runview"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// header draws the two top rows: the mode, the run's state, its task and its totals.
type header struct {
	*window
	run    *runview.View
	arming *arming
	player *player
	inbox  *inbox

	spinning bool
	spin     int
}

type spinnerTick struct{}

// keepSpinning starts the spinner's next tick while the run is busy. An idle UI has no timer.
func (h *header) keepSpinning() tea.Cmd {
	if !h.run.Busy() || h.spinning {
		return nil
	}
	h.spinning = true
	return async.After(125*time.Millisecond, spinnerTick{})
}

func (h *header) tick() {
	h.spinning = false
	h.spin++
}

func (h *header) draw(canvas *console.Canvas) {
	mode, corner := widget.Badge(h.InfoBadge, "REPLAY"), h.Muted.Render(safetext.Line(h.run.ID))+" "
	if h.run.Live {
		mode, corner = widget.Badge(h.AccentBadge, "LIVE"), h.Bad.Render("ctrl+c STOP")+" "
		if !h.run.Cursor.Following {
			mode = widget.Badge(h.InfoBadge, "HISTORY")
		}
	}
	line := mode + h.stateBadge()
	for _, fact := range h.facts() {
		if longer := line + "  " + fact; ansi.StringWidth(longer+corner) < canvas.Width {
			line = longer
		}
	}
	if ansi.StringWidth(line+corner) >= canvas.Width && !h.run.Live {
		corner = ""
	}
	canvas.Put(0, 0, canvas.Width, widget.Spread(line, corner, canvas.Width))

	task := " " + h.Strong.Render(safetext.Line(cmp.Or(h.run.Outcome().Task, format.BareURL(h.run.URL), "No task given")))
	totals := h.run.Totals()
	for len(totals) > 1 && ansi.StringWidth(strings.Join(totals, " · ")) > max(canvas.Width*3/5, canvas.Width-ansi.StringWidth(task)-3) {
		totals = totals[:len(totals)-1]
	}
	canvas.Put(0, 1, canvas.Width, widget.Spread(task, " "+h.Muted.Render(strings.Join(totals, " · "))+" ", canvas.Width))
}

// stateBadge pads the states that come at every step alike, so that what follows stays put.
func (h *header) stateBadge() string {
	snapshot := &h.run.Snapshot
	switch {
	case !snapshot.Live || h.run.Finished() && !h.run.OnLiveBranch():
		return h.outcomeBadge()
	case snapshot.State == session.StateStopped:
		return widget.Badge(h.BadBadge, "■ STOPPED")
	case h.arming.armed:
		return widget.Badge(h.WarnBadge, "WAITING FOR YOU")
	case h.run.Busy():
		frames := spinner.MiniDot.Frames
		word := strings.ToUpper(format.Words(snapshot.State)) + format.Unless(!snapshot.Pausing, ", THEN PAUSING")
		return widget.Badge(h.QuietBadge, frames[h.spin%len(frames)]+" "+word) + strings.Repeat(" ", max(len("WAITING FOR YOU")-2-len(word), 0))
	case snapshot.State == session.StatePaused:
		return widget.Badge(h.WarnBadge, "PAUSED")
	case len(snapshot.Queue) > 0 || snapshot.State == session.StateWaiting:
		return widget.Badge(h.WarnBadge, "WAITING") + strings.Repeat(" ", len(" FOR YOU"))
	case snapshot.State == session.StateFailed:
		return widget.Badge(h.BadBadge, "! FAILED")
	case h.run.FailedChecks() > 0:
		return widget.Badge(h.WarnBadge, "DONE, "+strings.ToUpper(format.Plural(h.run.FailedChecks(), "check"))+" FAILED")
	case snapshot.Status == session.RunNeedsHuman:
		return widget.Badge(h.WarnBadge, "▶ NEEDS A HUMAN")
	}
	return widget.Badge(h.GoodBadge, "✓ DONE")
}

func (h *header) outcomeBadge() string {
	status := h.run.Outcome().Status
	sign, color := h.RunLook(status)
	word := format.Words(status)
	if status == session.RunLive {
		word = "still live" + format.Unless(!h.run.Cursor.Following, ", following")
	}
	return h.QuietBadge.Behind(" " + color.Render(sign+" "+word) + " ")
}

// facts are what the header adds where there is room, the most important first.
func (h *header) facts() []string {
	snapshot := &h.run.Snapshot
	var facts []string
	if h.player.playing {
		facts = append(facts, h.Good.Render("▶ playing "+h.player.speedLabel()))
	}
	if snapshot.Pausing && !h.run.Busy() && !h.run.Halted() {
		facts = append(facts, h.Warn.Render("pauses after this"))
	}
	if waiting := len(snapshot.Queue); waiting > 1 || waiting == 1 && h.run.Busy() {
		facts = append(facts, h.Warn.Render(fmt.Sprintf("%d in the queue", waiting)))
	}
	if others := len(h.inbox.waiting()); others > 0 {
		facts = append(facts, h.Warn.Render(format.Plural(others, "other run")+" waiting"))
	}
	if count := len(snapshot.Branches); count > 1 {
		facts = append(facts, h.Accent.Render(fmt.Sprintf("branch %d/%d", h.run.Cursor.Branch, count)))
	}
	if snapshot.Live {
		facts = append(facts, h.Muted.Render("approve: ")+format.Words(snapshot.Approval))
	}
	if count := len(snapshot.Breakpoints); count > 0 {
		facts = append(facts, h.Muted.Render(format.Plural(count, "breakpoint")))
	}
	if origin := format.Join(" · ", h.run.Outcome().Agent, snapshot.Backend); origin != "" {
		facts = append(facts, h.Muted.Render(safetext.Line(origin)))
	}
	return facts
}

func (h *header) windowTitle() string {
	state := "replay"
	switch {
	case len(h.run.Queue) > 0:
		return "▶ waiting: " + format.Shorten(safetext.Line(h.run.Queue[0].Summary), 60) + " · tabstep"
	case h.run.Busy():
		state = "running"
	case h.run.Live:
		state = format.Words(h.run.State)
	}
	return format.Join(" · ", state, format.Shorten(safetext.Line(h.run.Task), 60), "tabstep")
}
