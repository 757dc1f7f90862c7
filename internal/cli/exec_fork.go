package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/internal/guest"
	"github.com/tabstep/tabstep/internal/launch"
	"github.com/tabstep/tabstep/internal/program/child"
	"github.com/tabstep/tabstep/recorder"
)

// planProgram plans the fork of a run of a program.
func (f *forker) planProgram(library *recorder.Library, from forkPoint, notes []string) (*plan, error) {
	stored := from.stored
	switch {
	case f.settings.namesAgent() || from.hint != "":
		return nil, usagef("run %s is a program's, and its fork starts the program again; leave out --model, --script and --hint, and edit the program", stored.ID)
	case from.step == nil:
		return nil, usagef("the program of run %s would only end again; give --at a step", stored.ID)
	}
	command, err := f.command(library, from)
	if err != nil {
		return nil, err
	}
	p, err := f.planner.planProgram(f.settings, *command)
	if err != nil {
		return nil, err
	}
	step := guest.RewindPoint(stored, from.step.ID)
	if step != from.step.ID {
		notes = append(notes, fmt.Sprintf("steps %d to %d followed one model call, so the fork goes live at that call, before step %[1]d", step, from.step.ID))
	}
	p.forkNotes = append(notes, fmt.Sprintf("starting `%s` again: %s", p.Config.Run.Task, guest.RerunWarning))
	p.Config.Run.ID, p.Config.Run.Task, p.Config.ForkAt = stored.ID, stored.Task, step
	return p, nil
}

// command returns the program to start again: the one after --, or else the run's own.
func (f *forker) command(library *recorder.Library, from forkPoint) (*launch.Command, error) {
	s, stored, given := f.settings, from.stored, from.command
	command, err := launch.StoredCommand(library, stored.ID)
	switch {
	case err != nil:
		return nil, explainFolder(err)
	case len(given.Args) > 0:
		given.HoldScripts = given.HoldScripts || command != nil && command.HoldScripts
		if given.Dir, err = os.Getwd(); err != nil {
			return nil, err
		}
		command = &given
	case command == nil:
		return nil, usagef("run %s was not recorded here, and its command is never started unasked; name the program, as in: tabstep fork %[1]s --at STEP -- node agent.js", stored.ID)
	default:
		secrets, err := f.planner.secrets(s.Secret)
		if err != nil {
			return nil, badUsage(err)
		}
		redactor := child.NewRedactor(secrets, os.Environ())
		for i, arg := range command.Args {
			command.Args[i] = redactor.Expand(arg)
		}
		command.HoldScripts = command.HoldScripts || given.HoldScripts
	}
	return command, nil
}

// runAndCommand accepts a run, and after -- a program.
func runAndCommand(cmd *cobra.Command, args []string) error {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		args = args[:dash]
	}
	return takes(1, 1)(cmd, args)
}
