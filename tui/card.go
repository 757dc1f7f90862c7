package tui

import (
	"fmt"
	"image"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/console"
)

// pane is one of the card's tabs.
type pane int

const (
	actionPane pane = iota
	resultPane
	pagePane
	netPane
	consolePane
	modelPane
	runPane
	paneCount
)

func (p pane) String() string {
	return [paneCount]string{"Action", "Result", "Page", "Net", "Console", "Model", "Run"}[p]
}

// card is the text about the selected step: a head that stays, and a pane that scrolls.
type card struct {
	pane   pane
	top    int
	height int

	// body is kept, since wrapping a long prompt takes longer than a frame.
	body    *sheet
	madeFor cardKey
}

type cardKey struct {
	topic    cardTopic
	revision int
	width    int
	// A low pane has its JSON on one line, and a tight one no blank lines either.
	low, tight bool
	live       bool
}

// cardTopic is what the text is about. Only a new topic resets the scroll position.
type cardTopic struct {
	pane    pane
	step    session.StepID
	request string
}

func (v *viewer) drawCard(canvas *console.Canvas) {
	frame, card := v.layout.card, &v.card
	room := frame.text()
	tight := room.Dy() < 12
	head := v.cardHead(room.Dx(), max(room.Dy()/3, 1), tight)
	fill(canvas, room, head)
	_, room = cutTop(room, len(head))

	lines := v.cardBody(room.Dx(), tight).lines
	card.height, card.top = room.Dy(), clamp(card.top, 0, len(lines)-room.Dy())
	fill(canvas, room, lines[card.top:])

	border := v.faint
	if v.question() != nil {
		border = v.warn
	}
	note := v.more(len(lines) - card.top - room.Dy())
	titleRoom := frame.titleRoom()
	if frame.open {
		titleRoom -= ansi.StringWidth(note) + 2
	}
	frame.draw(canvas, border, v.tabs(frame.area.Min.Add(image.Pt(3, 0)), titleRoom), note)
	v.zones = append(v.zones, zone{area: frame.area, wheel: func(direction int) tea.Cmd {
		card.top += 3 * direction
		return nil
	}})
}

// tabs returns the row of pane names, which starts at a cell, and makes them clickable.
func (v *viewer) tabs(at image.Point, width int) string {
	gap := v.faint.on(" · ")
	if width < 46 {
		gap = " "
	} else if width < 52 {
		gap = "  "
	}
	names := make([]string, paneCount)
	for pane := range paneCount {
		names[pane] = v.muted.on(pane.String())
	}
	names[v.card.pane] = v.activeTab.on(v.card.pane.String())
	first := pane(0)
	for first < v.card.pane && ansi.StringWidth(strings.Join(names[first:v.card.pane+1], gap)) >= width {
		first++
	}
	for pane := first; pane < paneCount; pane++ {
		area := image.Rectangle{Min: at, Max: at.Add(image.Pt(len(pane.String()), 1))}
		v.zones = append(v.zones, zone{area: area, click: func(image.Point) tea.Cmd {
			v.card.pane = pane
			return nil
		}})
		at.X = area.Max.X + ansi.StringWidth(gap)
	}
	return strings.Join(names[first:], gap)
}

// cardHead names what the card is about in every pane, so that whatever can be approved is in view.
func (v *viewer) cardHead(width, most int, tight bool) []string {
	head := v.newSheet(width, tight)
	step, question := v.trail.step(), v.question()
	switch {
	case question != nil && question.Kind == session.PendingRequest:
		head.item(v.warn.on("↑ Send?"), v.strong, firstBytes(question.Summary, 4*width*(most+1)))
	case question != nil && question.Kind == session.PendingSite:
		head.item(v.warn.on("→ New site?"), v.strong, question.Summary)
	case step != nil:
		sign, color := v.statusLook(step.Status)
		head.item(color.on(fmt.Sprintf("%s Step %d", sign, step.ID)), v.strong, firstBytes(step.Headline(), 4*width*(most+1)))
	default:
		head.item(v.muted.on("◇ Start"), v.strong, " "+bareURL(v.snapshot.URL))
	}
	if len(head.lines) > most {
		head.lines = head.lines[:most]
		head.lines[most-1] = ansi.Truncate(head.lines[most-1], width-1, "") + "…"
	}
	if question != nil && question.Kind == session.PendingStep && step != nil && step.Risk != "" {
		head.item(v.warn.on("▲"), v.warn, shorten("Why it waits: "+safetext.Line(step.Risk), 2*width))
	}
	head.gap()
	return head.lines
}

func (v *viewer) cardBody(width int, tight bool) *sheet {
	card := &v.card
	key := cardKey{
		topic: cardTopic{pane: card.pane, step: v.trail.stepID()}, revision: v.revision,
		width: width, low: v.layout.card.text().Dy() < 18, tight: tight, live: v.atLiveEdge(),
	}
	if v.asksAboutNetwork() {
		key.topic.request = v.question().ID
	}
	if card.body != nil && key == card.madeFor {
		return card.body
	}
	if key.topic != card.madeFor.topic {
		card.top = 0
	}
	card.body, card.madeFor = v.newSheet(width, tight), key
	write := [paneCount]func(*sheet){
		v.writeAction, v.writeResult, v.writePage, v.writeNet, v.writeConsole, v.writeModel, v.writeRun,
	}
	write[card.pane](card.body)
	return card.body
}
