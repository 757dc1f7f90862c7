package launch

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tabstep/tabstep/internal/program"
	"github.com/tabstep/tabstep/internal/program/child"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
)

// Command is how a run's program was started. Secrets and keys in Args are {{NAME}} placeholders.
type Command struct {
	Args        []string `json:"args"`
	Dir         string   `json:"dir"`
	HoldScripts bool     `json:"hold_scripts,omitempty"`
}

// commandFile is no part of an archive, so an imported run can never start a command.
func commandFile(library *recorder.Library, runID string) string {
	return filepath.Join(library.RunDir(runID), "command.json")
}

// StoredCommand returns a stored run's command, or nil if it has none here.
func StoredCommand(library *recorder.Library, runID string) (*Command, error) {
	data, err := os.ReadFile(commandFile(library, runID))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var command Command
	if json.Unmarshal(data, &command) != nil || len(command.Args) == 0 {
		return nil, nil
	}
	return &command, nil
}

func keepCommand(library *recorder.Library, runID string, options program.Options) error {
	command, redactor := Command{Dir: options.Dir, HoldScripts: options.HoldScripts}, child.NewRedactor(options.Secrets, options.Environ)
	for _, arg := range options.Args {
		command.Args = append(command.Args, redactor.Redact(arg))
	}
	data, _ := json.Marshal(command) // it holds only text
	return os.WriteFile(commandFile(library, runID), data, 0o600)
}

// addProgram makes a program the agent of config, whose screen is set.
func addProgram(config *session.Config, options program.Options) (*program.Supervisor, error) {
	supervisor, err := program.New(options)
	if err != nil {
		return nil, PlanError{err}
	}
	if err := supervisor.Configure(config); err != nil {
		supervisor.Close()
		return nil, PlanError{err}
	}
	return supervisor, nil
}
