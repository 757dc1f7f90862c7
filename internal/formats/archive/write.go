package archive

import (
	"archive/zip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/session"
)

// Write writes a run that is given as its changes. withTape says whether they
// include its tape. The same run always gives the same bytes.
func Write(out io.Writer, changes iter.Seq2[session.Change, error], withTape bool) error {
	w := writer{
		zip: zip.NewWriter(out), written: map[string]bool{},
		manifest: manifest{identity: identity{formatName, version}, Frames: []session.FrameID{}, Turns: []session.TurnID{}, Tape: withTape},
	}
	for change, err := range changes {
		if err == nil {
			err = w.add(change)
		}
		if err != nil {
			return err
		}
	}
	if !withTape && w.manifest.Run.TapeStatus != session.TapeNone {
		w.manifest.Run.TapeStatus, w.manifest.Run.TapeGaps = session.TapeNotExported, session.TapeNotExported.Description()
	}
	w.manifest.Steps = len(w.steps)
	err := errors.Join(writeLines(&w, stepsFile, w.steps...), writeLines(&w, eventsFile, w.events...))
	if err == nil && withTape {
		err = writeLines(&w, tapeFile, w.tape...)
	}
	if err == nil {
		err = writeLines(&w, manifestFile, w.manifest)
	}
	if err != nil {
		return err
	}
	return w.zip.Close()
}

type writer struct {
	zip      *zip.Writer
	written  map[string]bool
	manifest manifest
	steps    []*session.Step
	events   []session.Event
	tape     []tapeRecord
}

func (w *writer) add(change session.Change) error {
	if change.Run != nil {
		w.manifest.Run = *change.Run
	}
	w.manifest.Branches = append(w.manifest.Branches, change.Branches...)
	w.steps, w.events = append(w.steps, change.Steps...), append(w.events, change.Events...)
	for _, frame := range change.Frames {
		if err := w.addFrame(frame); err != nil {
			return err
		}
	}
	for _, turn := range change.Turns {
		if err := w.addTurn(turn); err != nil {
			return err
		}
	}
	for _, entry := range change.Tape {
		body, err := w.addContent("tape/%x", entry.Body, zip.Deflate)
		if err != nil {
			return err
		}
		w.tape = append(w.tape, tapeRecord{entry.Step, entry.Branch, entry.At, entry.Media, entry.Meta, body})
	}
	return nil
}

func (w *writer) addFrame(frame *session.Frame) error {
	record := frameRecord{Frame: *frame}
	if !w.manifest.Tape {
		// These digests serve only a rewind, and a guess at a form's values could be tested against them.
		record.State = nil
	}
	if frame.Picture != nil {
		encoded, err := frame.Picture.PNG()
		if err == nil {
			record.Picture, err = w.addContent("images/%x.png", encoded, zip.Store)
		}
		if err != nil {
			return err
		}
	}
	w.manifest.Frames = append(w.manifest.Frames, frame.ID)
	return writeLines(w, frameFile(frame.ID), record)
}

func (w *writer) addTurn(turn *session.Turn) error {
	record := turnRecord{Turn: *turn}
	for _, part := range turn.Sent {
		pattern := "images/%x"
		if kind := strings.TrimPrefix(part.MediaType, "image/"); kind == "png" || kind == "jpeg" {
			pattern += "." + kind
		}
		image, err := w.addContent(pattern, part.Image, zip.Store)
		if err != nil {
			return err
		}
		record.Sent = append(record.Sent, partRecord{part, image})
	}
	w.manifest.Turns = append(w.manifest.Turns, turn.ID)
	return writeLines(w, turnFile(turn.ID), record)
}

// addContent stores data once, and returns its name: pattern with its hash filled in.
func (w *writer) addContent(pattern string, data []byte, method uint16) (string, error) {
	if len(data) == 0 {
		return "", nil
	}
	digest := sha256.Sum256(data)
	name := fmt.Sprintf(pattern, digest[:16])
	if w.written[name] {
		return name, nil
	}
	w.written[name] = true
	file, err := w.create(name, method)
	if err == nil {
		_, err = file.Write(data)
	}
	return name, err
}

func (w *writer) create(name string, method uint16) (io.Writer, error) {
	return w.zip.CreateHeader(&zip.FileHeader{Name: name, Method: method, Modified: w.manifest.Run.Started.UTC()})
}

func writeLines[T any](w *writer, name string, records ...T) error {
	file, err := w.create(name, zip.Deflate)
	if err != nil {
		return err
	}
	encoder := plainjson.NewEncoder(file)
	for _, record := range records {
		if err := encoder.Encode(record); err != nil {
			return err
		}
	}
	return nil
}
