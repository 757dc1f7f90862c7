package mcpscreen

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/conformance"
	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

func newScreen(t *testing.T, backend string, options rodscreen.Options) *Screen {
	browser, err := rodscreen.New(options)
	if err != nil {
		t.Fatal(err)
	}
	screen, err := New(browser, Options{Backend: backend})
	if err != nil {
		t.Fatal(err)
	}
	return screen
}

// refusedCases reads the manual's table, so that it cannot drift from what the backends do.
func refusedCases(t *testing.T, column int) []string {
	manual, err := os.ReadFile("../../docs/backends.md")
	if err != nil {
		t.Fatal(err)
	}
	var refused []string
	for line := range strings.Lines(string(manual)) {
		cells := strings.Split(strings.Trim(line, "| \n"), " | ")
		if len(cells) == 4 && cells[column] == "refuses" && slices.Contains(conformance.Names(), cells[0]) {
			refused = append(refused, cells[0])
		}
	}
	return refused
}

func TestSlowConformance(t *testing.T) {
	for backend, column := range map[string]int{Playwright: 2, DevTools: 3} {
		t.Run(backend, func(t *testing.T) {
			conformance.Run(t, conformance.Backend{
				New: func(t *testing.T, setup conformance.Setup) session.Screen {
					return newScreen(t, backend, rodscreen.Options{Browser: setup.Browser, DownloadDir: setup.DownloadDir, PageTimeout: setup.PageTimeout})
				},
				Refused: refusedCases(t, column), Refusal: "the " + backend + " backend cannot",
			})
		})
	}
}
