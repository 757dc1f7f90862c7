// Package editor lets the user change a text in their own editor.
package editor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/tabstep/tabstep/internal/textfile"
)

// Edit opens text in $VISUAL or $EDITOR, as a file whose name ends in suffix,
// and returns what was saved. run gives the command its terminal, and runs it.
func Edit(ctx context.Context, getenv func(string) string, text, suffix string, run func(*exec.Cmd) error) (string, error) {
	file, err := os.CreateTemp("", "tabstep-*"+suffix)
	if err != nil {
		return "", err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.WriteString(text + "\n")
	if err = errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	editor := cmp.Or(getenv("VISUAL"), getenv("EDITOR"), "vi")
	// Through a shell, as git does, since the variable may hold arguments.
	if err := run(exec.CommandContext(ctx, "sh", "-c", editor+` "$1"`, "sh", file.Name())); err != nil {
		return "", fmt.Errorf("%s failed (%w); set $EDITOR to an editor that is installed", editor, err)
	}
	saved, err := os.ReadFile(file.Name())
	if err != nil {
		return "", err
	}
	return textfile.Decode(saved)
}
