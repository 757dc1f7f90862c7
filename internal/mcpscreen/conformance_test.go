package mcpscreen

import (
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

func TestSlowConformance(t *testing.T) {
	// These cases come to an action that docs/browser.md lists as refused.
	for backend, refused := range map[string][]string{
		Playwright: {"held-key", "history"},
		DevTools:   {"side-pane", "kinds-of-click", "click-modifiers", "hover", "drag", "mouse-down-and-up", "held-key", "tabs", "scrolling-panes"},
	} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			conformance.Run(t, conformance.Backend{
				New: func(t *testing.T, setup conformance.Setup) session.Screen {
					return newScreen(t, backend, rodscreen.Options{Browser: setup.Browser, DownloadDir: setup.DownloadDir, PageTimeout: setup.PageTimeout})
				},
				Refused: refused, Refusal: "the " + backend + " backend cannot",
			})
		})
	}
}
