package ptytest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/creack/pty"
)

// Keys that have no letter.
const (
	Enter     = "\r"
	Escape    = "\x1b"
	Tab       = "\t"
	Backspace = "\x7f"
	CtrlC     = "\x03"
	CtrlS     = "\x13"
	CtrlU     = "\x15"
	Up        = "\x1b[A"
	Down      = "\x1b[B"
	Right     = "\x1b[C"
	Left      = "\x1b[D"
)

const patience = 60 * time.Second

// Press types keys. After [Escape], wait for its effect: with another key right
// behind it, it reads as alt.
func (t *Terminal) Press(keys ...string) {
	t.test.Helper()
	if _, err := t.master.WriteString(strings.Join(keys, "")); err != nil {
		t.test.Fatalf("press %q: %v", keys, err)
	}
}

// Hold keeps a key down as a keyboard does: one press, half a second of
// silence, then thirty repeats a second.
func (t *Terminal) Hold(key string, duration time.Duration) {
	t.test.Helper()
	release := time.Now().Add(duration)
	t.Press(key)
	time.Sleep(500 * time.Millisecond)
	for time.Now().Before(release) {
		t.Press(key)
		time.Sleep(33 * time.Millisecond)
	}
}

// Click presses and releases the left mouse button on a cell, counted from 0.
func (t *Terminal) Click(col, row int) {
	t.test.Helper()
	t.Press(fmt.Sprintf("\x1b[<0;%[1]d;%[2]dM\x1b[<0;%[1]d;%[2]dm", col+1, row+1))
}

// Resize changes the window. Only a program run by [Start] gets the signal.
func (t *Terminal) Resize(cols, rows int) {
	t.test.Helper()
	t.mutex.Lock()
	t.emulator.Resize(cols, rows)
	t.mutex.Unlock()
	if err := pty.Setsize(t.TTY, windowSize(cols, rows)); err != nil {
		t.test.Fatalf("resize the terminal: %v", err)
	}
}

// Stall stops taking output, as a dead link does, until resume is called.
func (t *Terminal) Stall() (resume func()) {
	t.reading.Lock()
	return t.reading.Unlock
}

// Hangup closes the terminal under the program.
func (t *Terminal) Hangup() { _ = t.master.Close() }

func locked[T any](t *Terminal, read func() T) T {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return read()
}

// Screen returns the text on the screen.
func (t *Terminal) Screen() string { return locked(t, t.emulator.String) }

// Raw returns every byte that the program wrote.
func (t *Terminal) Raw() string { return locked(t, t.raw.String) }

// FullScreen reports whether the alternate screen is in use.
func (t *Terminal) FullScreen() bool { return locked(t, t.emulator.IsAltScreen) }

// Title returns the window's title.
func (t *Terminal) Title() string { return locked(t, func() string { return t.title }) }

// Bells returns how often the bell rang.
func (t *Terminal) Bells() int { return locked(t, func() int { return t.bells }) }

// Images returns the sixel images so far.
func (t *Terminal) Images() []Image {
	return locked(t, func() []Image { return slices.Clone(t.images) })
}

// WaitFor waits until the screen shows all the texts at once.
func (t *Terminal) WaitFor(texts ...string) {
	t.test.Helper()
	t.WaitUntil(fmt.Sprintf("the screen shows %q", texts), func() bool {
		screen := t.Screen()
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(screen, text) })
	})
}

// WaitGone waits until the screen does not show text.
func (t *Terminal) WaitGone(text string) {
	t.test.Helper()
	t.WaitUntil(fmt.Sprintf("%q is gone", text), func() bool { return !strings.Contains(t.Screen(), text) })
}

// WaitUntil waits for a condition, and fails the test with the screen if it does not come.
func (t *Terminal) WaitUntil(what string, condition func() bool) {
	t.test.Helper()
	deadline := time.After(patience)
	for !condition() {
		select {
		case <-t.changed:
		case <-time.After(25 * time.Millisecond):
		case <-deadline:
			t.test.Fatalf("waited in vain until %s; the screen:\n%s", what, t.Screen())
		}
	}
}

// Wait waits for the program run by [Start] to end, and returns its exit code.
func (t *Terminal) Wait() int {
	t.test.Helper()
	select {
	case <-t.exited:
	case <-time.After(patience):
		t.test.Fatalf("the program did not end; the screen:\n%s", t.Screen())
	}
	return t.command.ProcessState.ExitCode()
}
