package mcpscreen

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tabstep/tabstep/session"
)

// snapshot is a backend's own list of the page's elements, which is the only
// way to learn the ids that some of its tools need.
type snapshot struct {
	backend string
	nodes   []node
}

type node struct {
	id, role, name string
	focused        bool
}

// parseSnapshot reads the lines that pattern matches, by its groups id, role,
// name and state. A state that has the word focus marks a focused node.
func parseSnapshot(backend, text string, pattern *regexp.Regexp, focus string) snapshot {
	parsed := snapshot{backend: backend}
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		group := func(name string) string { return match[pattern.SubexpIndex(name)] }
		name, err := strconv.Unquote(`"` + group("name") + `"`)
		if err != nil {
			name = group("name")
		}
		parsed.nodes = append(parsed.nodes, node{group("id"), group("role"), name, slices.Contains(strings.Fields(group("state")), focus)})
	}
	return parsed
}

// only returns the id of the element, and refuses to guess between several.
func (s snapshot) only(element session.Element) (string, error) {
	name := strings.Fields(element.Name)
	id, found := s.single(func(n node) bool { return n.role == element.Role && slices.Equal(strings.Fields(n.name), name) })
	if !found {
		return "", lacks(s.backend, "do this except on an element whose role and name are unique on the page", useCDP)
	}
	return id, nil
}

// focusedList returns the id of the drop-down or list box that has the focus.
func (s snapshot) focusedList() (string, error) {
	id, found := s.single(func(n node) bool { return n.focused && (n.role == "combobox" || n.role == "listbox") })
	if !found {
		return "", lacks(s.backend, "see that drop-down", "click it and use the arrow keys instead")
	}
	return id, nil
}

func (s snapshot) single(matches func(node) bool) (id string, found bool) {
	count := 0
	for _, n := range s.nodes {
		if matches(n) {
			id, count = n.id, count+1
		}
	}
	return id, count == 1
}
