package cli

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/tabstep/tabstep/tui"
)

// console is the terminal, or the plain streams, of one invocation.
type console struct{ Process }

// terminal returns stream if it is a terminal, and nil otherwise.
func terminal[Stream any](stream Stream) *os.File {
	if file, ok := any(stream).(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return file
	}
	return nil
}

// hasTerminal reports whether a terminal UI can be shown.
func (c console) hasTerminal() bool {
	return terminal(c.Stdin) != nil && c.canDrawOn(c.Stdout)
}

// canDrawOn reports whether out is a terminal that can move its cursor.
func (c console) canDrawOn(out io.Writer) bool {
	return terminal(out) != nil && c.Getenv("TERM") != "dumb"
}

// notef tells the person at the keyboard something, apart from the command's output.
func (c console) notef(format string, args ...any) {
	_ = printf(c.Stderr, "tabstep: %s\n", fmt.Sprintf(format, args...))
}

func (c console) showsUI(s *settings) bool { return c.hasTerminal() && !s.NoTUI && !s.JSON }

func (c console) uiOptions(s *settings) tui.Options {
	return tui.Options{Graphics: s.Graphics.word, In: terminal(c.Stdin), Out: terminal(c.Stdout)}
}
