// Package cli holds tabstep's commands and flags. It is the only place where
// the session, its adapters and the front ends are wired together.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/adrg/xdg"
	"golang.org/x/term"

	"github.com/tabstep/tabstep/recorder"
)

// Process is what a command may use of the process around it. The terminal UI
// needs Stdin and Stdout to be terminal files.
type Process struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(name string) string
}

// Run carries out a command line, without the program's name, and returns the exit code.
func Run(ctx context.Context, args []string, process Process) int {
	a := &app{Process: process}
	defer a.closeLibrary()
	ctx, release := a.signals.watch(ctx)
	defer release()

	root := a.rootCommand()
	root.SetArgs(append([]string{}, args...)) // nil would make cobra read os.Args
	return a.exitCode(root.ExecuteContext(ctx))
}

// app is one invocation.
type app struct {
	Process
	signals signals

	opening sync.Mutex
	opened  *recorder.Library
}

const homeVariable = "TABSTEP_HOME"

// home is the data folder.
func (a *app) home() string {
	if home := a.Getenv(homeVariable); home != "" {
		return home
	}
	return filepath.Join(xdg.DataHome, "tabstep")
}

// explainFolder adds the fix to a file error, which may be nil, in tabstep's own folders.
func explainFolder(err error) error {
	if _, refused := errors.AsType[*fs.PathError](err); refused {
		return fmt.Errorf("%w; let your user read and write that path, or set %s to another folder", err, homeVariable)
	}
	return err
}

// library opens the recordings at first use. It is safe for concurrent use.
func (a *app) library() (*recorder.Library, error) {
	a.opening.Lock()
	defer a.opening.Unlock()
	if a.opened == nil {
		library, err := recorder.Open(a.home())
		if err != nil {
			return nil, err
		}
		a.opened = library
	}
	return a.opened, nil
}

func (a *app) closeLibrary() {
	if a.opened != nil {
		_ = a.opened.Close() // every change was committed when it was made
	}
}

// resolve returns the id of the run that ref names.
func (a *app) resolve(ctx context.Context, ref string) (*recorder.Library, string, error) {
	library, err := a.library()
	if err != nil {
		return nil, "", err
	}
	id, err := library.Resolve(ctx, ref)
	return library, id, err
}

// view opens the run that ref names for reading. The caller closes it.
func (a *app) view(ctx context.Context, ref string) (*recorder.View, error) {
	library, id, err := a.resolve(ctx, ref)
	if err != nil {
		return nil, err
	}
	return library.View(ctx, id)
}

// closeRead closes something that was only read, where an error changes nothing.
func closeRead(reader io.Closer) { _ = reader.Close() }

// terminal returns stream if it is a terminal, and nil otherwise.
func terminal[Stream any](stream Stream) *os.File {
	if file, ok := any(stream).(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return file
	}
	return nil
}

// hasTerminal reports whether a terminal UI can be shown.
func (a *app) hasTerminal() bool {
	return terminal(a.Stdin) != nil && a.canDrawOn(a.Stdout)
}

// canDrawOn reports whether out is a terminal that can move its cursor.
func (a *app) canDrawOn(out io.Writer) bool {
	return terminal(out) != nil && a.Getenv("TERM") != "dumb"
}

// notef tells the person at the keyboard something, apart from the command's output.
func (a *app) notef(format string, args ...any) {
	_ = printf(a.Stderr, "tabstep: %s\n", fmt.Sprintf(format, args...))
}
