package filelock

import (
	"errors"
	"testing"
)

func TestOnlySharedLocksGoTogether(t *testing.T) {
	kinds := map[string]func(string) (*Lock, error){"shared": Shared, "exclusive": Exclusive}
	for firstKind, takeFirst := range kinds {
		for secondKind, takeSecond := range kinds {
			folder := t.TempDir()
			first, err := takeFirst(folder)
			if err != nil {
				t.Fatal(err)
			}
			second, err := takeSecond(folder)
			if conflict := firstKind == "exclusive" || secondKind == "exclusive"; errors.Is(err, ErrHeld) != conflict {
				t.Errorf("%s after %s: %v", secondKind, firstKind, err)
			}
			first.Release()
			second.Release()
			last, err := Exclusive(folder)
			if err != nil {
				t.Errorf("after both were released: %v", err)
			}
			last.Release()
		}
	}
}
