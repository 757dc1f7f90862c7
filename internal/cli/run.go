package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/internal/launch"
)

func runCommand(a *app) *cobra.Command {
	s := newSettings()
	cmd := &cobra.Command{
		Use:   "run [TASK]",
		Short: "Supervise a model or a script in a browser",
		Long: `Supervise a model or a script in a browser, and record every step.

Each step waits for you in the terminal UI. Without a terminal it waits for
"tabstep ctl" or "tabstep attach", unless --approve says otherwise.

Exit codes: 0 done and every check passed, 1 error, 2 bad usage, 3 needs a
human, 4 ended before the task was done.`,
		Example: `  tabstep run "Find the opening hours" --url example.com --model ollama/qwen3-vl
  tabstep run --url localhost:3000 --script login.json --secret PASSWORD --approve none --expect-text Welcome`,
		Args:              taskWords,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := a.planner.planRun(s, strings.Join(args, " "))
			if err != nil {
				return err
			}
			return supervise(cmd.Context(), a, p)
		},
	}
	a.config.bind(cmd, s)
	return cmd
}

// taskWords accepts a task, quoted or not, but not a switch's value that has lost its "=".
func taskWords(_ *cobra.Command, args []string) error {
	if slices.Contains(args, "false") || slices.Contains(args, "true") {
		return usagef("a switch takes its value after =, as in --hold-writes=false; if the word is part of the task, put the task in quotes")
	}
	return nil
}

// planRun plans a run of the script or model that s names.
func (pl planner) planRun(s *settings, task string) (*plan, error) {
	chosen, err := pl.agent(s)
	if err != nil {
		return nil, err
	}
	p, err := pl.plan(s, chosen, strings.TrimSpace(task))
	switch {
	case err != nil:
		return nil, err
	case p.Config.Run.Task == "":
		return nil, usagef(`a model needs a task, as in: tabstep run "Find the opening hours" --model %s`, s.Model)
	case p.Config.Run.URL == "" && s.Backend.word != launch.BackendFake && s.CDP == "":
		return nil, usagef("a run needs a page to start at; give --url URL")
	}
	return p, nil
}
