package webuse

import (
	"strings"
	"testing"

	"github.com/tabstep/tabstep/session"
)

func TestChangesLeaveOutClocksAndWhatOnlyLeftTheView(t *testing.T) {
	const same = "text \"a\"\ntext \"b\"\ntext \"c\"\ntext \"d\"\ntext \"e\"\ntext \"f\"\n"
	frame := func(scroll string, lines ...string) *session.Frame {
		return &session.Frame{Tree: strings.ReplaceAll(strings.Join(lines, "\n"), "SAME", same), State: map[string]string{"scroll": scroll}}
	}
	goesOn := func(below string) string {
		return "[The page goes on for 0 px above and " + below + " px below the viewport.]"
	}
	for name, test := range map[string]struct {
		before, after *session.Frame
		want, not     string
	}{
		"a clock":           {frame("", `text "9:59 left"`, "SAME"), frame("", `text "10:00 left" ticking`, "SAME", `text "Sent"`), `+ text "Sent"`, "left"},
		"a clock that ends": {frame("", `text "1 left" ticking`, "SAME"), frame("", `text "Over at 5" ticking`, "SAME"), `+ text "Over at 5"`, "view"},
		"a count":           {frame("", `text "1 item"`, "SAME"), frame("", `text "2 item"`, "SAME"), `- text "1 item"`, "view"},
		"a scroll":          {frame("0", `text "Top"`, "SAME"), frame("1", "SAME", `text "Low"`), "(1 earlier lines are no longer in view.)", "Top"},
		"a push":            {frame("", "SAME", `text "Low"`, goesOn("10")), frame("", `text "Banner"`, "SAME", goesOn("50")), "no longer in view", "Low"},
		"a small page":      {frame("", `button "Close" [E0]`, `text "Day 1"`), frame("", `button "Close" [E0]`), `- text "Day 1"`, "Page:"},
		"a removal":         {frame("", "SAME", `text "Low"`, goesOn("50")), frame("", "SAME", goesOn("10")), `- text "Low"`, "no longer"},
	} {
		if got := describeChange(test.before, test.after); !strings.Contains(got, test.want) || strings.Contains(got, test.not) {
			t.Errorf("%s: want %q and no %q in:\n%s", name, test.want, test.not, got)
		}
	}
}
