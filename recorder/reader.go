package recorder

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/recorder/internal/seal"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/store"
)

// reader loads and decodes the bulk of one run.
type reader struct {
	db   schema.DB
	zstd *compressor
	run  string

	pictures, sentPictures cursor[*session.Picture]
	pages, prompts         cursor[[]byte]
}

func (r *reader) damaged(cause error) error {
	return fmt.Errorf("%w in run %s (%w): restore %s from a backup, or delete the run with `tabstep rm %s`",
		store.ErrDamaged, r.run, cause, r.db.Path(), r.run)
}

// steadily tries a load again if a blob was missing: masking replaces blobs,
// and may have come between reading a row and reading what it refers to.
func steadily[T any](load func() (T, error)) (T, error) {
	value, err := load()
	if errors.Is(err, store.ErrDamaged) {
		return load()
	}
	return value, err
}

func (r *reader) frame(ctx context.Context, id session.FrameID) (*session.Frame, error) {
	return steadily(func() (*session.Frame, error) {
		row, err := r.db.Frame(ctx, r.run, id)
		if err != nil {
			return nil, err
		}
		frame, err := r.page(ctx, row)
		if err != nil {
			return nil, err
		}
		if frame.Picture, err = r.pictures.seek(ctx, r, row.Picture, r.decodePicture); err != nil {
			return nil, err
		}
		return frame, nil
	})
}

// page returns a frame without its picture.
func (r *reader) page(ctx context.Context, row schema.Frame) (*session.Frame, error) {
	text, err := r.pages.seek(ctx, r, row.Page, r.decodeText)
	if err != nil {
		return nil, err
	}
	var frame session.Frame
	if err := json.Unmarshal(text, &frame); err != nil {
		return nil, r.damaged(err)
	}
	frame.ID, frame.At, frame.URL, frame.Title = row.ID, row.At, row.URL, row.Title
	return &frame, nil
}

// turn loads a turn, with its Wire if key is not nil.
func (r *reader) turn(ctx context.Context, id session.TurnID, key *seal.Key) (*session.Turn, error) {
	row, err := r.db.Turn(ctx, r.run, id)
	if err != nil {
		return nil, err
	}
	turn, parts, err := r.turnText(ctx, row)
	if err != nil {
		return nil, err
	}
	var images [][]byte
	for i, part := range parts {
		if part.Image == 0 {
			continue
		}
		if part.Image < 0 || part.Image > len(row.Images) || row.Images[part.Image-1] == "" {
			return nil, r.damaged(fmt.Errorf("turn %d lacks an image", id))
		}
		if turn.Sent[i].Image, err = r.sentImage(ctx, row.Images[part.Image-1], part.Exact); err != nil {
			return nil, err
		}
		images = append(images, turn.Sent[i].Image)
	}
	if row.Wire == "" || key == nil {
		return turn, nil
	}
	record, err := r.unseal(ctx, row.Wire, key)
	if err != nil {
		return nil, err
	}
	if turn.Wire, err = restoreWire(record, images); err != nil {
		return nil, r.damaged(err)
	}
	return turn, nil
}

// turnText returns a turn without its images and Wire, and its parts as they are stored.
func (r *reader) turnText(ctx context.Context, row schema.Turn) (turn *session.Turn, parts []promptPart, err error) {
	turn = &session.Turn{
		ID: row.ID, Frame: row.Frame, At: row.At, Latency: row.Latency,
		Model: row.Model, Reply: row.Reply, Checklist: row.Checklist, Usage: row.Usage,
	}
	if row.Sent == "" {
		return turn, nil, nil
	}
	text, err := r.prompts.seek(ctx, r, row.Sent, r.decodeText)
	if err != nil {
		return nil, nil, err
	}
	if err := json.Unmarshal(text, &parts); err != nil {
		return nil, nil, r.damaged(err)
	}
	for _, part := range parts {
		turn.Sent = append(turn.Sent, session.Part{Role: part.Role, Text: part.Text, MediaType: part.MediaType})
	}
	return turn, parts, nil
}

func (r *reader) sentImage(ctx context.Context, hash schema.Hash, exact bool) ([]byte, error) {
	if !exact {
		picture, err := r.sentPictures.seek(ctx, r, hash, r.decodePicture)
		if err != nil {
			return nil, err
		}
		return picture.PNG()
	}
	chain, err := r.db.Chain(ctx, r.run, hash, "")
	if err != nil {
		return nil, err
	}
	if err := verify(chain[0]); err != nil {
		return nil, r.damaged(err)
	}
	return chain[0].Data, nil
}

func (r *reader) unseal(ctx context.Context, hash schema.Hash, key *seal.Key) ([]byte, error) {
	chain, err := r.db.Chain(ctx, r.run, hash, "")
	if err != nil {
		return nil, err
	}
	return r.open(chain[0].Data, string(hash), key)
}

func (r *reader) open(sealed []byte, purpose string, key *seal.Key) ([]byte, error) {
	data, err := key.Open(sealed, purpose)
	if err == nil {
		data, err = r.zstd.expand(data, nil, nil)
	}
	if err != nil {
		return nil, r.damaged(err)
	}
	return data, nil
}

// tape returns the entries for which keep is true. Equal bodies share their memory.
func (r *reader) tape(ctx context.Context, key *seal.Key, keep func(session.StepID, session.BranchID) bool) ([]session.TapeEntry, error) {
	rows, err := r.db.Tape(ctx, r.run, 0)
	if err != nil {
		return nil, err
	}
	var entries []session.TapeEntry
	bodies := map[schema.Hash][]byte{"": nil}
	for _, row := range rows {
		if !keep(row.Step, row.Branch) {
			continue
		}
		entry := session.TapeEntry{Step: row.Step, Branch: row.Branch, At: row.At, Media: row.Media}
		if entry.Meta, err = r.open(row.Meta, purposeMeta, key); err != nil {
			return nil, err
		}
		if _, loaded := bodies[row.Body]; !loaded {
			if bodies[row.Body], err = r.unseal(ctx, row.Body, key); err != nil {
				return nil, err
			}
		}
		entry.Body = bodies[row.Body]
		entries = append(entries, entry)
	}
	return entries, nil
}
