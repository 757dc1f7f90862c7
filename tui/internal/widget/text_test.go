package widget

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/tabstep/tabstep/internal/proptest"
)

func TestWrappingLosesNothingAndFits(t *testing.T) {
	proptest.Check(t, func(r *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"a", "kettle", " ", "\n", "上海", "🚀", "é"})).Draw(r, "text"), "")
		width := rapid.IntRange(2, 20).Draw(r, "width")
		lines := Wrap(text, width)
		for _, line := range lines {
			if ansi.StringWidth(line) > width {
				r.Fatalf("%q is wider than %d", line, width)
			}
		}
		if squeeze := strings.NewReplacer(" ", "", "\n", "").Replace; squeeze(strings.Join(lines, "")) != squeeze(text) {
			r.Fatalf("%q became %q", text, lines)
		}
	})
}
