package launch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
)

// modelServerFile keeps a run's --base-url, so that a fork does not show pages
// to a vendor that the run never used. It is no part of an archive: an imported
// file must not decide where a key is sent.
func modelServerFile(library *recorder.Library, run session.Run) string {
	return filepath.Join(library.RunDir(run.ID), "server-"+Provider(run.Agent))
}

func keepModelServer(library *recorder.Library, run session.Run, address string) error {
	if !IsModel(run.Agent) {
		return nil
	}
	return os.WriteFile(modelServerFile(library, run), []byte(address), 0o600)
}

// ModelServer returns the address that a stored run's model was given, or "".
func ModelServer(library *recorder.Library, run session.Run) (string, error) {
	if !IsModel(run.Agent) {
		return "", nil
	}
	address, err := os.ReadFile(modelServerFile(library, run))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(address), err
}
