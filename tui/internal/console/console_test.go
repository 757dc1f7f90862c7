package console

import (
	"errors"
	"image"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/charmbracelet/x/vt"
	"pgregory.net/rapid"

	"github.com/tabstep/tabstep/internal/proptest"
)

func trimmed(screen string) string {
	lines := strings.Split(screen, "\n")
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n")
}

func TestRepaintLeavesExactlyTheNewScreen(t *testing.T) {
	proptest.Check(t, func(r *rapid.T) {
		const width, height = 24, 3
		terminal := vt.NewEmulator(width, height)
		_, _ = terminal.WriteString("\x1b[?7l")
		var old *Canvas
		for range 4 {
			next := NewCanvas(width, height)
			for y := range height {
				for x := rapid.IntRange(0, 9).Draw(r, "x"); x < width; x += rapid.IntRange(8, 12).Draw(r, "advance") {
					next.Put(x, y, rapid.IntRange(1, 8).Draw(r, "width"), rapid.SampledFrom([]string{"", "a", "a long kettle", "\x1b[1mbold\x1b[m"}).Draw(r, "text"))
				}
			}
			_, _ = terminal.Write(Repaint(old, next))
			if got, want := trimmed(terminal.String()), trimmed(next.String()); got != want {
				r.Fatalf("the terminal shows\n%s\nwant\n%s", got, want)
			}
			old = next
		}
	})
}

func TestTextBesideAnImageNeitherTouchesNorResendsIt(t *testing.T) {
	screen := func(text string, area image.Rectangle) *Canvas {
		canvas := NewCanvas(20, 4)
		canvas.Graphic = &Graphic{Area: area, Data: "IMAGE", Erase: "ERASE"}
		canvas.Put(12, 1, 8, text)
		return canvas
	}
	area := image.Rect(0, 0, 10, 3)
	first, second, third := screen("old", area), screen("上海", area), screen("上海", image.Rect(0, 0, 10, 2))
	Repaint(nil, first)
	if got, want := string(Repaint(first, second)), "\x1b[2;13H上海    "; got != want {
		t.Errorf("new text wrote %q, want %q", got, want)
	}
	if got, want := string(Repaint(second, third)), "\x1b[3;1H"+strings.Repeat(" ", 20)+"\x1b7\x1b[HIMAGE\x1b8"; got != want {
		t.Errorf("a lower image wrote %q, want %q", got, want)
	}
	if got := string(Repaint(third, NewCanvas(20, 4))); !strings.HasPrefix(got, "ERASE") {
		t.Errorf("removing the image wrote %q", got)
	}
}

func TestTheKeyboardKeepsSequencesWholeAndCtrlCInOrder(t *testing.T) {
	closed := make(chan struct{})
	close(closed)
	var heard strings.Builder
	var stops, receipts int
	keys := &keyboard{
		urgent: func() { stops++ }, inOrder: func() { heard.WriteString("<stop>") }, receipt: func() { receipts++ },
		closed: closed,
	}
	long := strings.Repeat("张", 20)
	keys.accept([]byte("\x1b]11;rgb:aaaa/cccc/0000\a"))
	for _, next := range []byte("a\x1b[?62;4cb\x03" + long + "\x1b[<0;10;20M") {
		keys.accept([]byte{next})
	}
	_ = keys.listen(strings.NewReader("\x03"))
	if stops != 1 || receipts != 1 {
		t.Errorf("%d stops and %d receipts before the model read anything, want 1 and 1", stops, receipts)
	}
	buffer := make([]byte, 18)
	for {
		count, err := keys.Read(buffer)
		if errors.Is(err, io.EOF) {
			break
		}
		if piece := buffer[:count]; !utf8.Valid(piece) || cutSequence.Match(piece) {
			t.Errorf("%q ends in the middle of a key", piece)
		}
		heard.Write(buffer[:count])
	}
	if want := "ab<stop>" + long + "\x1b[<0;10;20M<stop>"; heard.String() != want {
		t.Errorf("the model heard %q, want %q", heard.String(), want)
	}
}

// The answer would otherwise be typed at the shell's prompt.
func TestAUIThatEndsAtOnceWaitsForTheTerminalsFirstAnswer(t *testing.T) {
	for answers, want := range map[bool]time.Duration{true: time.Second, false: firstReceiptTimeout} {
		synctest.Test(t, func(t *testing.T) {
			p := &painter{out: io.Discard, wake: make(chan struct{}, 1), receipts: &receipts{arrived: make(chan struct{}, 1)}}
			if answers {
				time.AfterFunc(time.Second, p.receipts.receive)
			}
			stop, began := make(chan struct{}), time.Now()
			close(stop)
			if err := p.run(stop); err != nil || time.Since(began) != want {
				t.Errorf("with an answer %t, it left after %s: %v", answers, time.Since(began), err)
			}
		})
	}
}
