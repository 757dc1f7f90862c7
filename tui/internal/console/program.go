package console

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	tea "github.com/charmbracelet/bubbletea"
)

// Model is a Bubble Tea model that draws on a canvas. It gets keys one at a
// time, however many were read at once.
type Model interface {
	Init() tea.Cmd
	Update(message tea.Msg) tea.Cmd
	Draw(canvas *Canvas)
}

// Interrupt is ctrl+c, in its place among the keys.
type Interrupt struct{}

// Shown says that the screen with this [Canvas.Mark] has reached the terminal.
type Shown struct{ Mark string }

// Hooks are called at once, whatever the model and the terminal are busy with.
type Hooks struct {
	// Interrupt is called when ctrl+c is read, once for each [Interrupt] that follows.
	Interrupt func()
	// Abandon is called when the terminal is lost or the UI panics.
	Abandon func()
}

// Run shows the model until it quits or ctx ends. It may be called once.
func (c *Console) Run(ctx context.Context, model Model, hooks Hooks) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	c.onPanic = func() { call(hooks.Abandon) }
	c.lose = func() {
		if ctx.Err() == nil {
			call(hooks.Abandon)
			cancel(ErrLost)
		}
	}
	defer c.restoreOnPanic()

	c.keyboard = &keyboard{
		urgent:  func() { call(hooks.Interrupt) },
		inOrder: func() { c.program.Send(Interrupt{}) },
		receipt: c.painter.receipts.receive,
		closed:  ctx.Done(),
		wake:    make(chan struct{}, 1),
	}
	c.painter.shown = func(mark string) { c.program.Send(Shown{mark}) }
	adapter := &adapter{console: c, model: model}
	adapter.width, adapter.height = c.Size()
	c.program = tea.NewProgram(adapter, tea.WithContext(ctx), tea.WithInput(c.keyboard), tea.WithOutput(io.Discard),
		tea.WithoutRenderer(), tea.WithoutSignalHandler(), tea.WithoutCatchPanics())

	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGWINCH, syscall.SIGHUP)
	defer signal.Stop(signals)
	go c.followSignals(ctx, signals)
	if err := c.take(); err != nil && hungUp(c.in) {
		c.lose()
		return ErrLost
	} else if err != nil {
		return err
	}
	_, err := c.program.Run()
	switch {
	case errors.Is(context.Cause(ctx), ErrLost):
		return ErrLost
	case ctx.Err() != nil:
		return nil
	}
	return err
}

func call(hook func()) {
	if hook != nil {
		hook()
	}
}

func (c *Console) followSignals(ctx context.Context, signals <-chan os.Signal) {
	for {
		select {
		case <-ctx.Done():
			return
		case received := <-signals:
			if received == syscall.SIGHUP {
				c.lose()
				return
			}
			c.sendSize()
		}
	}
}

func (c *Console) sendSize() {
	width, height := c.Size()
	c.program.Send(tea.WindowSizeMsg{Width: width, Height: height})
}

// restoreOnPanic, deferred, lets a panic go on in a terminal that can show it.
func (c *Console) restoreOnPanic() {
	if reason := recover(); reason != nil {
		c.onPanic()
		c.Close()
		panic(reason)
	}
}

// guard extends restoreOnPanic to a command's goroutine.
func (c *Console) guard(command tea.Cmd) tea.Cmd {
	if command == nil {
		return nil
	}
	return func() tea.Msg {
		defer c.restoreOnPanic()
		message := command()
		if batch, ok := message.(tea.BatchMsg); ok {
			for i := range batch {
				batch[i] = c.guard(batch[i])
			}
		}
		return message
	}
}

// adapter presents a [Model] to Bubble Tea.
type adapter struct {
	console       *Console
	model         Model
	width, height int
}

func (a *adapter) Init() tea.Cmd {
	sized := a.model.Update(tea.WindowSizeMsg{Width: a.width, Height: a.height})
	return a.console.guard(tea.Batch(sized, a.model.Init()))
}

func (a *adapter) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	switch message := message.(type) {
	case tea.WindowSizeMsg:
		if a.width == message.Width && a.height == message.Height {
			// The terminal may have cut the screen on its way back to the same size.
			a.console.Redraw()
		}
		a.width, a.height = message.Width, message.Height
	case tea.KeyMsg:
		if message.Type == tea.KeyRunes && !message.Paste && len(message.Runes) > 1 {
			commands := make([]tea.Cmd, len(message.Runes))
			for i, letter := range message.Runes {
				commands[i] = a.model.Update(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{letter}})
			}
			return a, a.console.guard(tea.Batch(commands...))
		}
	}
	return a, a.console.guard(a.model.Update(message))
}

func (a *adapter) View() string {
	canvas := NewCanvas(a.width, a.height)
	a.model.Draw(canvas)
	a.console.painter.show(canvas)
	return ""
}
