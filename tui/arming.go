package tui

import "time"

const (
	// armDelay is how long a question is on the screen before it can be approved.
	armDelay = 200 * time.Millisecond
	// repeatGap is the longest gap between two repeats of a held key. macOS
	// repeats every 90 ms by default.
	repeatGap = 100 * time.Millisecond
	// hiccup is the longest gap that a network may put into a run of repeats.
	hiccup = 250 * time.Millisecond
	// firstRepeat is the longest that a keyboard waits before it starts to repeat.
	firstRepeat = 1200 * time.Millisecond
)

// arming keeps a held or typed-ahead key from approving what nobody saw.
//
// A key counts only once its question has been on the screen for armDelay. It
// then acts repeatGap late, because a keyboard's first repeat looks like a
// deliberate press until the second follows.
type arming struct {
	// question is what the screen shows in full, or "".
	question string
	armed    bool
	// epoch tells one showing of a question from the next.
	epoch int

	lastKey   string
	lastPress time.Time
	repeating bool
	// intent numbers the press that waits to act, while waiting is set.
	intent  int
	waiting bool
	// doubtful is set if that press may be a first repeat.
	doubtful bool
}

// show notes what the screen is about to show.
func (a *arming) show(question string) {
	if question != a.question {
		a.question, a.armed = question, false
		a.epoch++
	}
}

// press notes a key, and reports whether it is a press of its own and not a repeat.
func (a *arming) press(key string, now time.Time) bool {
	gap := now.Sub(a.lastPress)
	same := key == a.lastKey
	a.lastKey, a.lastPress = key, now
	if a.repeating = same && (gap <= repeatGap || a.repeating && gap <= hiccup); a.repeating {
		a.waiting = a.waiting && !a.doubtful
		return false
	}
	if !a.waiting {
		a.doubtful = same && gap <= firstRepeat
	}
	return true
}

// intend starts the wait of the key just pressed, and returns its number.
func (a *arming) intend() int {
	a.intent++
	a.waiting = true
	return a.intent
}

// settle reports whether that press is to act.
func (a *arming) settle(intent int) bool {
	if intent != a.intent || !a.waiting {
		return false
	}
	a.waiting = false
	return true
}
