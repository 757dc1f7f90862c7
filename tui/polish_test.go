package tui_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/ptytest"
	"github.com/tabstep/tabstep/tui"
)

func TestTabsKeepTheirNumbersAndSeparatorsAtEveryWidth(t *testing.T) {
	t.Parallel()
	for cols, rows := range map[int][]string{
		80:  {"1 Action·2 Result·3 Page·4 Net·5 Console·6 Model·7 Run"},
		120: {"1 Action · 2 Result · 3 Page · 4 Net", "5 Console · 6 Model · 7 Run"},
		200: {"1 Action · 2 Result · 3 Page · 4 Net · 5 Console · 6 Model · 7 Run"},
	} {
		t.Run(fmt.Sprint(cols), func(t *testing.T) {
			u := replay(t, ptytest.Options{Cols: cols, Rows: 35}, tui.Options{})
			u.WaitFor(rows...)
			u.clicksOn("Model")
			u.WaitFor("Turn 1")
		})
	}
}

func TestAfterARewindAStepHasOneNumber(t *testing.T) {
	u := replay(t, ptytest.Options{}, tui.Options{})
	u.reads("G", "Step 8", "8 steps", "● 8/8")
}

func TestALongNoteIsShownWholeWhileItIsTyped(t *testing.T) {
	u := replay(t, ptytest.Options{Cols: 120, Rows: 35}, tui.Options{})
	note := "First the agent " + strings.Repeat("went round and round 在这里 ", 6) + "and at last it stopped"
	u.reads("#"+note, "First the agent", "stopped")
	u.reads(enter, "Note saved")
	if notes := u.snapshot().Notes; notes[len(notes)-1].Text != note {
		t.Errorf("the note is %q", notes[len(notes)-1].Text)
	}
}

func TestTakeOverIsOfferedOnlyWhenItWouldWork(t *testing.T) {
	u := supervise(t, scene{shop: &shop{posts: true}, script: `{"action": "click", "name": "Submit"}`, terminal: ptytest.Options{Cols: 200, Rows: 40}})
	u.WaitFor("t take over")
	u.approves(1)
	u.WaitFor("WAITING FOR YOU", "Send?")
	u.WaitGone("t take over")
	u.reads("t", "answer that first")
	u.Press("a")
	u.WaitFor("DONE", "t take over")
	u.reads("t", "Take over")
}
