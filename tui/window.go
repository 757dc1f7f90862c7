package tui

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"image"
	"os"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/tui/internal/async"
	"github.com/tabstep/tabstep/tui/internal/console"
	"github.com/tabstep/tabstep/tui/internal/picture"
	"github.com/tabstep/tabstep/tui/internal/termimg"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// The smallest window that the UI draws in.
const minWidth, minHeight = 40, 12

// window is what the viewer, the run list and the diff view have in common: the
// terminal, the picture on it, a passing message and the mouse.
type window struct {
	ctx      context.Context
	console  *console.Console
	out      *os.File
	terminal termimg.Terminal
	*widget.Theme
	size     image.Point
	pictures picture.Cache
	message  message
	zones    []zone
	// lastKey is when the operator last pressed a key, or opened the window.
	lastKey time.Time
}

func (o Options) streams() (in, out *os.File) {
	return cmp.Or(o.In, os.Stdin), cmp.Or(o.Out, os.Stdout)
}

func openWindow(ctx context.Context, options Options) (*window, error) {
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
	return &window{ctx: ctx, console: opened, out: out, terminal: terminal, Theme: widget.NewTheme(terminal), lastKey: time.Now()}, nil
}

// runModel shows the model that build makes, and restores the terminal.
func runModel(ctx context.Context, options Options, build func(*window) (console.Model, console.Hooks)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	w, err := openWindow(ctx, options)
	if err != nil {
		return err
	}
	defer w.console.Close()
	model, hooks := build(w)
	// Of the keys typed before there was anything to see, only ctrl+c counts.
	if bytes.IndexByte(w.terminal.Typed, byte(tea.KeyCtrlC)) >= 0 {
		if hooks.Interrupt == nil {
			return nil
		}
		hooks.Interrupt()
		model.Update(console.Interrupt{})
	}
	return w.console.Run(ctx, model, hooks)
}

// update handles the messages that every model treats alike.
func (w *window) update(received tea.Msg) tea.Cmd {
	switch received := received.(type) {
	case tea.WindowSizeMsg:
		w.size = image.Pt(received.Width, received.Height)
		// This never blocks. A command could run after the caller has closed the terminal.
		w.terminal = w.terminal.Resized(w.out)
	case async.Result:
		return received()
	case tea.MouseMsg:
		return w.mouse(received)
	case *picture.Image:
		w.pictures.Add(received)
	case messageExpired:
		if int(received) == w.message.serial {
			w.message.text = ""
		}
	case report:
		if received.err != nil {
			return w.showError(received.err.Error())
		}
		return w.say(received.text)
	}
	return nil
}

func (w *window) tooSmall() bool { return w.size.X < minWidth || w.size.Y < minHeight }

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

func (w *window) say(text string) tea.Cmd { return w.post(text, false, 4*time.Second) }

func (w *window) showError(text string) tea.Cmd { return w.post(text, true, 10*time.Second) }

func (w *window) post(text string, problem bool, lifetime time.Duration) tea.Cmd {
	w.message = message{safetext.Line(text), problem, w.message.serial + 1}
	return async.After(lifetime, messageExpired(w.message.serial))
}

func (w *window) messageLine() string {
	switch {
	case w.message.text == "":
		return ""
	case w.message.problem:
		return " " + w.Bad.Render("! "+w.message.text)
	}
	return " " + w.Accent.Render("• ") + w.message.text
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

func (w *window) mouse(event tea.MouseMsg) tea.Cmd {
	at := image.Pt(event.X, event.Y)
	for _, zone := range w.zones {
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

func (w *window) drawTooSmall(canvas *console.Canvas, more string) {
	text := fmt.Sprintf("Make the window at least %dx%d.", minWidth, minHeight) + more
	widget.Centre(canvas, image.Rect(0, 0, canvas.Width, canvas.Height), w.Warn, text)
}

// showPicture asks for a picture to be shown in room, and for its neighbours to be made ready.
func (w *window) showPicture(room image.Rectangle, wanted picture.Spec, neighbours ...picture.Spec) tea.Cmd {
	return w.pictures.Request(w.ctx, w.terminal, room, wanted, neighbours...)
}

// drawPicture draws the picture in room, or the text absent if there is none.
func (w *window) drawPicture(canvas *console.Canvas, room image.Rectangle, absent string) {
	w.pictures.Draw(canvas, w.Theme, w.terminal, room, absent)
}

// redraw sends the whole screen again, and retries pictures that could not be loaded.
func (w *window) redraw() {
	w.pictures.ForgetFailures()
	w.console.Redraw()
}
