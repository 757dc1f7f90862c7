package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/internal/launch"
	"github.com/tabstep/tabstep/internal/outcome"
	"github.com/tabstep/tabstep/session"
)

func recordCommand(a *app) *cobra.Command {
	s := newSettings()
	cmd := &cobra.Command{
		Use:   "record [TASK]",
		Short: "Record a run that you drive yourself, from the terminal or in a window",
		Long: `Record a run that has no agent. Take each step with the key t, with "tabstep ctl do",
or by hand in the window that --headful opens. Quitting ends the run as done.

The run can be rewound and exported like any other, and passwords are masked.
--save-storage keeps a login for later runs. Writes are not held and new sites are
not asked about, unless --hold-writes or --site says otherwise.`,
		Example: `  tabstep record --url shop.example --headful --save-storage auth.json
  tabstep record "Buy a kettle" --url localhost:3000
  tabstep export last --format script -o buy.json`,
		Args:              taskWords,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := planRecord(a, s, strings.TrimSpace(strings.Join(args, " ")))
			if err != nil {
				return err
			}
			if !a.showsUI(s) {
				a.notef("take steps with `tabstep ctl do` or `tabstep attach`, and end with `tabstep ctl quit`")
			}
			return supervise(cmd.Context(), a, p)
		},
	}
	a.config.bind(cmd, s, "url", "hold-writes", policyFlags, browserFlags, displayFlags, outputFlags)
	return cmd
}

func planRecord(a *app, s *settings, task string) (*plan, error) {
	if s.URL == "" && s.CDP == "" && s.Backend.word != launch.BackendFake {
		return nil, usagef("a recording needs a page to start at; give --url URL")
	}
	// What config.toml sets for agents does not apply to the operator's own steps.
	s.Approve.word, s.HoldMessages, s.Notify = string(session.ApproveRisky), false, ""
	p, err := a.planner.plan(s, launch.Agent{Agent: launch.IdleAgent{}, Name: outcome.OperatorAgent, Task: "Recorded by hand"}, task)
	if err != nil {
		return nil, err
	}
	config := &p.Config
	config.NoAgent, config.NewAgent, config.Limits = true, nil, session.Limits{}
	config.HoldWrites = s.given("hold-writes") && s.HoldWrites.or(false)
	if !s.given("site") {
		config.Policy.Sites = append(config.Policy.Sites, "*")
	}
	p.hint = func(now session.Snapshot) string {
		switch {
		case now.State == session.StateStopped || len(now.Queue) > 0:
			return ""
		case s.Headful:
			return "Use the browser's window, or press t. q ends the recording."
		}
		return "Press t to take a step. q ends the recording."
	}
	return p, nil
}
