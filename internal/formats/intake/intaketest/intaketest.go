// Package intaketest runs an importer for a test, without a database.
package intaketest

import (
	"fmt"
	"testing"

	"github.com/tabstep/tabstep/internal/formats/intake"
	"github.com/tabstep/tabstep/session"
)

// Format is an importer.
type Format struct {
	Detect func(*intake.Input) bool
	Read   func(*intake.Input) (*intake.Run, error)
}

// Loaded is a run with its bulk.
type Loaded struct {
	*intake.Run
	Frames []*session.Frame
	Turns  []*session.Turn
	Tape   []session.TapeEntry
}

// Open opens a file or folder until the test ends.
func Open(t testing.TB, path string) *intake.Input {
	t.Helper()
	input, err := intake.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(input.Close)
	return input
}

// Load reads a run and passes it through the checks that an import makes. An
// error of those checks starts with "invalid run".
func (f Format) Load(input *intake.Input) (Loaded, error) {
	run, err := f.Read(input)
	if err != nil {
		return Loaded{}, err
	}
	loaded := Loaded{Run: run}
	for change, err := range run.Changes() {
		if err != nil {
			return loaded, fmt.Errorf("invalid run: %w", err)
		}
		loaded.Frames, loaded.Turns = append(loaded.Frames, change.Frames...), append(loaded.Turns, change.Turns...)
		loaded.Tape = append(loaded.Tape, change.Tape...)
	}
	return loaded, nil
}

// MustLoad fails the test unless the input is detected and loads.
func (f Format) MustLoad(t testing.TB, input *intake.Input) Loaded {
	t.Helper()
	if !f.Detect(input) {
		t.Fatal("not detected")
	}
	loaded, err := f.Load(input)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}
