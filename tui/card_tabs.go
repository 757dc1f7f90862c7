package tui

import (
	"image"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/tabstep/tabstep/tui/internal/panes"
)

// tabRow is the pane names that share a row: those from first on, with gap between them.
type tabRow struct {
	first int
	names []string
	gap   string
}

func (r tabRow) String() string { return strings.Join(r.names, r.gap) }

// tabRows lays out the pane names, each with its number key. If they do not fit
// in one row they take more, or without room for that, scroll with the active one.
func (c *card) tabRows(ctx *panes.Context, width int, mayWrap bool) []tabRow {
	tabs := c.available(ctx)
	active := max(slices.Index(tabs, c.panes[c.index]), 0)
	row := func(gap, afterKey string) tabRow {
		row := tabRow{gap: c.Faint.Render(gap)}
		for i, pane := range tabs {
			key := strconv.Itoa(i+1) + afterKey
			if i == active {
				row.names = append(row.names, c.ActiveTab.Render(key+pane.Name()))
			} else {
				row.names = append(row.names, c.Accent.Render(key)+c.Muted.Render(pane.Name()))
			}
		}
		return row
	}
	fits := func(row tabRow) bool { return ansi.StringWidth(row.String()) <= width }
	roomy, compact := row(" · ", " "), row("·", " ")
	switch {
	case fits(roomy):
		return []tabRow{roomy}
	case mayWrap:
		var rows []tabRow
		for first := 0; first < len(tabs); first += len(rows[len(rows)-1].names) {
			next := tabRow{first, roomy.names[first:], roomy.gap}
			for len(next.names) > 1 && !fits(next) {
				next.names = next.names[:len(next.names)-1]
			}
			rows = append(rows, next)
		}
		return rows
	}
	for compact.first < active && ansi.StringWidth(strings.Join(compact.names[:active-compact.first+1], compact.gap)) >= width {
		compact.first, compact.names = compact.first+1, compact.names[1:]
	}
	return []tabRow{compact}
}

// makeClickable lets the mouse choose the tabs of a row that starts at a cell.
func (c *card) makeClickable(ctx *panes.Context, row tabRow, at image.Point) {
	for i, name := range row.names {
		area := image.Rectangle{Min: at, Max: at.Add(image.Pt(ansi.StringWidth(name), 1))}
		c.zones = append(c.zones, zone{area: area, click: func(image.Point) tea.Cmd {
			c.show(ctx, row.first+i)
			return nil
		}})
		at.X = area.Max.X + ansi.StringWidth(row.gap)
	}
}
