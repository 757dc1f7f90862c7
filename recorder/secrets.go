package recorder

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/recorder/internal/seal"
	"github.com/tabstep/tabstep/session"
)

func (l *Library) keyPath() string { return filepath.Join(l.home, "tabstep.key") }

func (l *Library) checkKey() error {
	if _, err := seal.Load(l.keyPath()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// newKey returns the key for a run that has nothing sealed yet.
func (l *Library) newKey(id string) (*seal.Key, error) {
	secret, err := seal.LoadOrCreate(l.keyPath())
	if err != nil {
		return nil, err
	}
	return secret.Key(id)
}

// storedSecret keeps a value as bytes, which need not be valid UTF-8.
type storedSecret struct {
	Name  string `json:"name"`
	Value []byte `json:"value"`
	Typed bool   `json:"typed,omitempty"`
	Found bool   `json:"found,omitempty"`
	Field string `json:"field,omitempty"`
	Site  string `json:"site,omitempty"`
}

// sealSecrets is called for a run with no secrets too, once anything of it is
// sealed: opening the result then proves that the key is the right one.
func sealSecrets(key *seal.Key, secrets []session.Secret) ([]byte, error) {
	stored := make([]storedSecret, len(secrets))
	for i, secret := range secrets {
		stored[i] = storedSecret{secret.Name, []byte(secret.Value), secret.Typed, secret.Found, secret.Field, secret.Site}
	}
	text, err := json.Marshal(stored)
	return key.Seal(text, purposeSecrets), err
}

// unlock returns the key and the secrets of a run that has something sealed.
func (l *Library) unlock(outline schema.Outline) (*seal.Key, []session.Secret, error) {
	const advice = "put back the tabstep.key that it was recorded with; without it the run can still be viewed and exported"
	secret, err := seal.Load(l.keyPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, schema.Faultf(ErrNoKey, "the tape of run %s is sealed, and the key file %s is missing: %s", outline.ID, l.keyPath(), advice)
	}
	if err != nil {
		return nil, nil, err
	}
	key, err := secret.Key(outline.ID)
	if err != nil {
		return nil, nil, err
	}
	text, err := key.Open(outline.Secrets, purposeSecrets)
	if err != nil {
		return nil, nil, schema.Faultf(ErrNoKey, "the tape of run %s was sealed with another key than %s: %s", outline.ID, l.keyPath(), advice)
	}
	var stored []storedSecret
	if err := json.Unmarshal(text, &stored); err != nil {
		return nil, nil, err
	}
	var secrets []session.Secret
	for _, secret := range stored {
		secrets = append(secrets, session.Secret{
			Name: secret.Name, Value: string(secret.Value), Typed: secret.Typed, Found: secret.Found, Field: secret.Field, Site: secret.Site,
		})
	}
	return key, secrets, nil
}
