// Package ptytest lets a test use a program as a person would: in a real
// pseudo-terminal, with a terminal emulator as the screen.
package ptytest

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// The size of a cell in pixels, as the terminal reports it.
const (
	CellWidth  = 8
	CellHeight = 16
)

// Options describe the terminal.
type Options struct {
	Cols, Rows int  // default 120x36
	Sixel      bool // whether it says that it draws sixel
}

// Image is a sixel image that the terminal was sent.
type Image struct {
	Col, Row int    // its top left cell, from 0
	Data     []byte // a whole sixel sequence
}

// Terminal is the user's side of a pseudo-terminal. It is closed with the test.
type Terminal struct {
	// TTY is the program's side.
	TTY *os.File

	test    testing.TB
	master  *os.File
	changed chan struct{}
	reading sync.Mutex // held while the terminal is stalled
	command *exec.Cmd
	exited  chan struct{}

	mutex    sync.Mutex
	emulator *vt.Emulator
	raw      bytes.Buffer
	images   []Image
	title    string
	bells    int
}

// Open returns a terminal for code in the test's own process.
func Open(test testing.TB, options Options) *Terminal {
	test.Helper()
	if options.Cols == 0 {
		options.Cols, options.Rows = 120, 36
	}
	master, tty, err := pty.Open()
	if err == nil {
		err = pty.Setsize(master, windowSize(options.Cols, options.Rows))
	}
	if err == nil {
		master, err = interruptible(master)
	}
	if err != nil {
		test.Fatalf("open a pseudo-terminal: %v", err)
	}
	t := &Terminal{TTY: tty, test: test, master: master, changed: make(chan struct{}, 1)}
	t.emulate(options)
	go t.display()
	go t.answer()
	test.Cleanup(func() {
		t.Hangup()
		_ = tty.Close()
		if replies, ok := t.emulator.InputPipe().(io.Closer); ok {
			_ = replies.Close()
		}
	})
	return t
}

// Start runs a command with the terminal as its controlling terminal, and as
// every standard stream that is not set. The process is killed with the test.
func Start(test testing.TB, command *exec.Cmd, options Options) *Terminal {
	test.Helper()
	t := Open(test, options)
	command.Stdin = t.TTY
	if command.Stdout == nil {
		command.Stdout = t.TTY
	}
	if command.Stderr == nil {
		command.Stderr = t.TTY
	}
	command.Env = append(command.Environ(), "TERM=xterm-256color", "TMUX=", "CI=")
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := command.Start(); err != nil {
		test.Fatalf("start %s: %v", command.Path, err)
	}
	t.command, t.exited = command, make(chan struct{})
	go func() {
		_ = command.Wait() // Wait reports the exit code
		close(t.exited)
	}()
	test.Cleanup(func() {
		_ = command.Process.Kill()
		t.Hangup()
		<-t.exited
	})
	return t
}

// interruptible swaps a file for one whose Close ends a Read, as a hang-up needs.
func interruptible(file *os.File) (*os.File, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	descriptor, err := syscall.Dup(int(file.Fd()))
	if err != nil {
		return nil, err
	}
	syscall.CloseOnExec(descriptor)
	if err := syscall.SetNonblock(descriptor, true); err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(descriptor), file.Name()), file.Close()
}

func windowSize(cols, rows int) *pty.Winsize {
	return &pty.Winsize{Cols: uint16(cols), Rows: uint16(rows), X: uint16(cols * CellWidth), Y: uint16(rows * CellHeight)}
}

func (t *Terminal) emulate(options Options) {
	t.emulator = vt.NewEmulator(options.Cols, options.Rows)
	t.emulator.SetCallbacks(vt.Callbacks{Bell: func() { t.bells++ }, Title: func(title string) { t.title = title }})
	t.emulator.RegisterDcsHandler('q', func(_ ansi.Params, data []byte) bool {
		cursor := t.emulator.CursorPosition()
		t.images = append(t.images, Image{cursor.X, cursor.Y, slices.Concat([]byte("\x1bPq"), data, []byte("\x1b\\"))})
		return true
	})
	if options.Sixel {
		t.emulator.RegisterCsiHandler('c', func(ansi.Params) bool {
			_, _ = io.WriteString(t.emulator.InputPipe(), "\x1b[?62;4;22c") // fails only after the test
			return true
		})
	}
}

// display feeds the program's output to the emulator.
func (t *Terminal) display() {
	buffer := make([]byte, 64<<10)
	for {
		count, err := t.master.Read(buffer)
		if err != nil {
			return
		}
		t.reading.Lock()
		t.mutex.Lock()
		t.raw.Write(buffer[:count])
		_, _ = t.emulator.Write(buffer[:count]) // it accepts anything
		t.mutex.Unlock()
		t.reading.Unlock()
		select {
		case t.changed <- struct{}{}:
		default:
		}
	}
}

// answer sends the emulator's replies to the program.
func (t *Terminal) answer() {
	buffer := make([]byte, 1024)
	for {
		count, err := t.emulator.Read(buffer)
		if err != nil {
			return
		}
		_, _ = t.master.Write(buffer[:count]) // after a hang-up, replies go nowhere
	}
}
