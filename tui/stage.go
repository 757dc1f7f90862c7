package tui

import (
	"bytes"
	"cmp"
	"context"
	"image"
	"os"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/tui/internal/console"
	"github.com/tabstep/tabstep/tui/internal/termimg"
)

// The smallest window that the UI draws in.
const minWidth, minHeight = 40, 12

// stage is what the viewer, the run list and the diff view have in common: the
// terminal, the picture on it, a passing message and the mouse.
type stage struct {
	ctx      context.Context
	console  *console.Console
	out      *os.File
	terminal termimg.Terminal
	*theme
	size    image.Point
	gallery gallery
	message message
	zones   []zone
}

func (o Options) streams() (in, out *os.File) {
	return cmp.Or(o.In, os.Stdin), cmp.Or(o.Out, os.Stdout)
}

func openStage(ctx context.Context, options Options) (*stage, error) {
	mode, err := termimg.ParseMode(options.Graphics)
	if err != nil {
		return nil, err
	}
	in, out := options.streams()
	opened, err := console.Open(in, out)
	if err != nil {
		return nil, err
	}
	terminal := termimg.Detect(in, out, mode)
	return &stage{ctx: ctx, console: opened, out: out, terminal: terminal, theme: newTheme(terminal)}, nil
}

// perform shows the model that build makes, and restores the terminal.
func perform(ctx context.Context, options Options, build func(*stage) (console.Model, console.Hooks)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stage, err := openStage(ctx, options)
	if err != nil {
		return err
	}
	defer stage.console.Close()
	model, hooks := build(stage)
	// Of the keys typed before there was anything to see, only ctrl+c counts.
	if bytes.IndexByte(stage.terminal.Typed, byte(tea.KeyCtrlC)) >= 0 {
		if hooks.Interrupt == nil {
			return nil
		}
		hooks.Interrupt()
		model.Update(console.Interrupt{})
	}
	return stage.console.Run(ctx, model, hooks)
}

type (
	cellMeasured termimg.Terminal
	// later is work to be done on the model when a command has finished.
	later func() tea.Cmd
)

// update handles the messages that every model treats alike.
func (s *stage) update(received tea.Msg) tea.Cmd {
	switch received := received.(type) {
	case tea.WindowSizeMsg:
		s.size = image.Pt(received.Width, received.Height)
		terminal := s.terminal
		return func() tea.Msg { return cellMeasured(terminal.Resized(s.out)) }
	case cellMeasured:
		s.terminal = termimg.Terminal(received)
	case later:
		return received()
	case tea.MouseMsg:
		return s.mouse(received)
	case *photo:
		s.gallery.add(received)
	case messageExpired:
		if int(received) == s.message.serial {
			s.message.text = ""
		}
	case report:
		if received.err != nil {
			return s.complain(received.err.Error())
		}
		return s.say(received.text)
	}
	return nil
}

func (s *stage) cramped() bool { return s.size.X < minWidth || s.size.Y < minHeight }

// message is a passing line above the keys.
type message struct {
	text    string
	problem bool
	serial  int
}

type messageExpired int

// report is a command's outcome, to be shown as a message.
type report struct {
	text string
	err  error
}

func (s *stage) say(text string) tea.Cmd      { return s.post(text, false, 4*time.Second) }
func (s *stage) complain(text string) tea.Cmd { return s.post(text, true, 10*time.Second) }

func (s *stage) post(text string, problem bool, lifetime time.Duration) tea.Cmd {
	s.message = message{safetext.Line(text), problem, s.message.serial + 1}
	return after(lifetime, messageExpired(s.message.serial))
}

func (s *stage) messageLine() string {
	switch {
	case s.message.text == "":
		return ""
	case s.message.problem:
		return " " + s.bad.on("! "+s.message.text)
	}
	return " " + s.accent.on("• ") + s.message.text
}

func after(delay time.Duration, message tea.Msg) tea.Cmd {
	return tea.Tick(delay, func(time.Time) tea.Msg { return message })
}

// zone is a part of the screen, as last drawn, that answers the mouse.
type zone struct {
	area image.Rectangle
	// click gets the cell within the area, and wheel -1 for up or 1 for down.
	click func(at image.Point) tea.Cmd
	wheel func(direction int) tea.Cmd
	// drags is set if moving with the button down counts as clicking.
	drags bool
}

func (s *stage) mouse(event tea.MouseMsg) tea.Cmd {
	at := image.Pt(event.X, event.Y)
	for _, zone := range s.zones {
		pressed := event.Action == tea.MouseActionPress || zone.drags && event.Action == tea.MouseActionMotion
		switch {
		case !at.In(zone.area) || !pressed:
		case event.Button == tea.MouseButtonLeft && zone.click != nil:
			return zone.click(at.Sub(zone.area.Min))
		case event.Button == tea.MouseButtonWheelUp && zone.wheel != nil:
			return zone.wheel(-1)
		case event.Button == tea.MouseButtonWheelDown && zone.wheel != nil:
			return zone.wheel(1)
		}
	}
	return nil
}
