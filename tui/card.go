package tui

import (
	"fmt"
	"image"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/console"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/panes"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// card is the text about the selected step: a head that stays, and a pane that scrolls.
type card struct {
	*window
	panes []panes.Pane
	// index is the pane in view.
	index       int
	top, height int

	// revision counts the changes within panes: loads that ended, and keys that they took.
	revision int
	// body is kept, since wrapping a long prompt takes longer than a frame.
	body    *widget.Text
	bodyKey bodyKey
	// revealed is the selected line that was last scrolled into view.
	revealed int
	// unseen says what of a held request was out of sight when the card was last drawn.
	unseen string
}

// bodyKey is all that a pane's text depends on.
type bodyKey struct {
	topic             cardTopic
	version, revision int
	width, mostRows   int
	// A low pane has its JSON on one line, and a tight one no blank lines either.
	low, tight      bool
	live, inspected bool
}

// cardTopic is what the text is about. Only a new topic resets the scroll position.
type cardTopic struct {
	pane    int
	step    session.StepID
	request string
}

// available returns the panes that this run has.
func (c *card) available(ctx *panes.Context) []panes.Pane {
	return slices.DeleteFunc(slices.Clone(c.panes), func(pane panes.Pane) bool {
		optional, ok := pane.(panes.Optional)
		return ok && !optional.Applies(ctx)
	})
}

func (c *card) showFirst() { c.index = 0 }

// show goes to the tab at a position, if there is one.
func (c *card) show(ctx *panes.Context, position int) {
	if tabs := c.available(ctx); position < len(tabs) {
		c.index = slices.Index(c.panes, tabs[position])
	}
}

// turn goes to a neighbouring tab.
func (c *card) turn(ctx *panes.Context, by int) {
	tabs := c.available(ctx)
	c.show(ctx, (slices.Index(tabs, c.panes[c.index])+by+len(tabs))%len(tabs))
}

func (c *card) scrollPage(direction int) { c.top += direction * max(c.height-1, 1) }

func (c *card) load(ctx *panes.Context) tea.Cmd {
	if loader, ok := c.panes[c.index].(panes.Loader); ok {
		return loader.Load(ctx)
	}
	return nil
}

// press offers a key to a pane that is being inspected.
func (c *card) press(ctx *panes.Context, key tea.KeyMsg) (command tea.Cmd, taken bool) {
	if pane, ok := c.panes[c.index].(panes.Interactive); ok && ctx.Inspected {
		if command, taken = pane.Press(ctx, key); taken {
			c.revision++
		}
	}
	return command, taken
}

func (c *card) hints(ctx *panes.Context) []widget.Hint {
	if pane, ok := c.panes[c.index].(panes.Interactive); ok && ctx.Inspected {
		return pane.Hints(ctx)
	}
	return nil
}

func (c *card) copy(ctx *panes.Context) tea.Cmd {
	text := strings.Join(c.paneText(ctx, max(c.bodyKey.width, minWidth), c.bodyKey.tight).Source, "\n")
	return c.copyText(strings.TrimSpace(text), "the "+c.panes[c.index].Name()+" pane")
}

func (c *card) draw(canvas *console.Canvas, frame widget.Box, ctx *panes.Context) {
	const noteRoom = 14
	room, titleRoom := frame.TextArea(), frame.TitleRoom()
	if frame.Open {
		titleRoom -= noteRoom
	}
	tabs := c.tabRows(ctx, titleRoom, !frame.Open && room.Dy() >= 12)
	for i, row := range tabs {
		at := frame.Area.Min.Add(image.Pt(3, i))
		if c.makeClickable(ctx, row, at); i > 0 {
			canvas.Put(at.X, at.Y, titleRoom, row.String())
			room.Min.Y++
		}
	}
	tight := room.Dy() < 12 || frame.Open && needsRoom(ctx)
	head := c.head(ctx, room.Dx(), max(room.Dy()/3, 1), tight)
	widget.Fill(canvas, room, head)
	_, room = widget.CutTop(room, len(head))

	body := c.paneText(ctx, room.Dx(), tight)
	if body.HasSelection && body.SelectedLine != c.revealed {
		c.top, c.revealed = widget.ScrollTo(c.top, body.SelectedLine, len(body.Lines), room.Dy()), body.SelectedLine
	}
	c.height, c.top = room.Dy(), widget.Clamp(c.top, 0, len(body.Lines)-room.Dy())
	widget.Fill(canvas, room, body.Lines[c.top:])

	c.unseen = c.outOfSight(ctx, body, room.Dy(), head)

	border := c.Faint
	if ctx.Question() != nil {
		border = c.Warn
	}
	note := c.MoreBelow(len(body.Lines) - c.top - room.Dy())
	frame.Draw(canvas, border, tabs[0].String(), note)
	c.zones = append(c.zones, zone{area: frame.Area, wheel: func(direction int) tea.Cmd {
		c.top += 3 * direction
		return nil
	}})
}

// head names what the card is about in every pane, so that whatever can be approved is in view.
func (c *card) head(run *panes.Context, width, most int, tight bool) []string {
	head := c.NewText(width, tight)
	step, question := run.Cursor.Step(), run.Question()
	switch {
	case question != nil && question.Kind == session.PendingRequest:
		head.Item(c.Warn.Render("↑ Send?"), c.Strong, format.FirstBytes(format.PendingHeadline(question), 4*width*(most+1)))
	case question != nil && question.Kind == session.PendingSite:
		head.Item(c.Warn.Render("→ New site?"), c.Strong, question.Summary)
	case run.AgentAsks():
		head.Item(c.Warn.Render("? The agent asks"), c.Muted, fmt.Sprint("step ", question.Step))
	case step != nil:
		sign, color := c.StatusLook(step.Status)
		head.Item(color.Render(fmt.Sprintf("%s Step %d", sign, step.ID)), c.Strong, safetext.Line(format.FirstBytes(step.Headline(), 4*width*(most+1))))
	default:
		head.Item(c.Muted.Render("◇ Start"), c.Strong, " "+format.BareURL(run.URL))
	}
	if len(head.Lines) > most {
		head.Lines = head.Lines[:most]
		head.Lines[most-1] = ansi.Truncate(head.Lines[most-1], width-1, "") + "…"
	}
	if question != nil && question.Kind == session.PendingStep && step != nil && step.Risk != "" {
		head.Item(c.Warn.Render("▲"), c.Warn, format.Shorten("Why it waits: "+safetext.Line(step.Risk), 2*width))
	}
	if question != nil && question.Kind == session.PendingStep && step != nil {
		if replaces, _ := step.Replacement(); replaces != "" {
			head.Item(c.Warn.Render("▲"), c.Warn, format.Shorten("It "+safetext.Line(replaces), 2*width))
		}
	}
	if run.StepProblem != "" {
		head.Item(c.Bad.Render("!"), c.Bad, format.Shorten("It will be withdrawn: "+safetext.Line(run.StepProblem), 2*width))
	}
	head.Gap()
	return head.Lines
}

// paneText returns the pane's text, and writes it again only if something that it depends on has changed.
func (c *card) paneText(ctx *panes.Context, width int, tight bool) *widget.Text {
	key := bodyKey{
		topic: cardTopic{pane: c.index, step: ctx.Cursor.StepID()}, version: ctx.Version, revision: c.revision,
		width: width, mostRows: c.mostRows(), low: ctx.Low, tight: tight, live: ctx.AtLiveEdge(), inspected: ctx.Inspected,
	}
	if ctx.AsksAboutNetwork() || ctx.AgentAsks() {
		key.topic.request = ctx.Question().ID
	}
	if c.body != nil && key == c.bodyKey {
		return c.body
	}
	if key.topic != c.bodyKey.topic {
		c.top, c.revealed = 0, -1
	}
	c.body, c.bodyKey = c.NewText(width, tight), key
	ctx.MostRows = key.mostRows
	c.panes[c.index].Write(c.body, ctx)
	return c.body
}
