package tui

import (
	"image"
	"strconv"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/tui/internal/async"
	"github.com/tabstep/tabstep/tui/internal/console"
	"github.com/tabstep/tabstep/tui/internal/format"
)

const (
	// armDelay is how long a question is on the screen before it can be approved.
	armDelay = 200 * time.Millisecond
	// repeatGap is the longest gap between two repeats of a held key. macOS
	// repeats every 90 ms by default.
	repeatGap = 100 * time.Millisecond
	// networkGap is the longest gap that a network may put into a run of repeats.
	networkGap = 250 * time.Millisecond
	// firstRepeat is the longest that a keyboard waits before it starts to repeat.
	firstRepeat = 1200 * time.Millisecond
)

// maxDrift is how far, in pixels, a target's ring may move before it must be seen anew.
const maxDrift = 8

// arming keeps a held or typed-ahead key from approving what nobody saw.
//
// A key counts only once its question has been on the screen for armDelay. It
// then acts repeatGap late, because a keyboard's first repeat looks like a
// deliberate press until the second follows.
type arming struct {
	// question is what the screen shows in full, or "".
	question string
	// ring is where the question's target was when this showing began.
	ring  image.Rectangle
	armed bool
	// showing counts the times that a question has come on the screen.
	showing int

	lastKey   string
	lastPress time.Time
	repeating bool
	// pressCount numbers the press that waits to act, while waiting is set.
	pressCount int
	waiting    bool
	// doubtful is set if that press may be a first repeat.
	doubtful bool
}

// show notes what the screen is about to show.
func (a *arming) show(question string, ring image.Rectangle) {
	drift := ring.Min.Sub(a.ring.Min)
	if question != a.question || question != "" && max(drift.X, -drift.X, drift.Y, -drift.Y) > maxDrift {
		a.question, a.ring, a.armed = question, ring, false
		a.showing++
	}
}

// press notes a key, and reports whether it is a press of its own and not a repeat.
func (a *arming) press(key string, now time.Time) bool {
	gap := now.Sub(a.lastPress)
	same := key == a.lastKey
	a.lastKey, a.lastPress = key, now
	if a.repeating = same && (gap <= repeatGap || a.repeating && gap <= networkGap); a.repeating {
		a.waiting = a.waiting && !a.doubtful
		return false
	}
	if !a.waiting {
		a.doubtful = same && gap <= firstRepeat
	}
	return true
}

// delay starts the wait of the key just pressed, and returns its number.
func (a *arming) delay() int {
	a.pressCount++
	a.waiting = true
	return a.pressCount
}

// confirm reports whether that press is to act.
func (a *arming) confirm(press int) bool {
	if press != a.pressCount || !a.waiting {
		return false
	}
	a.waiting = false
	return true
}

// cancel drops the press that waits to act, if there is one.
func (a *arming) cancel() { a.waiting = false }

// mark names this showing of the question, for the console to report back once it is on the terminal.
func (a *arming) mark() string { return format.Unless(a.question == "", strconv.Itoa(a.showing)) }

// armingDue says that this showing of a question has lasted long enough.
type armingDue int

// update arms the question armDelay after it has reached the terminal.
func (a *arming) update(message tea.Msg) tea.Cmd {
	switch message := message.(type) {
	case console.Shown:
		if message.Mark != "" && message.Mark == a.mark() {
			return async.After(armDelay, armingDue(a.showing))
		}
	case armingDue:
		a.armed = a.armed || int(message) == a.showing
	}
	return nil
}
