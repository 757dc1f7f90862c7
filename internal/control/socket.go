// Package control lets other processes steer a live run: each run serves its
// [session.Controller] on a Unix socket that only its owner can open.
package control

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	socketSuffix = ".sock"
	draftSuffix  = ".new"
	// maxSocketPath is what macOS allows; Linux allows four bytes more.
	maxSocketPath = 103
)

func socketDir(home string) string { return filepath.Join(home, "live") }

// Endpoint is the socket of one live run.
type Endpoint struct {
	RunID string
	path  string
}

// endpointAt returns the endpoint for a file in the folder of sockets, if it is one.
func endpointAt(home, file string) (endpoint Endpoint, isSocket bool) {
	name, isSocket := strings.CutSuffix(file, socketSuffix)
	return Endpoint{strings.TrimSuffix(name, filepath.Ext(name)), filepath.Join(socketDir(home), file)}, isSocket
}

// Find returns the runs that are live in a data folder. It removes the sockets
// of processes that have died.
func Find(ctx context.Context, home string) ([]Endpoint, error) {
	entries, err := os.ReadDir(socketDir(home))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("look for live runs: %w", err)
	}
	var live []Endpoint
	for _, entry := range entries {
		name := entry.Name()
		endpoint, isSocket := endpointAt(home, name)
		if !isSocket {
			if draft, err := entry.Info(); err == nil && strings.HasSuffix(name, draftSuffix) && time.Since(draft.ModTime()) > time.Minute {
				_ = os.Remove(filepath.Join(socketDir(home), name))
			}
			continue
		}
		conn, err := endpoint.connect(ctx)
		switch {
		case errors.Is(err, syscall.ECONNREFUSED):
			_ = os.Remove(endpoint.path)
			continue
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err == nil:
			_ = conn.Close()
		}
		// A run that could not be probed is listed too, so that a stop reports it.
		live = append(live, endpoint)
	}
	return live, nil
}

func (e Endpoint) connect(ctx context.Context) (net.Conn, error) {
	path, release, err := shortened(e.path)
	if err != nil {
		return nil, err
	}
	defer release()
	return new(net.Dialer).DialContext(ctx, "unix", path)
}

// listen opens a socket at path. It appears there only once it answers, so that
// Find never takes it for a dead one.
func listen(path string) (*net.UnixListener, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	if err := os.Chmod(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	draft := strings.TrimSuffix(path, socketSuffix) + draftSuffix
	short, release, err := shortened(draft)
	if err != nil {
		return nil, err
	}
	defer release()
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: short})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	if err := errors.Join(os.Chmod(draft, 0o600), os.Rename(draft, path)); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// shortened returns a name for path that fits a socket address, until release is called.
func shortened(path string) (short string, release func(), err error) {
	if len(path) <= maxSocketPath {
		return path, func() {}, nil
	}
	if _, err := os.Stat("/proc/self/fd"); err != nil {
		return throughLink(path)
	}
	// This way writes nothing, so a stop works on a full disk.
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return "", nil, err
	}
	return fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), filepath.Base(path)), func() { _ = dir.Close() }, nil
}

func throughLink(path string) (short string, release func(), err error) {
	target, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return "", nil, err
	}
	// Not $TMPDIR, which is itself long on macOS.
	private, err := os.MkdirTemp("/tmp", "tabstep-link-")
	if err != nil {
		return "", nil, err
	}
	release = func() { _ = os.RemoveAll(private) }
	link := filepath.Join(private, "d")
	if err := os.Symlink(target, link); err != nil {
		release()
		return "", nil, err
	}
	return filepath.Join(link, filepath.Base(path)), release, nil
}
