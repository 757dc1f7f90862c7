package launch

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/tabstep/tabstep/internal/fakescreen"
	"github.com/tabstep/tabstep/internal/mcpscreen"
	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

// The backends, by the names that flags and recordings use.
const (
	BackendCDP        = mcpscreen.CDP
	BackendPlaywright = mcpscreen.Playwright
	BackendDevTools   = mcpscreen.DevTools
	BackendFake       = "fake"
)

// Backends lists the backends that a run can have.
func Backends() []string {
	return []string{BackendCDP, BackendPlaywright, BackendDevTools, BackendFake}
}

// addScreen gives config the screen of its run's backend. It starts nothing.
func addScreen(config *session.Config, browser rodscreen.Options) error {
	if config.Run.Backend == BackendFake {
		config.Screen = fakescreen.New()
		return nil
	}
	screen, err := rodscreen.New(browser)
	if errors.Is(err, rodscreen.ErrNoBrowser) {
		return err
	} else if err != nil {
		return PlanError{err}
	}
	// A pinned screen is an outside agent's, which may still choose another backend.
	if config.Screen = screen; config.Run.Backend == BackendCDP && !browser.Pinned {
		return nil
	}
	delegating, err := mcpscreen.New(screen, mcpscreen.Options{Backend: config.Run.Backend, Scratch: filepath.Dir(browser.DownloadDir)})
	if err != nil {
		return err
	}
	config.Screen, config.Policy.OwnPorts = delegating, append(slices.Clip(config.Policy.OwnPorts), delegating.Port())
	return nil
}

// OfflineScreen returns a screen on which to rebuild a stored run's page. It starts
// nothing. The input is given by tabstep itself, whatever backend the run had.
func OfflineScreen(plan Plan) (session.Screen, error) {
	if plan.Config.Run.Backend != BackendFake {
		plan.Config.Run.Backend = BackendCDP
	}
	err := addScreen(&plan.Config, plan.Browser)
	return plan.Config.Screen, err
}
