package tui

import (
	"context"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/tui/internal/async"
	"github.com/tabstep/tabstep/tui/internal/format"
)

// typingPause is how long the filter must stand still before the runs' contents are searched.
const typingPause = 100 * time.Millisecond

// contentSearch finds the filter's text within runs, in the background.
type contentSearch struct {
	query string
	// found says, for each run that holds query, where.
	found map[string]string
	// cancel ends the search that is under way, and is nil if there is none.
	cancel context.CancelFunc
}

// searchContents starts a search if the filter has changed.
func (p *picker) searchContents() tea.Cmd {
	query := p.filter.Value()
	if query == p.contents.query || p.catalog.Search == nil {
		return nil
	}
	if p.contents.cancel != nil {
		p.contents.cancel()
	}
	if p.contents = (contentSearch{query: query}); query == "" {
		return nil
	}
	ctx, cancel := context.WithCancel(p.ctx)
	p.contents.cancel = cancel
	return tea.Tick(typingPause, func(time.Time) tea.Msg {
		found, err := p.catalog.Search(ctx, query)
		return async.Result(func() tea.Cmd {
			if ctx.Err() != nil {
				return nil
			}
			cancel()
			p.contents.found, p.contents.cancel = found, nil
			p.applyFilter(p.selectedID())
			if err != nil {
				return p.showError(err.Error())
			}
			return nil
		})
	})
}

// markOrCompare takes the selected run as the first of a comparison, or as the second.
func (p *picker) markOrCompare() tea.Cmd {
	switch p.marked {
	case "":
		p.marked = p.selectedID()
		return p.say("Marked; c on another run compares the two")
	case p.selectedID():
		p.marked = ""
		return nil
	}
	p.comparing = true
	return p.choose()
}

func compareWord(p *picker) string {
	if p.marked != "" && p.marked != p.selectedID() {
		return "compare with the marked run"
	}
	return format.Unless(p.catalog.Compare == nil || len(p.all) < 2, "compare")
}
