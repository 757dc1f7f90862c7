package recorder

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"iter"
	"os"
	"strings"

	"github.com/tabstep/tabstep/internal/filelock"
	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/session"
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
	arrival := arrival{library: l, rows: schema.Change{Origin: origin}}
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
	rows    schema.Change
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
