package mcpscreen

import (
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/tabstep/tabstep/internal/safetext"
)

// packages holds, for each backend, the manifest and the lock file that pin it.
//
//go:embed packages
var packages embed.FS

const (
	installTimeout = 5 * time.Minute
	// Both backends run on Node.js 20.19 and later.
	nodeMajor, nodeMinor = 20, 19
)

// Diagnose returns the version of Node.js, or an error that says what the
// backends lack on this machine.
func Diagnose(ctx context.Context) (string, error) {
	const fix = "install Node.js 20.19 or later with npm, or use the cdp backend, which needs neither"
	for _, program := range []string{"node", "npm"} {
		if _, err := exec.LookPath(program); err != nil {
			return "", fmt.Errorf("%s is not on the PATH; %s", program, fix)
		}
	}
	output, err := exec.CommandContext(ctx, "node", "--version").Output()
	if err != nil {
		return "", fmt.Errorf("node --version failed (%w); %s", err, fix)
	}
	version := safetext.Line(strings.TrimSpace(string(output)))
	var major, minor int
	if _, err := fmt.Sscanf(version, "v%d.%d", &major, &minor); err != nil || major < nodeMajor || major == nodeMajor && minor < nodeMinor {
		return "", fmt.Errorf("this Node.js is %s; %s", version, fix)
	}
	return version, nil
}

// install returns the folder within cache that holds the backend's package, and
// runs npm if there is none yet. The folder appears whole or not at all.
func install(ctx context.Context, cache, name string) (string, error) {
	files, err := fs.Sub(packages, "packages/"+name)
	if err != nil {
		return "", err
	}
	lock, err := fs.ReadFile(files, "package-lock.json")
	if err != nil {
		return "", err
	}
	folder := filepath.Join(cache, fmt.Sprintf("%s-%.6x", name, sha256.Sum256(lock)))
	if isInstalled(folder) {
		return folder, nil
	}
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return "", err
	}
	draft, err := os.MkdirTemp(cache, "installing-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft) //nolint:errcheck // It is gone if all went well.
	if err := errors.Join(os.CopyFS(draft, files), runNPM(ctx, draft)); err != nil {
		return "", err
	}
	// Another process may have been quicker.
	if err := os.Rename(draft, folder); err != nil && !isInstalled(folder) {
		return "", fmt.Errorf("%w; delete that folder and try again", err)
	}
	return folder, nil
}

func isInstalled(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, "node_modules"))
	return err == nil
}

func runNPM(ctx context.Context, folder string) error {
	ctx, cancel := context.WithTimeout(ctx, installTimeout)
	defer cancel()
	npm := exec.CommandContext(ctx, "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error")
	npm.Dir, npm.WaitDelay = folder, time.Second
	if output, err := npm.CombinedOutput(); err != nil {
		return fmt.Errorf("npm ci failed (%w); check that npm can reach its registry:\n%s", err, safetext.Block(strings.TrimSpace(string(output))))
	}
	return nil
}
