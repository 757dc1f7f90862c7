package termimg

import (
	"slices"
	"strings"
)

// Notification returns the sequence that raises a desktop notification with safe
// text, or "" if the terminal is not known to have one.
func (t Terminal) Notification(text string) string {
	name := strings.ToLower(t.Name)
	is := func(names ...string) bool {
		return slices.ContainsFunc(names, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	switch {
	case is("kitty"):
		return t.wrap("\x1b]99;;tabstep: " + text + "\x1b\\")
	case is("iterm2"):
		return t.wrap("\x1b]9;tabstep: " + text + "\x1b\\")
	case is("wezterm", "ghostty", "foot", "contour"):
		// A semicolon would end the text.
		return t.wrap("\x1b]777;notify;tabstep;" + strings.ReplaceAll(text, ";", ",") + "\x1b\\")
	}
	return ""
}
