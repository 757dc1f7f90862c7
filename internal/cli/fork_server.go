package cli

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
)

// serverFile keeps a run's --base-url, so that a fork does not show pages to a
// vendor that the run never used. It is no part of an archive: another's file
// must not say where a key goes.
func serverFile(library *recorder.Library, run session.Run) string {
	return filepath.Join(library.RunDir(run.ID), "server-"+provider(run.Agent))
}

func isModel(agent string) bool { return strings.Contains(agent, "/") }

func (s *settings) keepServer(library *recorder.Library, run session.Run) error {
	if !isModel(run.Agent) {
		return nil
	}
	var address string
	if s.given("base-url") {
		address = s.baseURLFor(run.Agent)
	}
	return os.WriteFile(serverFile(library, run), []byte(address), 0o600)
}

// inheritServer gives the run's own model its --base-url again.
func (s *settings) inheritServer(library *recorder.Library, run session.Run) error {
	if s.namesActor() || s.given("base-url") || !isModel(run.Agent) {
		return nil
	}
	address, err := os.ReadFile(serverFile(library, run))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(address) == 0 {
		return nil
	} else if err != nil {
		return explainFolder(err)
	}
	s.baseURLModel = run.Agent
	return s.flags.Set("base-url", string(address))
}
