package dialog

import (
	"context"
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/inspect"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/async"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// Inspector is a controller that can rebuild its run's pages, offline.
type Inspector interface {
	// Evaluate keeps the page for the next call at the same place.
	Evaluate(ctx context.Context, at inspect.Place, expression string) (inspect.Value, session.Comparison, error)
	Watch(ctx context.Context, branch session.BranchID, expression string) ([]inspect.Value, session.Comparison, error)
}

// Watched is the message of a watch that has ended. Values has a line for each step that changed the value.
type Watched struct {
	Expression string
	Values     map[session.StepID]string
}

// consoleRows is the height that the console asks for.
const consoleRows = 11

// console evaluates expressions in the page before a step.
type console struct {
	inspector Inspector
	at        inspect.Place
	input     *widget.Field

	entries []consoleEntry
	// recalled is the entry that the arrows have reached, and scrolled the lines hidden below.
	recalled, scrolled int
	// busy says what is under way, or is "".
	busy       string
	comparison session.Comparison
}

type consoleEntry struct {
	expression string
	watch      bool
	values     []inspect.Value
	err        error
}

// NewConsole opens a console on the page before the selected step. The run must be an [Inspector].
func NewConsole(c *Context) Dialog {
	at := inspect.Place{Branch: c.Run.Cursor.Branch}
	if step := c.Run.Cursor.At(max(c.Run.Cursor.Position, 1)); step != nil {
		at.Step = step.ID
	}
	return &console{inspector: c.Reader.(Inspector), at: at, input: c.NewField("JS", "document.title")}
}

func (d *console) Title() string {
	if d.at.Step == 0 {
		return "Console, on the opening page"
	}
	return fmt.Sprintf("Console, before step %d", d.at.Step)
}

func (d *console) HasDraft() bool { return d.input.Value() != "" }

func (d *console) Hints() []widget.Hint {
	return []widget.Hint{
		{Key: "enter", Meaning: "evaluate"}, {Key: "tab", Meaning: "watch on every step"}, {Key: "esc", Meaning: "back"},
		{Key: "↑↓", Meaning: "earlier"}, {Key: "pgup", Meaning: "scroll"},
	}
}

func (d *console) Lines(c *Context, width, height int) []string {
	if height == 0 {
		return make([]string, consoleRows)
	}
	log, foot := c.NewText(width, true), c.NewText(width, true)
	if len(d.entries) == 0 {
		log.Paragraph(c.Muted, "The page is rebuilt from the tape. Nothing reaches a server, and the run does not change.")
	}
	for _, entry := range d.entries {
		entry.write(log)
	}
	if fidelity := d.comparison.Fidelity; d.busy == "" && fidelity != "" {
		differences := d.comparison.Differences[:min(len(d.comparison.Differences), 1)]
		remark := format.Join(": ", append([]string{inspect.Fidelity(d.comparison)}, differences...)...)
		foot.Item(c.FidelityStyle(fidelity).Render("◆"), c.Muted, format.Shorten(remark, 2*width-8))
	}
	foot.Paragraph(c.Info, d.busy)
	foot.Add(d.input.Line(c.Theme, width))
	room := max(height-len(foot.Lines), 0)
	d.scrolled = widget.Clamp(d.scrolled, 0, max(len(log.Lines)-room, 0))
	end := len(log.Lines) - d.scrolled
	return slices.Concat(log.Lines[max(end-room, 0):end], foot.Lines)
}

func (e consoleEntry) write(s *widget.Text) {
	const most = 4000 // bytes
	s.Item(s.Accent.Render("›"), s.Strong, format.Unless(!e.watch, "watch ")+e.expression)
	for _, value := range e.values {
		text, sign, style := value.String(), " ", s.Plain
		if len(text) > most {
			text = format.FirstBytes(text, most) + "… (tabstep inspect prints all)"
		}
		if value.Thrown != "" {
			style = s.Bad
		}
		if e.watch && value.Step == 0 {
			sign = s.Muted.Render("  at the start:")
		} else if e.watch {
			sign = s.Muted.Render(fmt.Sprintf("  after step %d:", value.Step))
		}
		s.Item(sign, style, text)
	}
	if e.err != nil {
		s.Item(s.Bad.Render("!"), s.Bad, e.err.Error())
	}
}

func (d *console) Press(c *Context, key tea.KeyMsg) Command {
	switch name := widget.KeyName(key); name {
	case "esc":
		return Close{}
	case "enter", "tab":
		if name == "tab" && d.input.Value() == "" {
			d.recall(-1)
		}
		if d.busy == "" && d.input.Value() != "" {
			return d.start(c.Ctx, consoleEntry{expression: d.input.Value(), watch: name == "tab"})
		}
	case "up":
		d.recall(-1)
	case "down":
		d.recall(1)
	case "pgup":
		d.scrolled += consoleRows / 2
	case "pgdown":
		d.scrolled -= consoleRows / 2
	default:
		d.input.Press(key)
	}
	return nil
}

func (d *console) recall(by int) {
	d.input.Input.Reset()
	if d.recalled = widget.Clamp(d.recalled+by, 0, len(d.entries)); d.recalled < len(d.entries) {
		d.input.Input.SetValue(d.entries[d.recalled].expression)
	}
}

func (d *console) start(ctx context.Context, entry consoleEntry) Command {
	d.input.Input.Reset()
	d.entries, d.scrolled, d.busy = append(d.entries, entry), 0, "Rebuilding the page…"
	if d.recalled = len(d.entries); entry.watch {
		d.busy = "Going through the branch…"
	}
	return Start{Work: func() tea.Msg {
		var comparison session.Comparison
		if entry.watch {
			entry.values, comparison, entry.err = d.inspector.Watch(ctx, d.at.Branch, entry.expression)
		} else {
			var value inspect.Value
			if value, comparison, entry.err = d.inspector.Evaluate(ctx, d.at, entry.expression); entry.err == nil {
				entry.values = []inspect.Value{value}
			}
		}
		return async.Result(func() tea.Cmd {
			d.entries[len(d.entries)-1], d.comparison, d.busy = entry, comparison, ""
			if !entry.watch || entry.err != nil {
				return nil
			}
			watched := Watched{entry.expression, map[session.StepID]string{}}
			for _, value := range entry.values {
				watched.Values[value.Step] = value.String()
			}
			return func() tea.Msg { return watched }
		})
	}}
}
