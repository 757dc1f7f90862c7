package cli

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// writeOutput fills the file that -o names; "-" is standard output. A file
// that is there already is replaced only once write has succeeded. It
// may show private pages, so only its owner can read it.
func (c console) writeOutput(path string, write func(io.Writer) error) error {
	if path == "-" {
		if terminal(c.Stdout) != nil {
			return usagef("this output is not for a terminal; give -o FILE, or redirect it")
		}
		return write(c.Stdout)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fill(path, path, os.O_WRONLY, write) // a pipe or a device
	}
	draft := filepath.Join(filepath.Dir(path), ".tabstep-"+rand.Text())
	defer func() { _ = os.Remove(draft) }()
	if err := fill(path, draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, write); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

func fill(name, path string, mode int, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, mode, 0o600)
	if refused, ok := errors.AsType[*fs.PathError](err); ok {
		return usagef("cannot write %s (%w); name a file in a folder that exists and that you may write to", name, refused.Err)
	}
	if terminal(file) != nil {
		return errors.Join(usagef("%s is a terminal, and this output is not for one; name a file", name), file.Close())
	}
	return errors.Join(write(file), file.Close())
}

// checkOutput finds out, before long work, whether writeOutput could start on path.
func (c console) checkOutput(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil // to open and close a pipe would end its reader
	}
	onlyTrying := errors.New("only trying")
	if err := c.writeOutput(path, func(io.Writer) error { return onlyTrying }); !errors.Is(err, onlyTrying) {
		return err
	}
	return nil
}
