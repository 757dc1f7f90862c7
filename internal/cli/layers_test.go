package cli

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func within(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") })
}

// layer ranks a package: main, the commands, launch, the adapters, the domain, and
// at the bottom the leaf packages that the domain may use.
func layer(path string) int {
	switch {
	case path == module:
		return 4
	case within(path, "internal/cli"):
		return 3
	case within(path, "internal/launch"):
		return 2
	case within(path, "session"):
		return 0
	case within(path, "internal/broadcast"):
		return -1
	}
	return 1
}

func TestImportsRunDownward(t *testing.T) {
	// Each of these is the business of the folders beside it alone.
	keptIn := map[string][]string{
		"database/sql":                       {"store"},
		"github.com/mattn/go-sqlite3":        {"store"},
		"github.com/go-rod/rod":              {"rodscreen", "internal/keys", "internal/devices"},
		"github.com/charmbracelet/bubbletea": {"tui"},
		"github.com/charmbracelet/bubbles":   {"tui"},
		"github.com/charmbracelet/lipgloss":  {"tui"},
		"github.com/spf13/cobra":             {"internal/cli"},
		module + "/tui":                      {"tui", "internal/cli"},
	}
	for _, p := range packages(t) {
		for _, imported := range p.Imports {
			path, ours := strings.CutPrefix(imported, module+"/")
			if ours && (layer(path) > layer(p.path()) || layer(p.path()) <= 0 && layer(path) >= 0) {
				t.Errorf("%s imports %s, which is not below it", p.path(), path)
			}
			for library, folders := range keptIn {
				if within(imported, library) && !within(p.path(), folders...) {
					t.Errorf("%s imports %s, which belongs in %v", p.path(), imported, folders)
				}
			}
		}
	}
}

func TestNoLibraryTypeIsPartOfTheGoAPI(t *testing.T) {
	foreign := regexp.MustCompile(`\b(rod|proto|cdp|tea|lipgloss|mcp|sql|sqlite3)\.[A-Z]`)
	for _, line := range apiListing(t) {
		if foreign.MatchString(line) {
			t.Error(line)
		}
	}
}
