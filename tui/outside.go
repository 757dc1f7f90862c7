package tui

import (
	"cmp"
	"errors"
	"fmt"
	"image/png"
	"os"
	"os/exec"
	"runtime"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/tabstep/tabstep/internal/marks"
	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/internal/textfile"
)

// copyText asks the terminal to put text on the clipboard, which works over SSH.
func (s *stage) copyText(text, what string) tea.Cmd {
	if text == "" {
		return s.say("Nothing to copy")
	}
	s.console.Emit(ansi.SetSystemClipboard(text))
	return s.say("Copied " + what + ", if the terminal allows OSC 52")
}

func (v *viewer) copyPane() tea.Cmd {
	text := strings.Join(v.cardBody(max(v.card.madeFor.width, minWidth), v.card.madeFor.tight).source, "\n")
	return v.copyText(strings.TrimSpace(text), "the "+v.card.pane.String()+" pane")
}

func (v *viewer) copyAddress() tea.Cmd {
	address := ""
	if photo := v.gallery.photo(); photo != nil && photo.frame != nil {
		address = safetext.Line(photo.frame.URL)
	}
	return v.copyText(address, "the address")
}

func (s *stage) suspend() tea.Cmd {
	return func() tea.Msg { return report{err: s.console.Suspend()} }
}

// openOutside saves the picture at its full size, and opens it where there is a desktop.
func (s *stage) openOutside() tea.Cmd {
	shot := s.gallery.wanted
	return func() tea.Msg {
		path, err := s.saveShot(shot)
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

func (s *stage) saveShot(shot shot) (string, error) {
	view, err := shot.compose(s.ctx)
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
func (s *stage) editOutside(text string, edited func(string)) tea.Cmd {
	return func() tea.Msg {
		text, err := s.runEditor(text)
		if err != nil {
			return report{err: err}
		}
		return later(func() tea.Cmd {
			edited(text)
			return nil
		})
	}
}

func (s *stage) runEditor(text string) (string, error) {
	file, err := os.CreateTemp("", "tabstep-action-*.json")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.WriteString(text + "\n")
	if err = errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
	err = s.console.Lend(func(in, out *os.File) error {
		// Through a shell, as git does, since the variable may hold arguments.
		command := exec.CommandContext(s.ctx, "sh", "-c", editor+` "$1"`, "sh", file.Name())
		command.Stdin, command.Stdout, command.Stderr = in, out, out
		return command.Run()
	})
	if err != nil {
		return "", fmt.Errorf("%s failed (%w); set $EDITOR to an editor that is installed", editor, err)
	}
	saved, err := os.ReadFile(file.Name())
	if err != nil {
		return "", err
	}
	return textfile.Decode(saved)
}
