package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tabstep/tabstep/session"
)

// saveStorageAtEnd makes the run write its cookies and storage to path. The
// returned function gives the outcome, once the run has ended.
func saveStorageAtEnd(config *session.Config, path string) (outcome func() error, err error) {
	screen, isBrowser := config.Screen.(interface {
		StorageState(context.Context) ([]byte, error)
	})
	if !isBrowser {
		return nil, PlanError{errors.New("--save-storage needs a browser, and the synthetic screen has none; leave out one of them")}
	}
	// A login must not be lost to a mistyped path, so that is tried first.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, PlanError{fmt.Errorf("--save-storage %s is not a file; name one, such as auth.json", path)}
	}
	trial, err := os.CreateTemp(filepath.Dir(path), ".tabstep-storage-")
	if err != nil {
		return nil, PlanError{fmt.Errorf("--save-storage %s: %w; name a file in a folder that you can write to", path, errors.Unwrap(err))}
	}
	if err := errors.Join(trial.Close(), os.Remove(trial.Name())); err != nil {
		return nil, err
	}
	var failure error
	config.Finish = func(ctx context.Context) {
		state, err := screen.StorageState(ctx)
		if err == nil {
			err = replacePrivately(path, append(state, '\n'))
		}
		if err != nil {
			failure = fmt.Errorf("--save-storage: %s was not written: %w", path, err)
		}
	}
	return func() error { return failure }, nil
}

// replacePrivately puts a file with mode 0600 at path, whole or not at all.
func replacePrivately(path string, data []byte) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".tabstep-storage-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }() // it is gone if all went well
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
