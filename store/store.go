// Package store keeps runs in one SQLite database, which many processes use at
// once. It holds all of tabstep's SQL, and treats blobs as opaque.
//
// Programs read and write runs through package recorder. What they need of this
// package is its errors, which recorder passes on.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/tabstep/tabstep/internal/filelock"
	"github.com/tabstep/tabstep/internal/schema"
)

const (
	// defaultPatience is how long a call waits for another process's write.
	defaultPatience = 10 * time.Second
	retryInterval   = 5 * time.Millisecond
	maxReaders      = 4
)

// database implements [schema.DB], where its methods are documented.
type database struct {
	path     string
	patience time.Duration
	// A writer's transactions take the write lock as they begin, so that they
	// wait for it; a reader's take none.
	writer, reader *sql.DB
}

// Open opens the database at path, and creates or migrates it if need be. One
// that a newer tabstep wrote is refused and left untouched.
//
// Open is for package recorder. The type that it returns is internal, and its
// methods may change in any release.
func Open(path string) (schema.DB, error) {
	db, err := open(path, defaultPatience)
	if err != nil {
		return nil, err
	}
	return db, nil
}

func open(path string, patience time.Duration) (*database, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	db := &database{path: path, patience: patience}
	if db.writer, err = db.connect("immediate", 1); err != nil {
		return nil, err
	}
	if db.reader, err = db.connect("deferred", maxReaders); err != nil {
		return nil, errors.Join(err, db.writer.Close())
	}
	if err := db.prepare(); err != nil {
		_ = db.Close()
		return nil, db.explain(err)
	}
	return db, nil
}

// connect returns a pool, which touches the file only at its first use.
func (db *database) connect(transactions string, connections int) (*sql.DB, error) {
	address := url.URL{Scheme: "file", Path: db.path, RawQuery: url.Values{
		"mode":             {"rw"},
		"_busy_timeout":    {strconv.FormatInt(db.patience.Milliseconds(), 10)},
		"_foreign_keys":    {"on"},
		"_synchronous":     {"FULL"},
		"_secure_delete":   {"on"},
		"_stmt_cache_size": {"32"}, // every commit uses the same few statements
		"_txlock":          {transactions},
	}.Encode()}
	pool, err := sql.Open("sqlite3", address.String())
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	return pool, nil
}

// prepare creates and migrates the file, one process at a time: SQLite does
// not wait for its turn when it switches a new file to WAL.
func (db *database) prepare() error {
	folder := filepath.Dir(db.path)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	var lock *filelock.Lock
	err := db.retry(filelock.ErrHeld, func() (err error) {
		lock, err = filelock.Exclusive(folder)
		return err
	})
	if err != nil {
		return err
	}
	defer lock.Release()
	// An existing file must not be opened here: closing it would drop the locks
	// that SQLite holds on it elsewhere in this process.
	file, err := os.OpenFile(db.path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	return db.migrate()
}

// retry repeats attempt while it fails with busy, until patience runs out.
func (db *database) retry(busy error, attempt func() error) error {
	for deadline := time.Now().Add(db.patience); ; time.Sleep(retryInterval) {
		if err := attempt(); !errors.Is(err, busy) || time.Now().After(deadline) {
			return err
		}
	}
}

func (db *database) Path() string { return db.path }

func (db *database) Close() error {
	return db.explain(errors.Join(db.reader.Close(), db.writer.Close()))
}

func (db *database) Check(ctx context.Context) error {
	var verdict string
	if err := db.reader.QueryRowContext(ctx, `PRAGMA integrity_check(1)`).Scan(&verdict); err != nil {
		return db.explain(err)
	}
	if verdict != "ok" {
		return db.explain(fmt.Errorf("%w: %s", ErrDamaged, verdict))
	}
	return db.write(ctx, func(tx *sql.Tx) error { return stamp(tx) })
}

// write runs work in a transaction that holds the write lock.
func (db *database) write(ctx context.Context, work func(*sql.Tx) error) error {
	return db.transact(ctx, db.writer, work)
}

// read runs work on one consistent view of the database.
func (db *database) read(ctx context.Context, work func(*sql.Tx) error) error {
	return db.transact(ctx, db.reader, work)
}

// transact heeds ctx only before it begins: a commit must not be torn between
// done and reported, and the driver starts a goroutine a row to watch a context.
func (db *database) transact(ctx context.Context, pool *sql.DB, work func(*sql.Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	tx, err := pool.Begin()
	if err != nil {
		return db.explain(err)
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback()
		return db.explain(err)
	}
	return db.explain(tx.Commit())
}
