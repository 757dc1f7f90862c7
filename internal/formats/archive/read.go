package archive

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/tabstep/tabstep/internal/formats/intake"
	"github.com/tabstep/tabstep/session"
)

const maxTapeSize = 4 << 30

// Detect reports whether the input is an archive, packed or unpacked.
func Detect(input *intake.Input) bool {
	_, err := fs.Stat(input.FS, manifestFile)
	return input.Data == nil && err == nil
}

// Read reads an archive's outline.
func Read(input *intake.Input) (*intake.Run, error) {
	r := &reader{files: input.FS}
	manifest, err := r.manifest()
	if err != nil {
		return nil, err
	}
	run := &intake.Run{Run: manifest.Run, Branches: manifest.Branches}
	if run.Steps, err = readLines[*session.Step](r.files, stepsFile, intake.MaxSteps); err != nil {
		return nil, err
	}
	if len(run.Steps) != manifest.Steps {
		return nil, fmt.Errorf("%s has %d steps, not %d", stepsFile, len(run.Steps), manifest.Steps)
	}
	if run.Events, err = readLines[session.Event](r.files, eventsFile, intake.MaxEvents); err != nil {
		return nil, err
	}
	if manifest.Version == 1 {
		upgradeVersion1(run)
	}
	for _, id := range manifest.Frames {
		run.Frames = append(run.Frames, func() (*session.Frame, error) { return r.frame(id) })
	}
	for _, id := range manifest.Turns {
		run.Turns = append(run.Turns, func() (*session.Turn, error) { return r.turn(id) })
	}
	if manifest.Tape {
		run.Tape, err = r.tape()
	}
	return run, err
}

type reader struct {
	files fs.FS
	// lastPicture is that of the file lastImage, which the next frame often shares.
	lastImage   string
	lastPicture *session.Picture
}

func (r *reader) manifest() (manifest manifest, err error) {
	if err := r.decode(manifestFile, &manifest.identity); err != nil {
		return manifest, err
	}
	switch {
	case manifest.Format != formatName || manifest.Version < 1:
		return manifest, fmt.Errorf("%s is not the manifest of a tabstep archive", manifestFile)
	case manifest.Version > version:
		return manifest, fmt.Errorf("the archive is in format %d, and this tabstep reads up to %d: upgrade tabstep", manifest.Version, version)
	}
	if err := r.decode(manifestFile, &manifest); err != nil {
		return manifest, err
	}
	if max(len(manifest.Frames), len(manifest.Turns)) > intake.MaxFrames {
		return manifest, fmt.Errorf("it has more than %d frames or turns", intake.MaxFrames)
	}
	return manifest, nil
}

func (r *reader) decode(name string, record any) error {
	data, err := intake.ReadFile(r.files, name)
	if err != nil {
		return err
	}
	if len(data) > intake.MaxLineSize {
		return fmt.Errorf("%s is larger than %d MiB", name, intake.MaxLineSize>>20)
	}
	if err := json.Unmarshal(data, record); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func readLines[T any](files fs.FS, name string, limit int) (records []T, err error) {
	err = intake.Lines(files, name, func(line []byte) error {
		if len(records) == limit {
			return fmt.Errorf("there are more than %d lines", limit)
		}
		var record T
		err := json.Unmarshal(line, &record)
		records = append(records, record)
		return err
	})
	return records, err
}

func (r *reader) frame(id session.FrameID) (*session.Frame, error) {
	var record frameRecord
	if err := r.decode(frameFile(id), &record); err != nil {
		return nil, err
	}
	if record.Picture != r.lastImage {
		data, err := r.content(record.Picture)
		if r.lastImage, r.lastPicture = record.Picture, nil; err == nil && record.Picture != "" {
			r.lastPicture, err = intake.Picture(data)
		}
		if err != nil {
			return nil, fmt.Errorf("frame %d: %w", id, err)
		}
	}
	record.Frame.Picture = r.lastPicture
	return &record.Frame, nil
}

func (r *reader) turn(id session.TurnID) (*session.Turn, error) {
	var record turnRecord
	if err := r.decode(turnFile(id), &record); err != nil {
		return nil, err
	}
	size := 0
	for _, part := range record.Sent {
		image, err := r.content(part.Image)
		if size += len(image); err == nil && size > intake.MaxFileSize {
			err = errors.New("its images are too large together")
		}
		if err != nil {
			return nil, fmt.Errorf("turn %d: %w", id, err)
		}
		part.Part.Image = image
		record.Turn.Sent = append(record.Turn.Sent, part.Part)
	}
	return &record.Turn, nil
}

func (r *reader) tape() (entries []func() (session.TapeEntry, error), err error) {
	records, err := readLines[tapeRecord](r.files, tapeFile, intake.MaxEvents)
	var size int64
	for _, record := range records {
		// Entries share their bodies, so the zip's own size says little.
		if info, err := fs.Stat(r.files, record.Body); err == nil {
			if size += info.Size(); size > maxTapeSize {
				return nil, fmt.Errorf("its tape is larger than %d GiB: export the run without it", maxTapeSize>>30)
			}
		}
		entries = append(entries, func() (session.TapeEntry, error) {
			body, err := r.content(record.Body)
			return session.TapeEntry{Step: record.Step, Branch: record.Branch, At: record.At, Media: record.Media, Meta: record.Meta, Body: body}, err
		})
	}
	return entries, err
}

func (r *reader) content(name string) ([]byte, error) {
	if name == "" {
		return nil, nil
	}
	return intake.ReadFile(r.files, name)
}
