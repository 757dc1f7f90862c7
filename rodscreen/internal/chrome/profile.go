package chrome

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/tabstep/tabstep/internal/filelock"
)

const (
	profilePrefix = "tabstep-profile-"
	lockName      = "tabstep.lock"

	// Prefetching and WebRTC's UDP bypass request interception, and only
	// preferences turn them off.
	preferences = `{
  "net": {"network_prediction_options": 2},
  "webrtc": {"ip_handling_policy": "disable_non_proxied_udp"},
  "credentials_enable_service": false,
  "autofill": {"profile_enabled": false, "credit_card_enabled": false},
  "translate": {"enabled": false},
  "certificates": {"ca_certificates": %s}
}`
)

// profile is a fresh user data folder. It is locked while its owner lives, so
// the next start can tell which folders a killed process left.
type profile struct {
	dir  string
	lock *filelock.Lock
}

func newProfile(root string, trusted [][]byte) (*profile, error) {
	if err := os.MkdirAll(root, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(root, profilePrefix)
	if err != nil {
		return nil, err
	}
	p := &profile{dir: dir}
	if err := p.initialize(trusted); err != nil {
		return nil, errors.Join(err, p.remove())
	}
	return p, nil
}

func (p *profile) initialize(trusted [][]byte) (err error) {
	// The file takes its name only once it is locked, or another process could take the
	// profile for stale and remove it.
	unnamed := filepath.Join(p.dir, lockName+".new")
	if err := os.WriteFile(unnamed, nil, 0o600); err != nil {
		return err
	}
	if p.lock, err = filelock.Exclusive(unnamed); err != nil {
		return err
	}
	if err := os.Rename(unnamed, filepath.Join(p.dir, lockName)); err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Join(p.dir, "Default"), 0o700); err != nil {
		return err
	}
	certificates, err := json.Marshal(append([][]byte{}, trusted...)) // in base64, as the preference wants them
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(p.dir, "Default", "Preferences"), fmt.Appendf(nil, preferences, certificates), 0o600)
}

func (p *profile) remove() error {
	defer p.lock.Release()
	// Chromium keeps its socket in a temporary folder of its own.
	if socket, err := os.Readlink(filepath.Join(p.dir, "SingletonSocket")); err == nil && filepath.Base(socket) == "SingletonSocket" {
		for _, path := range []string{socket, filepath.Join(filepath.Dir(socket), "SingletonCookie"), filepath.Dir(socket)} {
			_ = os.Remove(path) // gone already, if the browser exited by itself
		}
	}
	var err error
	// A killed child may finish one last write while the folder is emptied.
	for range 20 {
		if err = os.RemoveAll(p.dir); err == nil {
			return nil
		}
		time.Sleep(25 * time.Millisecond)
	}
	return fmt.Errorf("remove the browser's profile: %w", err)
}

// removeStaleProfiles removes this user's profiles whose process has ended.
func removeStaleProfiles(root string) {
	entries, _ := os.ReadDir(root) // a missing folder has no profiles
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), profilePrefix) {
			continue
		}
		info, err := entry.Info()
		if err != nil || !ownedByUs(info) {
			continue
		}
		stale := &profile{dir: filepath.Join(root, entry.Name())}
		stale.lock, err = filelock.Exclusive(filepath.Join(stale.dir, lockName))
		neverLocked := errors.Is(err, os.ErrNotExist) && time.Since(info.ModTime()) > time.Minute
		if neverLocked || err == nil {
			_ = stale.remove() // the next start tries again
		}
	}
}

func ownedByUs(info os.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}
