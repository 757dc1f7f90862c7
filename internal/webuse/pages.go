package webuse

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/session"
)

// Placement says where a tab is in the browser's windows.
type Placement struct {
	Tab    string // a session.Tab's ID
	Window int
	// Index orders the tabs of a window, and so the panes of a split view.
	Index int
	// Split is the same for the panes of one split view, and otherwise empty.
	Split            string
	Visible, Focused bool
}

// tokens gives each tab of a run an unguessable name, for good.
type tokens struct {
	byTab map[string]string
}

func newTokens() *tokens { return &tokens{byTab: map[string]string{}} }

func (t *tokens) of(tab string) string {
	if t.byTab[tab] == "" {
		t.byTab[tab] = "pg_" + strings.ToLower(rand.Text())
	}
	return t.byTab[tab]
}

func (t *tokens) tab(token string) (string, bool) {
	for tab, known := range t.byTab {
		if known == token {
			return tab, true
		}
	}
	return "", false
}

// announce names, once, the pages beside the bound one.
func (t *tokens) announce(frame *session.Frame) string {
	var lines []string
	for _, tab := range frame.Tabs {
		isNew := t.byTab[tab.ID] == ""
		if token := t.of(tab.ID); isNew && !tab.Active {
			lines = append(lines, fmt.Sprintf(`Another page is open: %s %q. To act there, send {"command":"bind","page":%q}.`, tab.URL, tab.Title, token))
		}
	}
	if len(lines) > 3 {
		return fmt.Sprintf("%d other pages are open; list_pages shows them.", len(lines))
	}
	return strings.Join(lines, "\n")
}

// boundTab returns the tab that actions go to, or "" if that has closed.
func boundTab(frame *session.Frame) string {
	for _, tab := range frame.Tabs {
		if tab.Active {
			return tab.ID
		}
	}
	return ""
}

// listing is the answer to list_pages.
type listing struct {
	Windows    []listedWindow `json:"windows"`
	TabEntries []tabEntry     `json:"tab_entries"`
	Pages      []listedPage   `json:"pages"`
	// Message is whatever else the caller must be told.
	Message string `json:"message,omitempty"`
}

type listedWindow struct {
	ID      int  `json:"id"`
	Focused bool `json:"focused"`
}

// tabEntry is one item of a window's tab strip.
type tabEntry struct {
	Kind   string   `json:"kind"` // single or split
	Window int      `json:"window_id"`
	Pages  []string `json:"pages"` // tokens, in pane order
}

type listedPage struct {
	Token   string `json:"token"`
	Window  int    `json:"window_id"`
	URL     string `json:"url"`
	Title   string `json:"title"`
	Visible bool   `json:"visible"`
	Focused bool   `json:"focused"`
	Bound   bool   `json:"bound"`
}

// list takes the addresses and titles from tabs, in which secrets are masked.
func (t *tokens) list(tabs []session.Tab, layout []Placement) listing {
	layout = slices.Clone(layout)
	slices.SortStableFunc(layout, func(a, b Placement) int {
		return cmp.Or(cmp.Compare(a.Window, b.Window), cmp.Compare(a.Index, b.Index))
	})
	out := listing{Windows: []listedWindow{}, TabEntries: []tabEntry{}, Pages: []listedPage{}}
	splits := map[string]int{}
	for _, at := range layout {
		i := slices.IndexFunc(tabs, func(tab session.Tab) bool { return tab.ID == at.Tab })
		if i < 0 {
			continue
		}
		tab, token := tabs[i], t.of(at.Tab)
		out.Pages = append(out.Pages, listedPage{token, at.Window, tab.URL, tab.Title, at.Visible, at.Focused, tab.Active})
		if len(out.Windows) == 0 || out.Windows[len(out.Windows)-1].ID != at.Window {
			out.Windows = append(out.Windows, listedWindow{ID: at.Window})
		}
		window := &out.Windows[len(out.Windows)-1]
		window.Focused = window.Focused || at.Focused
		if first, found := splits[at.Split]; found && at.Split != "" {
			entry := &out.TabEntries[first]
			entry.Kind, entry.Pages = "split", append(entry.Pages, token)
			continue
		}
		splits[at.Split] = len(out.TabEntries)
		out.TabEntries = append(out.TabEntries, tabEntry{"single", at.Window, []string{token}})
	}
	return out
}

func (s *Server) listPages(ctx context.Context, r *servedRun, c *call) (answer, error) {
	return s.look(ctx, r, c, session.ListTabs, func(ctx context.Context, frame *session.Frame) (answer, error) {
		layout, err := r.run.Layout(ctx)
		if err != nil {
			return answer{}, fmt.Errorf("the browser's windows could not be read: %w", err)
		}
		pages := r.tokens.list(frame.Tabs, layout)
		listed := plainjson.Text(pages)
		return answer{text: listed, structured: func(text string) any {
			pages.Message = strings.TrimSpace(strings.Replace(text, listed, "", 1))
			return pages
		}}, nil
	})
}

// bind is a switch_tab step, so that the recording shows it and a rewind redoes it.
func (s *Server) bind(ctx context.Context, r *servedRun, c *call) (answer, error) {
	tab, known := r.tokens.tab(c.Page)
	if c.Page != "" && !known {
		return answer{}, fmt.Errorf("no page of this run has the token %q; list_pages gives the tokens", c.Page)
	}
	if err := s.useBackend(ctx, r, c); err != nil {
		return answer{}, err
	}
	bound := "Bound. Every action now goes to this page, through the " + r.backend + " backend."
	if now := r.now(); now.Frame != 0 && r.open == nil {
		frame, err := r.frame(ctx, now.Frame)
		if err != nil {
			return answer{}, err
		}
		if boundTab(frame) == tab {
			c.Page = ""
		}
	}
	if c.Page == "" {
		reply, err := s.observe(ctx, r, c)
		if err == nil && !reply.failed && r.open == nil {
			reply.text = paragraphs(bound, reply.text)
		}
		return reply, err
	}
	report := r.reportAction(c.Screenshot)
	action := session.Action{Kind: session.SwitchTab, Tab: tab, Reason: cmp.Or(c.Reason, "bind this page")}
	return s.perform(ctx, r, c, action, func(ctx context.Context, j *job, now *runView) (answer, error) {
		reply, err := report(ctx, j, now)
		if step := j.Step(&now.Snapshot); !reply.failed && step.Proposed == nil {
			reply.text = paragraphs(bound, reply.text)
		}
		return reply, err
	})
}
