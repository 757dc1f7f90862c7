// Package seal encrypts what must be kept but never shown, with AES-256-GCM
// under a key that lives in a file of its own.
package seal

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const keySize = 32

// Key seals and opens data. It is safe for concurrent use.
type Key struct {
	cipher cipher.AEAD
	naming []byte
}

// Secret is the content of a key file, from which each run gets its own [Key].
type Secret [keySize]byte

// Load reads a key file. If there is none, the error is [fs.ErrNotExist].
func Load(path string) (secret Secret, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return secret, err
	}
	raw, err := hex.DecodeString(strings.TrimSpace(string(text)))
	if err != nil || len(raw) != keySize {
		return secret, fmt.Errorf("the key file %s is damaged: restore it, or delete it and lose the means to fork earlier runs", path)
	}
	return Secret(raw), nil
}

// LoadOrCreate reads a key file, which it creates if there is none. Processes
// that race to do so get the same secret.
func LoadOrCreate(path string) (Secret, error) {
	secret, err := Load(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return secret, err
	}
	if err := create(path); err != nil && !errors.Is(err, fs.ErrExist) {
		return secret, fmt.Errorf("cannot create the key file (%w): make its folder writable and check that the disk has space", err)
	}
	return Load(path)
}

// create links a finished file into place, so that nobody reads half a key or replaces a whole one.
func create(path string) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".key-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	var secret Secret
	_, _ = rand.Read(secret[:])
	_, err = fmt.Fprintf(draft, "%x\n", secret[:])
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); err != nil {
		return err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// Key derives the key of one run.
func (s Secret) Key(run string) (*Key, error) {
	derived, err := hkdf.Key(sha256.New, s[:], nil, "tabstep run "+run, 2*keySize)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(derived[:keySize])
	if err != nil {
		return nil, err
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	return &Key{cipher: gcm, naming: derived[keySize:]}, err
}

// Seal encrypts data for a purpose, which Open must be given again.
func (k *Key) Seal(data []byte, purpose string) []byte {
	return k.cipher.Seal(nil, nil, data, []byte(purpose))
}

// Open decrypts what Seal returned. It fails for another key, another purpose or changed bytes.
func (k *Key) Open(sealed []byte, purpose string) ([]byte, error) {
	return k.cipher.Open(nil, nil, sealed, []byte(purpose))
}

// Digest is a hash of data that nobody without the key can test a guess against.
func (k *Key) Digest(data []byte) []byte {
	mac := hmac.New(sha256.New, k.naming)
	mac.Write(data)
	return mac.Sum(nil)
}
