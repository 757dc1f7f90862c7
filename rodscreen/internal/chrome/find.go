package chrome

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// ErrNotFound means that no browser is installed in any of the usual places.
var ErrNotFound = errors.New("no Chrome, Chromium or Edge was found; install one " +
	"(apt install chromium, or brew install --cask google-chrome), or name it with --browser PATH")

// Find returns the browser to start: path, which may be a command's name or a
// macOS application, or else the first one installed. It downloads nothing.
func Find(path string) (string, error) {
	if path != "" {
		found, err := exec.LookPath(bundleExecutable(path))
		if err != nil {
			return "", fmt.Errorf("--browser %s is not a program that can be run; give the path of Chrome, Chromium or Edge", path)
		}
		return found, nil
	}
	for _, candidate := range defaultLocations() {
		if found, err := exec.LookPath(candidate); err == nil {
			return found, nil
		}
	}
	return "", ErrNotFound
}

func bundleExecutable(path string) string {
	name, isBundle := strings.CutSuffix(filepath.Base(path), ".app")
	if !isBundle {
		return path
	}
	return filepath.Join(path, "Contents", "MacOS", name)
}

func defaultLocations() []string {
	places := []string{
		"google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "chrome",
		"microsoft-edge", "microsoft-edge-stable",
		"/opt/google/chrome/chrome", "/opt/microsoft/msedge/msedge", "/snap/bin/chromium",
	}
	folders := []string{"/Applications"}
	if home, err := os.UserHomeDir(); err == nil {
		folders = append(folders, filepath.Join(home, "Applications"))
	}
	for _, folder := range folders {
		for _, bundle := range []string{"Google Chrome.app", "Chromium.app", "Microsoft Edge.app"} {
			places = append(places, bundleExecutable(filepath.Join(folder, bundle)))
		}
	}
	return places
}
