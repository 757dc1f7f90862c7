package recorder

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"image/png"
	"time"

	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/internal/search"
	"github.com/tabstep/tabstep/recorder/internal/seal"
	"github.com/tabstep/tabstep/session"
)

// What sealed data is for, which is bound into its encryption.
const (
	purposeSecrets = "secrets"
	purposeMeta    = "tape"
)

// encoder turns a run's changes into rows and blobs. Its chains assume that
// every change that it returned was stored.
type encoder struct {
	zstd *compressor
	key  *seal.Key

	pictures, sentPictures pictureChain
	pages, prompts         textChain
	shown                  search.Indexer
	// unchained holds the hashes of the other blobs so far.
	unchained map[schema.Hash]bool
}

// isNew reports whether an unchained blob is met for the first time.
func (e *encoder) isNew(hash schema.Hash) bool {
	if e.unchained == nil {
		e.unchained = map[schema.Hash]bool{}
	}
	known := e.unchained[hash]
	e.unchained[hash] = true
	return !known
}

func (e *encoder) encode(change session.Change, into *schema.Change) error {
	if change.Run != nil {
		into.Run = change.Run
	}
	into.Branches = append(append(into.Branches, change.RevisedBranches...), change.Branches...)
	into.Steps = append(into.Steps, change.Steps...)
	into.Events = append(into.Events, change.Events...)
	for _, frame := range change.Frames {
		if err := e.addFrame(frame, into); err != nil {
			return err
		}
	}
	for _, turn := range change.Turns {
		if err := e.addTurn(turn, into); err != nil {
			return err
		}
	}
	for _, entry := range change.Tape {
		if err := e.addTapeEntry(entry, into); err != nil {
			return err
		}
	}
	return nil
}

func (e *encoder) addFrame(frame *session.Frame, into *schema.Change) error {
	row := schema.Frame{ID: frame.ID, At: frame.At, URL: frame.URL, Title: frame.Title, NewText: new(e.shown.NewText(frame))}
	page := *frame
	page.ID, page.At, page.URL, page.Title = 0, time.Time{}, "", ""
	text, err := json.Marshal(page)
	if err != nil {
		return err
	}
	if row.Page, err = e.pages.add(e.zstd, text, into); err != nil {
		return err
	}
	if frame.Picture != nil {
		if row.Picture, err = e.pictures.add(e.zstd, frame.Picture, into); err != nil {
			return err
		}
	}
	into.Frames = append(into.Frames, row)
	return nil
}

// promptPart is a [session.Part] whose image is one of its turn's blobs.
type promptPart struct {
	Role      string `json:"role"`
	Text      string `json:"text,omitempty"`
	MediaType string `json:"media_type,omitempty"`
	// Image counts from 1 in the turn's images. Exact is set if the blob holds
	// the very bytes, and not just their pixels.
	Image int  `json:"image,omitempty"`
	Exact bool `json:"exact,omitempty"`
}

func (e *encoder) addTurn(turn *session.Turn, into *schema.Change) (err error) {
	row := schema.Turn{
		ID: turn.ID, Frame: turn.Frame, At: turn.At, Latency: turn.Latency,
		Model: turn.Model, Reply: turn.Reply, Checklist: turn.Checklist, Usage: turn.Usage,
	}
	wire := wireRecord{rest: turn.Wire}
	parts := make([]promptPart, len(turn.Sent))
	for i, part := range turn.Sent {
		parts[i] = promptPart{Role: part.Role, Text: part.Text, MediaType: part.MediaType}
		if len(part.Image) == 0 {
			continue
		}
		onWire := len(turn.Wire) > 0 && wire.cut(base64.StdEncoding.AppendEncode(nil, part.Image), len(row.Images))
		parts[i].Image, parts[i].Exact = len(row.Images)+1, onWire || !isPNG(part.Image)
		hash, err := e.addSentImage(part.Image, parts[i].Exact, into)
		if err != nil {
			return err
		}
		row.Images = append(row.Images, hash)
	}
	if len(parts) > 0 {
		text, err := json.Marshal(parts)
		if err != nil {
			return err
		}
		if row.Sent, err = e.prompts.add(e.zstd, text, into); err != nil {
			return err
		}
	}
	if len(turn.Wire) > 0 {
		if row.Wire, err = e.addSealed(wire.marshal(), into); err != nil {
			return err
		}
	}
	into.Turns = append(into.Turns, row)
	return nil
}

// addSentImage keeps a prompt's image. Unless a wire record needs its very
// bytes, its pixels will do, and cost only what differs from the last one.
func (e *encoder) addSentImage(data []byte, exact bool, into *schema.Change) (schema.Hash, error) {
	if !exact {
		return e.sentPictures.add(e.zstd, session.PictureFromPNG(data), into)
	}
	blob := newBlob(encodingPlain, "", data)
	if e.isNew(blob.Hash) {
		into.Blobs = append(into.Blobs, blob)
	}
	return blob.Hash, nil
}

func isPNG(data []byte) bool {
	_, err := png.DecodeConfig(bytes.NewReader(data))
	return err == nil
}

func (e *encoder) addTapeEntry(entry session.TapeEntry, into *schema.Change) error {
	meta, err := e.zstd.compress(entry.Meta, nil)
	if err != nil {
		return err
	}
	row := schema.TapeEntry{Step: entry.Step, Branch: entry.Branch, At: entry.At, Media: entry.Media, Meta: e.key.Seal(meta, purposeMeta)}
	if len(entry.Body) > 0 {
		if row.Body, err = e.addSealed(entry.Body, into); err != nil {
			return err
		}
	}
	into.Tape = append(into.Tape, row)
	return nil
}

func (e *encoder) addSealed(data []byte, into *schema.Change) (schema.Hash, error) {
	hash := hashOf(e.key.Digest(data))
	if !e.isNew(hash) {
		return hash, nil
	}
	compressed, err := e.zstd.compress(data, nil)
	into.Blobs = append(into.Blobs, schema.Blob{Hash: hash, Encoding: encodingSealed, Data: e.key.Seal(compressed, string(hash))})
	return hash, err
}
