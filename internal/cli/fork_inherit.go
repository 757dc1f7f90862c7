package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/launch"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
)

// forkSettings completes a command's settings from the run that it forks.
type forkSettings struct{ *settings }

func (s *settings) forFork() forkSettings { return forkSettings{s} }

// inheritPolicy keeps a fork within its run's allow and deny lists, unless the
// command line says otherwise, and to its browser settings.
func (s forkSettings) inheritPolicy(run session.Run, imported bool) error {
	if err := s.adoptBrowser(run, imported); err != nil {
		return err
	}
	if clearsDeny := s.given("deny") && len(s.Deny) == 0; !clearsDeny {
		s.Deny = slices.Compact(slices.Sorted(slices.Values(slices.Concat(run.Deny, s.Deny))))
	}
	if run.Allow == nil || s.given("allow") || s.Allow != nil && slices.Equal(s.Allow, run.Allow) {
		return nil
	}
	// A list also grants: its hosts may be local, and may be given secrets. So
	// an imported list, or one that the user's settings lack, must be confirmed.
	const fix = "run %s %s; say what its fork may reach, as in: tabstep fork %[1]s --at STEP --allow %[3]q"
	switch hosts := strings.Join(run.Allow, ","); {
	case imported:
		return usagef(fix, run.ID, "was imported with an allow list, which is not taken on trust", hosts)
	case s.Allow != nil:
		return usagef(fix, run.ID, "had another allow list than your settings have", hosts)
	}
	s.Allow = run.Allow
	return nil
}

// adopt takes over what is fixed for a run's life.
func (s forkSettings) adopt(run session.Run) error {
	size := viewport{run.Width, run.Height}
	switch {
	case !canFork(run):
		return fmt.Errorf("run %s was recorded by another tool and has no tape; try `tabstep export %[1]s --format script`, and run that", run.ID)
	case run.TapeStatus == session.TapeNotExported && run.Backend != launch.BackendFake:
		return fmt.Errorf("run %s was exported without its tape, which a fork needs; export it again with --tape, and import that", run.ID)
	case s.given("backend") && s.Backend.word != run.Backend:
		return fmt.Errorf("a run keeps its backend, here %s; leave out --backend", run.Backend)
	case s.given("viewport") && s.Viewport != size:
		return fmt.Errorf("a run keeps its viewport, here %s; leave out --viewport", &size)
	case s.given("url") && !sameURL(s.URL, run.URL):
		return errors.New("a fork starts from the recorded page; leave out --url")
	}
	s.Backend.word, s.Viewport, s.URL = run.Backend, size, run.URL
	return nil
}

func sameURL(written, stored string) bool {
	normal, err := session.NormalizeURL(written)
	return err == nil && normal == stored
}

// keepsProvider reports whether the command line names no agent, or a model of the run's provider.
func (s forkSettings) keepsProvider(run session.Run) bool {
	return s.Script == "" && (!s.given("model") || launch.Provider(s.Model) == launch.Provider(run.Agent))
}

// inheritServer keeps the run's --base-url for its own model, and for another of the same provider.
func (s forkSettings) inheritServer(library *recorder.Library, run session.Run) error {
	if !s.keepsProvider(run) || s.given("base-url") {
		return nil
	}
	address, err := launch.ModelServer(library, run)
	if address == "" {
		return explainFolder(err)
	}
	s.baseURLModel = run.Agent
	return s.flags.Set("base-url", address)
}
