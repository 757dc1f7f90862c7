package store

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"

	"github.com/mattn/go-sqlite3"

	"github.com/tabstep/tabstep/internal/filelock"
	"github.com/tabstep/tabstep/internal/schema"
)

// The conditions to test for with [errors.Is]. The error that is returned says
// in one sentence what is wrong and how to fix it.
var (
	ErrLocked   = errors.New("the database is locked")
	ErrFull     = errors.New("the disk is full")
	ErrReadOnly = errors.New("the database cannot be written")
	ErrDamaged  = errors.New("the database is damaged")
	ErrNewer    = errors.New("the database is in a newer format")
)

// explain words an error of SQLite or of the file system for the user.
func (db *database) explain(err error) error {
	if _, worded := errors.AsType[*schema.Fault](err); err == nil || worded {
		return err
	}
	const elsewhere = ", or set TABSTEP_HOME to another folder"
	switch condition := conditionOf(err); {
	case errors.Is(condition, ErrLocked):
		return schema.Faultf(condition, "the database %s is locked by another program: "+
			"end its transaction (an open sqlite3 shell, perhaps) and try again", db.path)
	case errors.Is(condition, ErrFull):
		return schema.Faultf(condition, "the disk that holds %s is full: free some space%s", db.path, elsewhere)
	case errors.Is(condition, ErrReadOnly):
		return schema.Faultf(condition, "cannot write %s: make %s a folder that you may write, with the files in it%s",
			db.path, filepath.Dir(db.path), elsewhere)
	case errors.Is(condition, ErrDamaged):
		return schema.Faultf(condition, "the database %s is damaged: move it away to start afresh "+
			"(sqlite3's .recover may save its runs)%s", db.path, elsewhere)
	}
	if failure, ok := errors.AsType[sqlite3.Error](err); ok && failure.Code == sqlite3.ErrIoErr {
		return fmt.Errorf("cannot use the database %s (%w): check that its disk is local and has space%s", db.path, err, elsewhere)
	}
	return fmt.Errorf("database %s: %w", db.path, err)
}

func conditionOf(err error) error {
	if failure, ok := errors.AsType[sqlite3.Error](err); ok {
		switch failure.Code {
		case sqlite3.ErrBusy, sqlite3.ErrLocked:
			return ErrLocked
		case sqlite3.ErrFull:
			return ErrFull
		case sqlite3.ErrReadonly, sqlite3.ErrPerm, sqlite3.ErrCantOpen:
			return ErrReadOnly
		case sqlite3.ErrCorrupt, sqlite3.ErrNotADB:
			return ErrDamaged
		}
		err = failure.SystemErrno
	}
	switch {
	case errors.Is(err, filelock.ErrHeld), errors.Is(err, ErrLocked):
		return ErrLocked
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.EFBIG):
		return ErrFull
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS), errors.Is(err, syscall.ENOTDIR):
		return ErrReadOnly
	case errors.Is(err, ErrDamaged):
		return ErrDamaged
	}
	return nil
}
