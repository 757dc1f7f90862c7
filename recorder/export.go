package recorder

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"slices"

	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/session"
)

// ChangesOptions say what [View.Changes] yields.
type ChangesOptions struct {
	// Tape adds the tape at the end, unsealed but with the run's secrets masked.
	// That needs the run's key, and fails with [ErrNoKey] without it.
	Tape bool
}

// Changes yields the whole run in the form that [Library.Import] takes: first
// the run with its branches, steps and events, then each frame and each turn.
// No Wire and no secret is ever yielded.
func (v *View) Changes(ctx context.Context, options ChangesOptions) iter.Seq2[session.Change, error] {
	return func(yield func(session.Change, error) bool) {
		outline := v.current()
		var tape []session.TapeEntry
		events, err := v.db.Log(ctx, v.run)
		if err == nil && options.Tape {
			tape, err = v.maskedTape(ctx, outline)
		}
		// A live run may have gone on since the outline was read.
		events = slices.DeleteFunc(events, func(event session.Event) bool { return !within(outline, event.Step, event.Branch) })
		first := session.Change{Run: &outline.Run, Branches: outline.Branches, Steps: outline.Steps, Events: events}
		if !yield(first, err) || err != nil {
			return
		}
		for id := session.FrameID(1); id <= outline.LastFrame; id++ {
			frame, err := v.Frame(ctx, id)
			if !errors.Is(err, schema.ErrNoRow) && (!yield(session.Change{Frames: []*session.Frame{frame}}, err) || err != nil) {
				return
			}
		}
		for id := session.TurnID(1); id <= outline.LastTurn; id++ {
			turn, err := v.Turn(ctx, id)
			if !errors.Is(err, schema.ErrNoRow) && (!yield(session.Change{Turns: []*session.Turn{turn}}, err) || err != nil) {
				return
			}
		}
		// Rows are missing, too, if the run was removed meanwhile.
		if _, err := v.db.Outline(ctx, v.run, outline); err != nil || len(tape) > 0 {
			yield(session.Change{Tape: tape}, err)
		}
	}
}

func within(outline schema.Outline, step session.StepID, branch session.BranchID) bool {
	return int(step) <= len(outline.Steps) && int(branch) <= max(len(outline.Branches), 1)
}

func (v *View) maskedTape(ctx context.Context, outline schema.Outline) ([]session.TapeEntry, error) {
	if outline.Secrets == nil {
		return nil, nil
	}
	key, secrets, err := v.library.unlock(outline)
	if err != nil {
		return nil, err
	}
	tape, err := v.tape(ctx, key, func(step session.StepID, branch session.BranchID) bool { return within(outline, step, branch) })
	mask := session.NewMask(secrets)
	if mask == nil {
		return tape, err
	}
	masked := map[string][]byte{"": nil}
	for i, entry := range tape {
		if _, known := masked[string(entry.Body)]; !known {
			masked[string(entry.Body)] = []byte(mask.Text(string(entry.Body)))
		}
		tape[i].Meta, tape[i].Body = maskedMeta(mask, entry.Meta), masked[string(entry.Body)]
	}
	return tape, err
}

// maskedMeta leaves the numbers of JSON alone: a PIN may well occur within a time.
func maskedMeta(mask *session.Mask, meta []byte) []byte {
	if !json.Valid(meta) {
		return []byte(mask.Text(string(meta)))
	}
	return plainjson.MapStrings(meta, mask.Text)
}
