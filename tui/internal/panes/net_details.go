package panes

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/traffic"
	"github.com/tabstep/tabstep/tui/internal/async"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// pageSize is about how many bytes of a request's details are laid out at once.
const pageSize = 16 << 10

// requestDetails shows one request's headers and bodies, a page at a time.
type requestDetails struct {
	request *traffic.Request
	// pages are made in the background, since masking a large body is slow.
	pages async.Value[*traffic.Request, [][]traffic.Section]
	page  int
}

func (d *requestDetails) load(c *Context) tea.Cmd {
	if d == nil {
		return nil
	}
	return d.pages.Load(c.Ctx, d.request, 0, func(_ context.Context, request *traffic.Request) ([][]traffic.Section, error) {
		return paged(request.Sections()), nil
	})
}

// paged splits sections into pages. Large bodies go last, so that the headers are on the first.
func paged(sections []traffic.Section) [][]traffic.Section {
	if slices.ContainsFunc(sections, func(section traffic.Section) bool { return !section.Body }) {
		slices.SortStableFunc(sections, func(a, b traffic.Section) int {
			return cmp.Compare(min(len(a.Text)/pageSize, 1), min(len(b.Text)/pageSize, 1))
		})
	}
	pages, room := [][]traffic.Section{nil}, pageSize
	for _, section := range sections {
		for rest, first := section.Text, true; first || rest != ""; first = false {
			if room <= 0 {
				pages, room = append(pages, nil), pageSize
			}
			part := section
			part.Text = format.FirstBytes(rest, pageSize)
			if end := strings.LastIndex(part.Text, "\n"); end > 0 && len(part.Text) < len(rest) {
				part.Text = part.Text[:end+1]
			}
			if rest, room = rest[len(part.Text):], room-len(part.Text)-len(part.Title); rest != "" {
				part.Remark, room = "", 0
			}
			pages[len(pages)-1] = append(pages[len(pages)-1], part)
		}
	}
	return pages
}

// turnPage reports whether the key is one that turns pages.
func (d *requestDetails) turnPage(key string) bool {
	by, turns := map[string]int{">": 1, "<": -1}[key]
	d.page = widget.Clamp(d.page+by, 0, max(len(d.pages.Value)-1, 0))
	return turns
}

func (d *requestDetails) hints() []widget.Hint {
	hints := []widget.Hint{{Key: "esc", Meaning: "list"}, {Key: "j/k", Meaning: "scroll"}}
	if len(d.pages.Value) > 1 {
		hints = append(hints, widget.Hint{Key: "> <", Meaning: "page"})
	}
	return hints
}

func (d *requestDetails) write(s *widget.Text) {
	request := d.request
	s.Item(outcomeSign(s, request), s.Strong, request.Method+" "+request.URL)
	pages := d.pages.Value
	s.Paragraph(s.Muted, format.Join(" · ", append(request.Facts(), format.Unless(len(pages) < 2, fmt.Sprintf("page %d of %d", d.page+1, len(pages))))...))
	if !ready(s, &d.pages, request) {
		return
	}
	for _, section := range pages[d.page] {
		s.Section(section.Title)
		s.Paragraph(s.Plain, section.Text)
		s.Paragraph(s.Warn, section.Remark)
	}
}
