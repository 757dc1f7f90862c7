package chrome

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
)

var (
	snapPath = regexp.MustCompile(`^(?:/var/lib/snapd)?/snap/(?:bin/)?([\w-]+)`)
	// snapWrapper finds the line with which a script, such as Ubuntu's
	// /usr/bin/chromium-browser, hands over to a snap.
	snapWrapper = regexp.MustCompile(`(?m)\A#!(?s:.*)^\s*exec\s+"?(?:(?:/var/lib/snapd)?/snap/bin/|(?:/usr/bin/)?snap run )([\w-]+)`)
)

const (
	maxLinks       = 8
	maxWrapperSize = 64 << 10
)

// snapName returns the snap that a program is, links to or starts, or "".
func snapName(program string) string {
	// Links are followed one by one, since /snap/bin/chromium itself leads on to /usr/bin/snap.
	for range maxLinks {
		if match := snapPath.FindStringSubmatch(program); match != nil {
			return match[1]
		}
		target, err := os.Readlink(program)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(program), target)
		}
		program = target
	}
	file, err := os.Open(program)
	if err != nil {
		return ""
	}
	defer file.Close()                                           //nolint:errcheck // it is only read
	start, _ := io.ReadAll(io.LimitReader(file, maxWrapperSize)) // what cannot be read is no wrapper
	if match := snapWrapper.FindSubmatch(start); match != nil {
		return string(match[1])
	}
	return ""
}

// profileRoot returns the folder for a browser's profiles. A snap is confined: it
// sees neither our temporary folder nor hidden folders, but has one of its own.
func profileRoot(browser string) (root string, confined bool) {
	if home, err := os.UserHomeDir(); err == nil {
		if name := snapName(browser); name != "" {
			return filepath.Join(home, "snap", name, "common"), true
		}
	}
	return os.TempDir(), false
}
