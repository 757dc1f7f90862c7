// Package filelock takes advisory locks that the system frees when their
// process dies. Two locks conflict within one process as they do between two.
package filelock

import (
	"errors"
	"os"
	"syscall"
)

// ErrHeld reports that a conflicting lock exists.
var ErrHeld = errors.New("the lock is held")

// Lock is a held lock.
type Lock struct{ file *os.File }

// Exclusive locks an existing file or folder against all others, without waiting.
func Exclusive(path string) (*Lock, error) { return take(path, syscall.LOCK_EX) }

// Shared locks an existing file or folder against exclusive locks, without waiting.
func Shared(path string) (*Lock, error) { return take(path, syscall.LOCK_SH) }

func take(path string, how int) (*Lock, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB); err != nil {
		_ = file.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, ErrHeld
		}
		return nil, &os.PathError{Op: "lock", Path: path, Err: err}
	}
	return &Lock{file}, nil
}

// Release frees the lock. It does nothing on a nil Lock.
func (l *Lock) Release() {
	if l == nil {
		return
	}
	// Closing alone would leave the lock with a child that is between fork and exec.
	_ = syscall.Flock(int(l.file.Fd()), syscall.LOCK_UN)
	_ = l.file.Close()
}
