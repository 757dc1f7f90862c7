package shim

import (
	"os"
	"path/filepath"
	"strings"
)

// Dropped lists the launch options that would have changed what pages see or
// where requests go, each with what to do instead. The run's browser is
// already running, so none of a library's flags reach it; most are the
// library's own housekeeping, and are not listed.
func (l Launch) Dropped() (dropped []string) {
	for _, option := range []struct{ flag, instead string }{
		{"--proxy-server", "set HTTPS_PROXY for tabstep"},
		{"--proxy-pac-url", ""},
		{"--user-agent", "give tabstep --user-agent"},
		{"--lang", "give tabstep --locale"},
		{"--ignore-certificate-errors", "give tabstep --ca-cert"},
		{"--load-extension", ""},
		{"--disable-web-security", ""},
		{"--host-resolver-rules", ""},
		{"--host-rules", ""},
		{"--use-fake-device-for-media-stream", ""},
	} {
		if _, given := l.Flag(option.flag); given && option.instead != "" {
			dropped = append(dropped, option.flag+" ("+option.instead+")")
		} else if given {
			dropped = append(dropped, option.flag)
		}
	}
	if profile, _ := l.Flag("--user-data-dir"); profile != "" {
		if _, err := os.Stat(filepath.Join(profile, "Local State")); err == nil {
			dropped = append(dropped, "the profile in "+profile+" (give tabstep --storage-state)")
		}
	}
	return dropped
}

// WantsWindow reports whether the library asked for a browser with a window.
func (l Launch) WantsWindow() bool {
	return !strings.Contains(strings.Join(l.Args, " "), "--headless")
}
