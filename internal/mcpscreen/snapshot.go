package mcpscreen

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tabstep/tabstep/session"
)

// snapshot is a backend's own list of the page's elements, which is the only
// way to learn the ids that some of its tools need.
type snapshot []node

type node struct {
	id, role, name string
	focused        bool
}

var quoted = regexp.MustCompile(`"[^"]*"`)

// parseSnapshot reads the lines that pattern matches, by its groups id, role,
// name and state. A state that has the word focus marks a focused node.
func parseSnapshot(text string, pattern *regexp.Regexp, focus string) snapshot {
	var parsed snapshot
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		group := func(name string) string { return match[pattern.SubexpIndex(name)] }
		name, err := strconv.Unquote(`"` + group("name") + `"`)
		if err != nil {
			name = group("name")
		}
		states := strings.Fields(quoted.ReplaceAllString(group("state"), ""))
		parsed = append(parsed, node{group("id"), group("role"), name, slices.Contains(states, focus)})
	}
	return parsed
}

// only returns the id of the element, and refuses to guess between several.
func (s snapshot) only(element session.Element) (string, error) {
	name := strings.Fields(element.Name)
	return s.single(func(n node) bool { return n.role == element.Role && slices.Equal(strings.Fields(n.name), name) })
}

// focusedList returns the id of the drop-down or list box that has the focus.
func (s snapshot) focusedList() (string, error) {
	return s.single(func(n node) bool { return n.focused && (n.role == "combobox" || n.role == "listbox") })
}

func (s snapshot) single(matches func(node) bool) (string, error) {
	first := slices.IndexFunc(s, matches)
	if first < 0 || slices.ContainsFunc(s[first+1:], matches) {
		return "", errors.ErrUnsupported
	}
	return s[first].id, nil
}
