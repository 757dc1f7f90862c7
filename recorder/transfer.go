package recorder

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"iter"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/filelock"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/store"
)

// Import stores a whole run, all or nothing, and returns its id. origin is a
// digest of where it came from: if a run has that origin already, its id is
// returned and changes is not read. The first change must hold the
// [session.Run], whose id is kept unless it is empty or taken. The changes must
// be masked already; their Secrets are ignored.
func (l *Library) Import(ctx context.Context, origin string, changes iter.Seq2[session.Change, error]) (string, error) {
	if id, err := l.db.ImportedFrom(ctx, origin); id != "" || err != nil {
		return id, err
	}
	arrival := arrival{library: l, rows: store.Change{Origin: origin}}
	err := arrival.store(ctx, changes)
	if err != nil && arrival.lock != nil {
		_ = os.RemoveAll(l.RunDir(arrival.id))
	}
	arrival.lock.Release()
	if err != nil {
		// Another process may have imported the same file meanwhile.
		if id, _ := l.db.ImportedFrom(ctx, origin); id != "" {
			return id, nil
		}
		return "", err
	}
	return arrival.id, nil
}

// arrival is a run being imported. It is encoded in memory first, so that the
// database is locked only for the one write.
type arrival struct {
	library *Library
	id      string
	lock    *filelock.Lock
	encoder encoder
	rows    store.Change
}

func (a *arrival) store(ctx context.Context, changes iter.Seq2[session.Change, error]) error {
	for change, err := range changes {
		if err == nil {
			err = a.add(ctx, change)
		}
		if err != nil {
			return err
		}
	}
	if a.lock == nil {
		return errors.New("there is no run to import")
	}
	return a.library.db.Commit(ctx, a.id, a.rows)
}

func (a *arrival) add(ctx context.Context, change session.Change) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	if a.lock == nil {
		if change.Run == nil {
			return errors.New("an import must start with its run")
		}
		if err := a.claimID(ctx, change.Run.ID); err != nil {
			return err
		}
	}
	if a.encoder.key == nil && needsSealing(change) {
		if a.encoder.key, err = a.library.newKey(a.id); err != nil {
			return err
		}
		if a.rows.Secrets, err = sealSecrets(a.encoder.key, nil); err != nil {
			return err
		}
	}
	return a.encoder.encode(change, &a.rows)
}

// claimID takes the wanted id or else the first free one of a series drawn from the origin.
func (a *arrival) claimID(ctx context.Context, wanted string) error {
	const idBytes = 4
	digest := sha256.Sum256([]byte(a.rows.Origin))
	for id := wanted; ; id, digest = hex.EncodeToString(digest[:idBytes]), sha256.Sum256(digest[:]) {
		if checkID(id) != nil || strings.EqualFold(id, "last") {
			continue
		}
		lock, err := a.library.claim(ctx, id, "")
		if errors.Is(err, ErrLive) {
			continue
		}
		if err != nil {
			return err
		}
		taken, err := a.library.db.Has(ctx, id)
		if !taken && err == nil {
			a.id, a.lock, a.encoder = id, lock, encoder{zstd: &a.library.zstd}
			return nil
		}
		lock.Release()
		if err != nil {
			return err
		}
	}
}

// Changes yields the whole run in the form that [Library.Import] takes: first
// the run with its branches, steps and events, then each frame and each turn.
// The tape follows only if withTape is set, unsealed but with the run's secrets
// masked; that needs the key. No Wire and no secret is ever yielded.
func (v *View) Changes(ctx context.Context, withTape bool) iter.Seq2[session.Change, error] {
	return func(yield func(session.Change, error) bool) {
		outline := v.current()
		var tape []session.TapeEntry
		events, err := v.db.Log(ctx, v.run)
		if err == nil && withTape {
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
			if !errors.Is(err, store.ErrNotFound) && (!yield(session.Change{Frames: []*session.Frame{frame}}, err) || err != nil) {
				return
			}
		}
		for id := session.TurnID(1); id <= outline.LastTurn; id++ {
			turn, err := v.Turn(ctx, id)
			if !errors.Is(err, store.ErrNotFound) && (!yield(session.Change{Turns: []*session.Turn{turn}}, err) || err != nil) {
				return
			}
		}
		// Rows are missing, too, if the run was removed meanwhile.
		if _, err := v.db.Outline(ctx, v.run, outline); err != nil || len(tape) > 0 {
			yield(session.Change{Tape: tape}, err)
		}
	}
}

func within(outline store.Outline, step session.StepID, branch session.BranchID) bool {
	return int(step) <= len(outline.Steps) && int(branch) <= max(len(outline.Branches), 1)
}

func (v *View) maskedTape(ctx context.Context, outline store.Outline) ([]session.TapeEntry, error) {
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

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// maskedMeta leaves the numbers of JSON alone: a PIN may well occur within a time.
func maskedMeta(mask *session.Mask, meta []byte) []byte {
	if !json.Valid(meta) {
		return []byte(mask.Text(string(meta)))
	}
	return jsonString.ReplaceAllFunc(meta, func(quoted []byte) []byte {
		var text string
		if json.Unmarshal(quoted, &text) != nil || mask.Text(text) == text {
			return quoted
		}
		masked, _ := json.Marshal(mask.Text(text)) // a string always encodes
		return masked
	})
}
