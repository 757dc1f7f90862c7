package seal

import (
	"bytes"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

func TestOnlyTheSameKeyRunAndPurposeOpen(t *testing.T) {
	key := func(secret Secret, run string) *Key {
		derived, err := secret.Key(run)
		if err != nil {
			t.Fatal(err)
		}
		return derived
	}
	right, text := key(Secret{1}, "a"), []byte("a private page")
	sealed := right.Seal(text, "tape")
	if opened, err := key(Secret{1}, "a").Open(sealed, "tape"); err != nil || !bytes.Equal(opened, text) {
		t.Fatalf("%q, %v", opened, err)
	}
	if bytes.Contains(sealed, text) || bytes.Equal(sealed, right.Seal(text, "tape")) {
		t.Error("sealing shows the text, or that it is the same")
	}
	if _, err := right.Open(sealed, "secrets"); err == nil {
		t.Error("it opened for another purpose")
	}
	for _, wrong := range []*Key{key(Secret{2}, "a"), key(Secret{1}, "b")} {
		if _, err := wrong.Open(sealed, "tape"); err == nil || bytes.Equal(wrong.Digest(text), right.Digest(text)) {
			t.Error("another key does as well")
		}
	}
}

func TestRacersGetOneSecret(t *testing.T) {
	folder := t.TempDir()
	secrets := make([]Secret, 16)
	var racers sync.WaitGroup
	for i := range secrets {
		racers.Go(func() {
			var err error
			if secrets[i], err = LoadOrCreate(filepath.Join(folder, "key")); err != nil {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	for _, secret := range secrets {
		if secret != secrets[0] || secret == (Secret{}) {
			t.Fatal("the secrets differ, or are empty")
		}
	}
	if files, _ := os.ReadDir(folder); len(files) != 1 {
		t.Errorf("files: %v", files)
	}
}
