package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/panes"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// needsRoom reports whether the card shows something that the operator must read whole to answer.
func needsRoom(ctx *panes.Context) bool { return ctx.AsksAboutNetwork() || ctx.AgentAsks() }

// mostRows is about how many rows a pane gets in a narrow window, once the picture has shrunk all it can.
func (c *card) mostRows() int { return c.size.Y - 13 }

// rowsNeeded returns how high the card must be to show what waits, or 0 if the usual height will do.
func (c *card) rowsNeeded(ctx *panes.Context, width int, tight bool) int {
	if !needsRoom(ctx) {
		return 0
	}
	const mostHeadRows = 4
	text := c.NewText(width, tight)
	ctx.MostRows = c.mostRows()
	c.panes[0].Write(text, ctx)
	return len(c.head(ctx, width, mostHeadRows, tight)) + len(text.Lines)
}

// outOfSight says what of a held request the card does not show, for the key that sends it.
func (c *card) outOfSight(ctx *panes.Context, body *widget.Text, rows int, head []string) string {
	question := ctx.Question()
	switch {
	case question == nil || question.Kind != session.PendingRequest:
		return ""
	case c.index != 0:
		return "body in pane 1"
	}
	lines := min(c.top, body.Essential) + max(body.Essential-c.top-rows, 0)
	addressCut := slices.ContainsFunc(head, func(line string) bool { return strings.HasSuffix(ansi.Strip(line), "…") })
	unseen := format.Join(", ",
		format.Unless(lines == 0, format.Plural(lines, "line")+" unseen"),
		format.Unless(body.Folded == 0, fmt.Sprint(body.Folded, " folded")),
		format.Unless(!addressCut || ctx.Inspected, "address cut"))
	return unseen + format.Unless(unseen == "" || ctx.Inspected, "; enter shows all")
}
