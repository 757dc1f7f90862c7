// Package store keeps runs in one SQLite database, which many processes use at
// once. It holds all of tabstep's SQL, and treats blobs as opaque: package
// recorder encodes them, and is what most callers want.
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
)

const (
	// defaultPatience is how long a call waits for another process's write.
	defaultPatience = 10 * time.Second
	retryInterval   = 5 * time.Millisecond
	maxReaders      = 4
)

// DB is an open database. It is safe for concurrent use.
type DB struct {
	path     string
	patience time.Duration
	// A writer's transactions take the write lock as they begin, so that they
	// wait for it; a reader's take none.
	writer, reader *sql.DB
}

// Open opens the database at path, and creates or migrates it if need be. One
// that a newer tabstep wrote is refused and left untouched.
func Open(path string) (*DB, error) { return open(path, defaultPatience) }

func open(path string, patience time.Duration) (*DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	db := &DB{path: path, patience: patience}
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
func (db *DB) connect(transactions string, connections int) (*sql.DB, error) {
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
func (db *DB) prepare() error {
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
func (db *DB) retry(busy error, attempt func() error) error {
	for deadline := time.Now().Add(db.patience); ; time.Sleep(retryInterval) {
		if err := attempt(); !errors.Is(err, busy) || time.Now().After(deadline) {
			return err
		}
	}
}

// Path returns the absolute path of the database file.
func (db *DB) Path() string { return db.path }

// Close closes the database.
func (db *DB) Close() error { return db.explain(errors.Join(db.reader.Close(), db.writer.Close())) }

// Check reads the whole database and tries a write. It returns nil if the
// database is sound and can take a new run.
func (db *DB) Check(ctx context.Context) error {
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
func (db *DB) write(ctx context.Context, work func(*sql.Tx) error) error {
	return db.transact(ctx, db.writer, work)
}

// read runs work on one consistent view of the database.
func (db *DB) read(ctx context.Context, work func(*sql.Tx) error) error {
	return db.transact(ctx, db.reader, work)
}

// transact heeds ctx only before it begins: a commit must not be torn between
// done and reported, and the driver starts a goroutine a row to watch a context.
func (db *DB) transact(ctx context.Context, pool *sql.DB, work func(*sql.Tx) error) error {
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
