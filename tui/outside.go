package tui

import (
	"cmp"
	"errors"
	"fmt"
	"image/png"
	"os"
	"os/exec"
	"runtime"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/tabstep/tabstep/internal/editor"
	"github.com/tabstep/tabstep/internal/marks"
	"github.com/tabstep/tabstep/tui/internal/async"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/picture"
)

// copyText asks the terminal to put text on the clipboard, which works over SSH.
func (w *window) copyText(text, what string) tea.Cmd {
	if text == "" {
		return w.say("Nothing to copy")
	}
	w.console.Emit(ansi.SetSystemClipboard(text))
	return w.say("Copied " + what + ", if the terminal allows OSC 52")
}

func (w *window) suspend() tea.Cmd {
	return func() tea.Msg { return report{err: w.console.Suspend()} }
}

// openOutside saves the picture at its full size, and opens it where there is a desktop.
func (w *window) openOutside() tea.Cmd {
	spec := w.pictures.Wanted
	return func() tea.Msg {
		path, err := w.savePicture(spec)
		if err != nil {
			return report{err: fmt.Errorf("save the image: %w", err)}
		}
		opener := exec.Command("open", path)
		if runtime.GOOS != "darwin" {
			opener = exec.Command("xdg-open", path)
			if os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") == "" {
				return report{text: "No desktop here; saved as " + path}
			}
		}
		if opener.Start() != nil {
			return report{text: "No program to open it; saved as " + path}
		}
		go func() { _ = opener.Wait() }() // a viewer's exit status tells nothing
		return report{text: "Opened " + path}
	}
}

func (w *window) savePicture(spec picture.Spec) (string, error) {
	view, err := spec.Compose(w.ctx)
	if err != nil {
		return "", err
	}
	if view.Pixels == nil {
		return "", marks.ErrNoPicture
	}
	if !view.Target.Empty() {
		view.Pixels = marks.Outline(view.Pixels, view.Target)
	}
	file, err := os.CreateTemp("", "tabstep-*.png")
	if err != nil {
		return "", err
	}
	return file.Name(), errors.Join(png.Encode(file, view.Pixels), file.Close())
}

// editOutside lends the terminal to the user's editor, and passes on what it saved.
func (w *window) editOutside(text, suffix string, edited func(string)) tea.Cmd {
	return func() tea.Msg {
		text, err := w.runEditor(text, suffix)
		if err != nil {
			return report{err: err}
		}
		return async.Result(func() tea.Cmd {
			edited(text)
			return nil
		})
	}
}

func (w *window) runEditor(text, suffix string) (string, error) {
	return editor.Edit(w.ctx, os.Getenv, text, cmp.Or(suffix, ".json"), func(command *exec.Cmd) error {
		return w.console.Lend(func(in, out *os.File) error {
			command.Stdin, command.Stdout, command.Stderr = in, out, out
			return command.Run()
		})
	})
}

func (w *window) whyNoImage() string {
	shown := w.pictures.Ready()
	return format.Unless(shown != nil && shown.Size.X > 0, "there is no image here")
}
