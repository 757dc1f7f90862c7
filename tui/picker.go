package tui

import (
	"cmp"
	"context"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/async"
	"github.com/tabstep/tabstep/tui/internal/console"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/picture"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// Catalog is what [Pick] chooses from.
type Catalog struct {
	Title string
	// List returns the runs in the order to show. It is called again every few seconds.
	List func(ctx context.Context) ([]session.ListedRun, error)
	// Open, if not nil, gives a run to preview. It is closed if it is an [io.Closer].
	Open func(ctx context.Context, id string) (session.Controller, error)
	// Search, if not nil, lets the filter cover what is in the runs. It returns the
	// id of each run that holds text, with a line that says where.
	Search func(ctx context.Context, text string) (map[string]string, error)
	// Compare, if not nil, is given the terminal to show two runs. The list then returns.
	Compare func(ctx context.Context, first, second string) error
	// Selected is the id of the run to start on.
	Selected string
}

// Pick lets the operator choose a run, and returns its id, or "" if they quit.
func Pick(ctx context.Context, catalog Catalog, options Options) (string, error) {
	for {
		model, err := showList(ctx, catalog, options)
		if err != nil {
			return "", err
		}
		if !model.comparing {
			return model.picked, nil
		}
		if err := catalog.Compare(ctx, model.marked, model.picked); err != nil {
			return "", err
		}
		catalog.Selected = model.picked
	}
}

func showList(ctx context.Context, catalog Catalog, options Options) (model *picker, err error) {
	entries, err := catalog.List(ctx)
	if err != nil {
		return nil, err
	}
	err = runModel(ctx, options, func(w *window) (console.Model, console.Hooks) {
		model = newPicker(w, catalog, entries, options.LiveRuns)
		return model, console.Hooks{}
	})
	return model, err
}

// listTick comes every second, so that waiting times count up. Every few, the list is read again.
type listTick struct{}

const ticksPerListing = 2

// picker is the model of the list of runs.
type picker struct {
	*window
	catalog Catalog
	keymap  keymap[*picker]
	picked  string
	inbox   inbox
	// marked is the first run of a comparison. With comparing set, picked is the second.
	marked    string
	comparing bool
	contents  contentSearch

	all, matching []session.ListedRun
	// listing is set while all is being read again, and moved once the operator has chosen a row.
	listing, moved bool
	list           widget.ListCursor
	filter         *widget.Field
	filtering      bool
	ticks          int
	help           *helpPage

	preview     preview
	previewBusy bool
}

func newPicker(w *window, catalog Catalog, entries []session.ListedRun, live LiveRuns) *picker {
	p := &picker{window: w, catalog: catalog, keymap: pickerKeys(), all: entries, inbox: newInbox(w, live, "")}
	p.filter = w.NewField("Filter", "task, outcome, model, id, or text in a run")
	p.moved = catalog.Selected != ""
	p.applyFilter(catalog.Selected)
	return p
}

func pickerKeys() keymap[*picker] {
	move := func(by int) func(*picker, string) tea.Cmd {
		return set(func(p *picker) { p.list.Move(by, len(p.matching)) })
	}
	noRun := func(p *picker) string { return format.Unless(p.selected() != nil, "there is no run to choose") }
	return keymap[*picker]{{"List of runs", []binding[*picker]{
		{keys: "enter", help: "Open the run", footer: always[*picker]("open"), refusal: noRun, do: act((*picker).choose)},
		{keys: "w", help: "Open the run that has waited longest", do: act((*picker).chooseWaiting),
			footer:  func(p *picker) string { return format.Unless(len(p.inbox.waiting()) == 0, "next waiting") },
			refusal: func(p *picker) string { return format.Unless(len(p.inbox.waiting()) > 0, "nothing is waiting") }},
		{keys: "S", help: "Emergency stop of every live run", do: act(func(p *picker) tea.Cmd { return p.inbox.stopAll() }),
			footer:  func(p *picker) string { return format.Unless(len(p.inbox.runs) == 0, "STOP all") },
			refusal: func(p *picker) string { return format.Unless(p.inbox.source != nil, "this list knows of no live runs") }},
		{keys: "j down", shown: "j ↓", help: "Next run", footer: always[*picker]("next"), do: move(1)},
		{keys: "k up", shown: "k ↑", help: "Previous run", footer: always[*picker]("previous"), do: move(-1)},
		{keys: "pgdown ctrl+d", help: "Ten runs down", do: move(10)},
		{keys: "pgup ctrl+u", help: "Ten runs up", do: move(-10)},
		{keys: "g home", help: "First run", do: move(-widget.Farthest)},
		{keys: "G end", help: "Last run", do: move(widget.Farthest)},
		{keys: "/", help: "Filter by task, outcome, model, address or id, or by text in the runs' steps and pages", footer: always[*picker]("filter"),
			do: set(func(p *picker) { p.filtering = true })},
		{keys: "esc", help: "Clear the filter", do: set((*picker).clearFilter)},
		{keys: "c", help: "Mark a run, and then compare it with another", footer: compareWord, do: act((*picker).markOrCompare),
			refusal: func(p *picker) string {
				return cmp.Or(noRun(p), format.Unless(p.catalog.Compare != nil, "this list compares no runs; use tabstep diff"))
			}},
		{keys: "y", help: "Copy the run's id (OSC 52)", footer: always[*picker]("copy id"), refusal: noRun,
			do: act(func(p *picker) tea.Cmd { return p.copyText(safetext.Line(p.selectedID()), "the id") })},
		{keys: "ctrl+z", help: "Suspend", do: act((*picker).suspend)},
		{keys: "?", help: "Help", footer: always[*picker]("help"), do: set(func(p *picker) { p.help = &helpPage{groups: p.keymap.help()} })},
		{keys: "q", shown: "q ctrl+c", help: "Quit", footer: always[*picker]("quit"), do: act(func(*picker) tea.Cmd { return tea.Quit })},
	}}}
}

func (p *picker) selected() *session.ListedRun {
	if len(p.matching) == 0 {
		return nil
	}
	return &p.matching[p.list.Index]
}

func (p *picker) selectedID() string {
	if entry := p.selected(); entry != nil {
		return entry.ID
	}
	return ""
}

func (p *picker) choose() tea.Cmd {
	if p.picked = p.selectedID(); p.picked == "" {
		return nil
	}
	return tea.Quit
}

func (p *picker) chooseWaiting() tea.Cmd {
	p.picked = p.inbox.waiting()[0]
	return tea.Quit
}

// applyFilter narrows the list, puts the runs that wait first, and keeps the cursor on a run if it is still there.
func (p *picker) applyFilter(keep string) {
	p.matching = slices.Clone(p.all)
	if len(p.inbox.runs) > 0 {
		slices.SortStableFunc(p.matching, func(a, b session.ListedRun) int { return p.inbox.compare(a.ID, b.ID) })
	}
	if query := p.filter.Value(); query != "" {
		p.matching = slices.DeleteFunc(p.matching, func(entry session.ListedRun) bool {
			run := &entry.Run
			return (query != p.contents.query || p.contents.found[run.ID] == "") &&
				!format.MatchesAll(format.Join(" ", run.ID, run.Task, string(run.Status), string(p.inbox.runs[run.ID].State), run.Agent, run.URL, run.Summary), query)
		})
	}
	p.list.Index = max(slices.IndexFunc(p.matching, func(entry session.ListedRun) bool { return entry.ID == keep }), 0)
}

func (p *picker) clearFilter() {
	p.filtering = false
	p.filter.Input.Reset()
	p.applyFilter(p.selectedID())
}

func (p *picker) Init() tea.Cmd {
	return tea.Batch(async.After(time.Second, listTick{}), p.inbox.watch())
}

// rearrange sorts the list again. The cursor stays on its run once the operator has moved it.
func (p *picker) rearrange() { p.applyFilter(format.Unless(!p.moved, p.selectedID())) }

// listIsBehind reports whether a run has started or ended since the list was read.
func (p *picker) listIsBehind() bool {
	listed := 0
	for _, entry := range p.all {
		if live, found := p.inbox.runs[entry.ID]; found && live.Status == entry.Status {
			listed++
		} else if found || entry.Status == session.RunLive {
			return true
		}
	}
	return listed < len(p.inbox.runs)
}

// relist reads the runs again, unless that is under way.
func (p *picker) relist() tea.Cmd {
	if p.listing {
		return nil
	}
	p.listing = true
	return func() tea.Msg {
		entries, err := p.catalog.List(p.ctx)
		return async.Result(func() tea.Cmd {
			if p.listing = false; err != nil {
				return p.showError(err.Error())
			}
			p.all = entries
			p.rearrange()
			return nil
		})
	}
}

func (p *picker) Update(message tea.Msg) tea.Cmd {
	var command tea.Cmd
	switch message := message.(type) {
	case console.Interrupt:
		return tea.Quit
	case tea.KeyMsg:
		p.lastKey, p.moved = time.Now(), true
		command = p.press(message)
	case tea.MouseMsg:
		p.moved = true
		command = p.update(message)
	case inboxChanged:
		command = p.inbox.refresh()
		if p.rearrange(); p.listIsBehind() {
			command = tea.Batch(command, p.relist())
		}
	case listTick:
		if p.ticks++; p.ticks%ticksPerListing == 0 {
			command = p.relist()
		}
		command = tea.Batch(command, async.After(time.Second, listTick{}))
	default:
		command = p.update(message)
	}
	return tea.Batch(command, p.searchContents(), p.loadPreview(), p.showPicture(p.arrange().picture.Inside(), picture.Spec{First: p.preview.subject}))
}

func (p *picker) press(key tea.KeyMsg) tea.Cmd {
	switch name := widget.KeyName(key); {
	case p.help != nil:
		if !p.help.press(name) {
			p.help = nil
		}
	case p.filtering && !slices.Contains([]string{"enter", "esc", "up", "down"}, name):
		p.filter.Press(key)
		p.applyFilter("")
	default:
		return p.keymap.press(p, p.window, name)
	}
	return nil
}
