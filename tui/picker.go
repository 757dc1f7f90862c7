package tui

import (
	"cmp"
	"context"
	"io"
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
	// Selected is the id of the run to start on.
	Selected string
}

// Pick lets the operator choose a run, and returns its id, or "" if they quit.
func Pick(ctx context.Context, catalog Catalog, options Options) (string, error) {
	entries, err := catalog.List(ctx)
	if err != nil {
		return "", err
	}
	var model *picker
	err = runModel(ctx, options, func(w *window) (console.Model, console.Hooks) {
		model = newPicker(w, catalog, entries)
		return model, console.Hooks{}
	})
	if err != nil {
		return "", err
	}
	return model.picked, nil
}

const listInterval = 2 * time.Second

// picker is the model of the list of runs.
type picker struct {
	*window
	catalog Catalog
	keymap  keymap[*picker]
	picked  string

	all, matching []session.ListedRun
	list          widget.ListCursor
	filter        *widget.Field
	filtering     bool
	help          *helpPage

	preview     preview
	previewBusy bool
}

// preview is how a run ended.
type preview struct {
	of      previewKey
	steps   []*session.Step // the last few
	subject picture.Subject
	err     error
}

type previewKey struct {
	id     string
	steps  int
	status session.RunStatus
}

func previewKeyOf(run *session.ListedRun) previewKey {
	return previewKey{run.ID, run.Steps, run.Status}
}

func newPicker(w *window, catalog Catalog, entries []session.ListedRun) *picker {
	p := &picker{window: w, catalog: catalog, keymap: pickerKeys(), all: entries}
	p.filter = w.NewField("Filter", "task, outcome, model or id")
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
		{keys: "j down", shown: "j ↓", help: "Next run", footer: always[*picker]("next"), do: move(1)},
		{keys: "k up", shown: "k ↑", help: "Previous run", footer: always[*picker]("previous"), do: move(-1)},
		{keys: "pgdown ctrl+d", help: "Ten runs down", do: move(10)},
		{keys: "pgup ctrl+u", help: "Ten runs up", do: move(-10)},
		{keys: "g home", help: "First run", do: move(-widget.Farthest)},
		{keys: "G end", help: "Last run", do: move(widget.Farthest)},
		{keys: "/", help: "Filter by task, outcome, model, address or id", footer: always[*picker]("filter"),
			do: set(func(p *picker) { p.filtering = true })},
		{keys: "esc", help: "Clear the filter", do: set((*picker).clearFilter)},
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

// applyFilter narrows the list, and keeps the cursor on a run if it is still there.
func (p *picker) applyFilter(keep string) {
	p.matching = p.all
	if query := p.filter.Value(); query != "" {
		p.matching = slices.DeleteFunc(slices.Clone(p.all), func(entry session.ListedRun) bool {
			run := &entry.Run
			return !format.MatchesAll(format.Join(" ", run.ID, run.Task, string(run.Status), run.Agent, run.URL, run.Summary), query)
		})
	}
	p.list.Index = max(slices.IndexFunc(p.matching, func(entry session.ListedRun) bool { return entry.ID == keep }), 0)
}

func (p *picker) clearFilter() {
	p.filtering = false
	p.filter.Input.Reset()
	p.applyFilter(p.selectedID())
}

func (p *picker) Init() tea.Cmd { return p.refreshLater() }

func (p *picker) refreshLater() tea.Cmd {
	return tea.Tick(listInterval, func(time.Time) tea.Msg {
		if p.ctx.Err() != nil {
			return nil
		}
		entries, err := p.catalog.List(p.ctx)
		return async.Result(func() tea.Cmd {
			if err != nil {
				return tea.Batch(p.showError(err.Error()), p.refreshLater())
			}
			keep := p.selectedID()
			p.all = entries
			p.applyFilter(keep)
			return p.refreshLater()
		})
	})
}

func (p *picker) Update(message tea.Msg) tea.Cmd {
	var command tea.Cmd
	switch message := message.(type) {
	case console.Interrupt:
		return tea.Quit
	case tea.KeyMsg:
		command = p.press(message)
	default:
		command = p.update(message)
	}
	return tea.Batch(command, p.loadPreview(), p.showPicture(p.arrange().picture.Inside(), picture.Spec{First: p.preview.subject}))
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

func (p *picker) loadPreview() tea.Cmd {
	entry := p.selected()
	if entry == nil || p.catalog.Open == nil || p.previewBusy || previewKeyOf(entry) == p.preview.of {
		return nil
	}
	p.previewBusy = true
	key := previewKeyOf(entry)
	return func() tea.Msg {
		loaded := readPreview(p.ctx, p.catalog, key)
		return async.Result(func() tea.Cmd {
			p.preview, p.previewBusy = loaded, false
			return nil
		})
	}
}

func readPreview(ctx context.Context, catalog Catalog, key previewKey) preview {
	const lastSteps = 12
	run, err := catalog.Open(ctx, key.id)
	if err != nil {
		return preview{of: key, err: err}
	}
	if closer, ok := run.(io.Closer); ok {
		defer func() { _ = closer.Close() }() // it was only read
	}
	snapshot, _ := run.Snapshot()
	path := snapshot.Path(snapshot.Tip(max(snapshot.Branch, 1)))
	result := preview{of: key, steps: slices.Clone(path[max(len(path)-lastSteps, 0):])}
	last := snapshot.Opening
	for _, step := range path {
		last = cmp.Or(step.After, step.Before, last)
	}
	if last != 0 {
		var frame *session.Frame
		if frame, result.err = run.Frame(ctx, last); result.err == nil {
			result.subject = picture.Loaded(last, frame)
		}
	}
	return result
}
