package widget

import (
	"image"
	"strings"

	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/format"
)

// ListCursor is a cursor in a list that is too long to show whole.
type ListCursor struct{ Index, Top int }

// Farthest is a move to either end of any list.
const Farthest = 1 << 30

// Move moves the cursor, and stops at either end.
func (c *ListCursor) Move(by, count int) { c.Index = Clamp(c.Index+by, 0, count-1) }

// Rows renders the part of the list that is in view.
func (c *ListCursor) Rows(count int, size image.Point, row func(index int) (left, right string), t *Theme) []string {
	c.Index = Clamp(c.Index, 0, count-1)
	c.Top = ScrollTo(c.Top, c.Index, count, size.Y)
	var rows []string
	for index := c.Top; index < min(count, c.Top+size.Y); index++ {
		left, right := row(index)
		rows = append(rows, t.ListRow(left, right, size.X, index == c.Index))
	}
	return rows
}

// ScrollTo returns the first row to show so that cursor is in view, moving top as
// little as it can.
func ScrollTo(top, cursor, count, height int) int {
	margin := min(2, (height-1)/2)
	top = Clamp(top, cursor+margin+1-height, cursor-margin)
	return Clamp(top, 0, count-height)
}

// ListRow lays out one row of a list, with a bar beside the selected one.
func (t *Theme) ListRow(left, right string, width int, selected bool) string {
	row := Spread(left, right, width-2) + " "
	if selected {
		return t.Selected.Behind(t.Accent.Render("▌") + row)
	}
	return " " + row
}

// ProgressBar is a bar of that width, filled to done out of total.
func (t *Theme) ProgressBar(done, total, width int) string {
	full := Clamp(width*done/max(total, 1), 0, width)
	return t.Accent.Render(strings.Repeat("━", full)) + t.Faint.Render(strings.Repeat("─", max(width-full, 0)))
}

// StepLine is a step's sign and headline, for a row of that width.
func (t *Theme) StepLine(step *session.Step, width int, strong bool) string {
	sign, color := t.StatusLook(step.Status)
	text := t.Plain
	if strong {
		text = t.Strong
	} else if step.Status.Finished() && !step.Status.Succeeded() {
		text = t.Muted
	}
	return color.Render(sign) + " " + text.Render(safetext.Line(format.FirstBytes(step.Headline(), 4*width)))
}

// StepTag is the word at the end of a step's row, or "" for an ordinary step.
func (t *Theme) StepTag(step *session.Step) string {
	_, color := t.StatusLook(step.Status)
	switch {
	case step.Status != session.OK:
		return color.Render(format.Words(step.Status))
	case step.Manual:
		return t.Accent.Render("yours")
	case step.Proposed != nil:
		return t.Accent.Render("edited")
	}
	return ""
}
