// Package formats imports recordings, which it tells apart by their content,
// and exports runs. Each format has a package of its own below this one.
package formats

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/tabstep/tabstep/internal/formats/archive"
	"github.com/tabstep/tabstep/internal/formats/browseruse"
	"github.com/tabstep/tabstep/internal/formats/intake"
	"github.com/tabstep/tabstep/internal/formats/playwright"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
)

// ErrBadFile marks an error of [Import] that is the input's fault. The error's
// text may quote the input: sanitise it.
var ErrBadFile = errors.New("cannot import")

type importer struct {
	detect func(*intake.Input) bool
	read   func(*intake.Input) (*intake.Run, error)
}

func importers() []importer {
	return []importer{
		{archive.Detect, archive.Read},
		{playwright.Detect, playwright.Read},
		{browseruse.Detect, browseruse.Read},
	}
}

// Import stores the recording at path, a file or a folder, and returns the id
// of its run. A failure leaves nothing behind, and the same content gives the
// same run again. Nothing is executed, and nothing outside path's folder is read.
func Import(ctx context.Context, library *recorder.Library, path string) (string, error) {
	input, err := intake.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("there is no such file; check the path")
	}
	if err != nil {
		return "", badFile(path, err)
	}
	defer input.Close()
	for _, format := range importers() {
		if format.detect(input) {
			return format.store(ctx, library, input, path)
		}
	}
	return "", badFile(path, errors.New("it is not a tabstep archive, a Playwright trace or a browser-use history "+
		"(to run a script or a DevTools Recorder file, use `tabstep run --script`)"))
}

func (i importer) store(ctx context.Context, library *recorder.Library, input *intake.Input, path string) (string, error) {
	digest, err := input.Digest()
	if err != nil {
		return "", badFile(path, err)
	}
	return library.Import(ctx, digest, func(yield func(session.Change, error) bool) {
		run, err := i.read(input)
		if err != nil {
			yield(session.Change{}, badFile(path, err))
			return
		}
		for change, err := range run.Changes() {
			if !yield(change, badFile(path, err)) {
				return
			}
		}
	})
}

func badFile(path string, cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("%w %s: %w", ErrBadFile, path, cause)
}
