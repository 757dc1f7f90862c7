// Package console runs a Bubble Tea program on a terminal that may hold an image.
//
// Bubble Tea runs the event loop and parses keys. Its renderer is replaced,
// because it rewrites whole rows, which erases images, and because it stalls
// the model while a slow terminal takes its output.
package console

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/muesli/cancelreader"
	"golang.org/x/term"
)

// ErrLost means that the terminal hung up.
var ErrLost = errors.New("the terminal was lost")

// leaveTimeout bounds the wait for a terminal that has stopped reading.
const leaveTimeout = 3 * time.Second

// Console is a terminal in raw mode. Its methods are safe on any goroutine.
type Console struct {
	in, out  *os.File
	cooked   *term.State
	painter  *painter
	keyboard *keyboard
	program  *tea.Program
	lose     func()
	onPanic  func()

	mutex  sync.Mutex
	leave  func() // ends the painter and the keyboard; nil while they do not run
	closed bool
}

// Open puts the terminal in raw mode, ready to be queried. Close it afterwards.
func Open(in, out *os.File) (*Console, error) {
	if hungUp(in) {
		return nil, ErrLost
	}
	if !term.IsTerminal(int(in.Fd())) || !term.IsTerminal(int(out.Fd())) {
		return nil, errors.New("the terminal UI needs a terminal as its input and output; over SSH, use ssh -t")
	}
	cooked, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return nil, fmt.Errorf("set up the terminal: %w", err)
	}
	painter := &painter{out: out, wake: make(chan struct{}, 1), receipts: &receipts{arrived: make(chan struct{}, 1)}}
	return &Console{in: in, out: out, cooked: cooked, painter: painter}, nil
}

// hungUp reports whether file is a terminal whose other end has closed.
func hungUp(file *os.File) bool {
	_, err := term.GetState(int(file.Fd()))
	return errors.Is(err, syscall.EIO)
}

// Close gives the terminal back as it was found.
func (c *Console) Close() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.closed {
		c.closed = true
		c.giveBack()
	}
}

// Size returns the terminal's columns and rows, or 80x24 if it does not say.
func (c *Console) Size() (width, height int) {
	width, height, err := term.GetSize(int(c.out.Fd()))
	if err != nil || width <= 0 || height <= 0 {
		return 80, 24
	}
	return width, height
}

// Emit queues a control sequence that draws nothing, such as the bell. It does no I/O.
func (c *Console) Emit(sequence string) { c.painter.emit(sequence) }

// Redraw has the whole screen sent again. It does no I/O.
func (c *Console) Redraw() { c.painter.redraw() }

// Lend gives the terminal to another program while use runs, and then redraws.
// Call it from a command, not from Update.
func (c *Console) Lend(use func(in, out *os.File) error) error {
	c.mutex.Lock()
	c.giveBack()
	c.mutex.Unlock()

	err := use(c.in, c.out)

	if takeErr := c.take(); takeErr != nil {
		c.lose()
	}
	c.sendSize()
	return err
}

// Suspend stops the process, as ctrl+z does in a shell, until it is continued.
func (c *Console) Suspend() error {
	return c.Lend(func(_, _ *os.File) error {
		continued := make(chan os.Signal, 1)
		signal.Notify(continued, syscall.SIGCONT)
		defer signal.Stop(continued)
		if err := syscall.Kill(0, syscall.SIGTSTP); err != nil {
			return err
		}
		select {
		case <-continued:
		case <-time.After(time.Second): // without job control the signal is ignored
		}
		return nil
	})
}

// take starts to read keys and to paint.
func (c *Console) take() error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.closed || c.leave != nil {
		return nil
	}
	if _, err := term.MakeRaw(int(c.in.Fd())); err != nil {
		return err
	}
	reader, err := cancelreader.NewReader(c.in)
	if err != nil {
		return err
	}
	stop := make(chan struct{})
	read := c.watch(func() error { return c.keyboard.listen(reader) })
	painted := c.watch(func() error { return c.painter.run(stop) })
	c.leave = func() {
		close(stop)
		await(painted)
		if reader.Cancel() {
			await(read)
		}
		_ = reader.Close() // it closes only its own wake-up pipe
	}
	return nil
}

func (c *Console) giveBack() {
	if c.leave != nil {
		c.leave()
		c.leave = nil
	}
	_ = term.Restore(int(c.in.Fd()), c.cooked) // fails only if the terminal is gone
}

// watch runs work on a goroutine, and takes its failure for a lost terminal.
func (c *Console) watch(work func() error) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer c.restoreOnPanic()
		defer close(done)
		if err := work(); err != nil && !errors.Is(err, cancelreader.ErrCanceled) {
			c.lose()
		}
	}()
	return done
}

func await(done <-chan struct{}) {
	select {
	case <-done:
	case <-time.After(leaveTimeout):
	}
}
