package recorder

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/session"
)

// maskIfNew returns a mask for all secrets, or nil if the added ones hide nothing.
func maskIfNew(added, all []session.Secret) *session.Mask {
	if session.NewMask(added) == nil {
		return nil
	}
	return session.NewMask(all)
}

// commitMasked commits a change that brings new secrets, and in the same
// transaction masks them in all that the run holds.
func (r *Recorder) commitMasked(ctx context.Context, mask *session.Mask, change session.Change, rows schema.Change) error {
	pass := maskPass{recorder: r, mask: mask, rows: &rows}
	if r.stored {
		if err := pass.stored(ctx); err != nil {
			return err
		}
	}
	rewritten := len(rows.Frames)+len(rows.Turns) > 0
	if err := r.encoder.encode(pass.change(change), &rows); err != nil {
		return err
	}
	changed, err := r.db.Mask(ctx, r.run, mask, rows)
	if err == nil && (changed || rewritten) {
		// The change is committed, so a reader that blocks this must not halt the run.
		r.unerased = r.db.Erase(ctx) != nil
	}
	return err
}

// maskPass encodes anew the frames and turns that show a secret. It does the
// same to all later ones, whose blobs may be coded against those.
type maskPass struct {
	recorder *Recorder
	mask     *session.Mask
	rows     *schema.Change
	// firstCovered is the first frame whose picture showed a secret, or 0.
	firstCovered session.FrameID
}

func (p *maskPass) stored(ctx context.Context) error {
	r := p.recorder
	outline, err := r.db.Outline(ctx, r.run, schema.Outline{})
	if err != nil {
		return err
	}
	r.startChains()
	for id := session.FrameID(1); id <= outline.LastFrame; id++ {
		if err := p.storedFrame(ctx, id); err != nil && !errors.Is(err, schema.ErrNoRow) {
			return err
		}
	}
	for id := session.TurnID(1); id <= outline.LastTurn; id++ {
		if err := p.storedTurn(ctx, id); err != nil && !errors.Is(err, schema.ErrNoRow) {
			return err
		}
	}
	return nil
}

func (p *maskPass) storedFrame(ctx context.Context, id session.FrameID) error {
	r := p.recorder
	if len(p.rows.Frames) == 0 {
		row, err := r.db.Frame(ctx, r.run, id)
		if err != nil {
			return err
		}
		page, err := r.page(ctx, row)
		if err != nil || reflect.DeepEqual(p.mask.Frame(page), page) {
			return err
		}
	}
	frame, err := r.Frame(ctx, id)
	if err != nil {
		return err
	}
	return r.encoder.addFrame(p.frame(frame), p.rows)
}

func (p *maskPass) frame(frame *session.Frame) *session.Frame {
	masked := p.mask.Frame(frame)
	if masked.Picture != frame.Picture && p.firstCovered == 0 {
		p.firstCovered = frame.ID
	}
	return masked
}

func (p *maskPass) storedTurn(ctx context.Context, id session.TurnID) error {
	r := p.recorder
	if len(p.rows.Turns) == 0 {
		row, err := r.db.Turn(ctx, r.run, id)
		if err != nil {
			return err
		}
		text, _, err := r.turnText(ctx, row)
		if err != nil || !p.exposed(text) && reflect.DeepEqual(p.mask.Turn(text), text) {
			return err
		}
	}
	turn, err := r.Turn(ctx, id)
	if err != nil {
		return err
	}
	return r.encoder.addTurn(p.turn(turn), p.rows)
}

// exposed reports whether the turn's images may show a secret.
func (p *maskPass) exposed(turn *session.Turn) bool {
	return p.firstCovered != 0 && turn.Frame >= p.firstCovered
}

// turn masks a turn. A prompt's image may be scaled, or of an earlier frame,
// so there is no telling where in it to paint: one that may show a secret goes.
func (p *maskPass) turn(turn *session.Turn) *session.Turn {
	turn = p.mask.Turn(turn)
	for i, part := range turn.Sent {
		if p.exposed(turn) && len(part.Image) > 0 {
			turn.Sent[i] = session.Part{Role: part.Role, Text: "(an image that may have shown a secret was removed)"}
		}
	}
	return turn
}

// change masks the frames and turns of the change itself; the store masks the rest of it.
func (p *maskPass) change(change session.Change) session.Change {
	change.Frames, change.Turns = slices.Clone(change.Frames), slices.Clone(change.Turns)
	for i, frame := range change.Frames {
		change.Frames[i] = p.frame(frame)
	}
	for i, turn := range change.Turns {
		change.Turns[i] = p.turn(turn)
	}
	return change
}
