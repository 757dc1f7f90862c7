package tui

import (
	"cmp"
	"context"
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/diff"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/console"
	"github.com/tabstep/tabstep/tui/internal/picture"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// Side is one of the two lines of steps that [Diff] compares.
type Side struct {
	Controller session.Controller
	// Branch is the branch to compare; zero is the one that was live last.
	Branch session.BranchID
}

// Diff shows two runs or branches with their steps aligned, starting at the
// first divergence, until the operator quits or ctx ends.
func Diff(ctx context.Context, a, b Side, options Options) error {
	return runModel(ctx, options, func(w *window) (console.Model, console.Hooks) {
		return newComparer(w, a, b), console.Hooks{}
	})
}

// comparer is the model of the diff view.
type comparer struct {
	*window
	keymap keymap[*comparer]
	sides  [2]comparedSide
	report diff.Report
	list   widget.ListCursor
	view   picture.PairView
	// before shows the pages that the steps met, rather than those that they left.
	before  bool
	caption string
	help    *helpPage
}

type comparedSide struct {
	name      string
	recording session.Recording
	source    *picture.Source
}

func newComparer(w *window, a, b Side) *comparer {
	c := &comparer{window: w, keymap: comparerKeys()}
	for i, side := range []Side{a, b} {
		snapshot, _ := side.Controller.Snapshot()
		c.sides[i] = comparedSide{"AB"[i : i+1], snapshot.Recording, picture.SourceOf(side.Controller)}
	}
	c.report = diff.Compare(diff.Side{Recording: &c.sides[0].recording, Branch: a.Branch}, diff.Side{Recording: &c.sides[1].recording, Branch: b.Branch})
	c.list.Index = max(c.report.First, 0)
	return c
}

func comparerKeys() keymap[*comparer] {
	move := func(by int) func(*comparer, string) tea.Cmd {
		return set(func(c *comparer) { c.list.Move(by, len(c.report.Rows)) })
	}
	return keymap[*comparer]{{"Diff", []binding[*comparer]{
		{keys: "j down", shown: "j ↓", help: "Next pair of steps", footer: always[*comparer]("next"), do: move(1)},
		{keys: "k up", shown: "k ↑", help: "Previous pair", footer: always[*comparer]("previous"), do: move(-1)},
		{keys: "g home", help: "First pair", do: move(-widget.Farthest)},
		{keys: "G end", help: "Last pair", do: move(widget.Farthest)},
		{keys: "n N", help: "Next or previous pair that differs", footer: always[*comparer]("next difference"), do: (*comparer).nextDifference},
		{keys: "tab", help: "Both pages, their difference, A, B", footer: always[*comparer]("both/difference/each"),
			do: set(func(c *comparer) { c.view = c.view.Next() })},
		{keys: "f", help: "The pages before or after the steps", footer: always[*comparer]("before/after"),
			do: set(func(c *comparer) { c.before = !c.before })},
		{keys: "o", help: "Open the image outside the terminal", refusal: (*comparer).whyNoImage, do: act((*comparer).openOutside)},
		{keys: "ctrl+z", help: "Suspend", do: act((*comparer).suspend)},
		{keys: "?", help: "Help", footer: always[*comparer]("help"), do: set(func(c *comparer) { c.help = &helpPage{groups: c.keymap.help()} })},
		{keys: "q", shown: "q ctrl+c", help: "Quit", footer: always[*comparer]("quit"), do: act(func(*comparer) tea.Cmd { return tea.Quit })},
	}}}
}

func differs(row diff.Row) bool { return len(row.Differences) > 0 }

func (c *comparer) nextDifference(key string) tea.Cmd {
	direction := 1
	if key == "N" {
		direction = -1
	}
	for index := c.list.Index + direction; index >= 0 && index < len(c.report.Rows); index += direction {
		if differs(c.report.Rows[index]) {
			c.list.Index = index
			return nil
		}
	}
	return c.say("No more differences that way")
}

func (c *comparer) Init() tea.Cmd { return nil }

func (c *comparer) Update(message tea.Msg) tea.Cmd {
	var command tea.Cmd
	switch message := message.(type) {
	case console.Interrupt:
		return tea.Quit
	case tea.KeyMsg:
		if c.help == nil {
			command = c.keymap.press(c, c.window, widget.KeyName(message))
		} else if !c.help.press(widget.KeyName(message)) {
			c.help = nil
		}
	default:
		command = c.update(message)
	}
	wanted, caption := c.pictureAt(c.list.Index)
	next, _ := c.pictureAt(c.list.Index + 1)
	previous, _ := c.pictureAt(c.list.Index - 1)
	render := c.showPicture(c.arrange().picture.Inside(), wanted, next, previous)
	if c.pictures.Current() {
		c.caption = caption
	}
	return tea.Batch(command, render)
}

func (c *comparer) stepsAt(index int) [2]*session.Step {
	if index < 0 || index >= len(c.report.Rows) {
		return [2]*session.Step{}
	}
	return [2]*session.Step{c.report.Rows[index].A, c.report.Rows[index].B}
}

func (c *comparer) pictureAt(index int) (picture.Spec, string) {
	var subjects [2]picture.Subject
	var names [2]string
	for i, step := range c.stepsAt(index) {
		side := &c.sides[i]
		switch {
		case step == nil:
			subjects[i], names[i] = c.pageLeftAt(i, index), side.name+" with no step"
		case c.before || step.After == 0:
			subjects[i], names[i] = picture.Subject{Source: side.source, Frame: step.Before, Target: picture.TargetOf(step)}, fmt.Sprintf("%s before #%d", side.name, step.ID)
		default:
			subjects[i], names[i] = side.source.Subject(step.After), fmt.Sprintf("%s after #%d", side.name, step.ID)
		}
	}
	return c.view.Of(subjects[0], subjects[1], names[0], names[1])
}

// pageLeftAt is where one side stands at a row in which it has no step.
func (c *comparer) pageLeftAt(side, index int) picture.Subject {
	for ; index >= 0; index-- {
		if step := c.stepsAt(index)[side]; step != nil {
			return c.sides[side].source.Subject(cmp.Or(step.After, step.Before))
		}
	}
	return c.sides[side].source.Subject(c.sides[side].recording.Opening)
}
