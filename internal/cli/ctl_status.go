package cli

import (
	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/session"
)

// runStatus is the answer of ctl status --json.
type runStatus struct {
	Run         string               `json:"run"`
	State       session.State        `json:"state"`
	Pending     *session.Pending     `json:"pending"`
	Queue       []session.Pending    `json:"queue"`
	Notice      string               `json:"notice,omitempty"`
	Approval    session.Approval     `json:"approval"`
	Branch      session.BranchID     `json:"branch"`
	Breakpoints []session.Breakpoint `json:"breakpoints"`
}

func statusCommand(a *app, ref *string) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "status", Short: "Print the run's state and what waits", Example: "  tabstep ctl status --json",
		Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			now, err := a.data.peek(cmd.Context(), *ref)
			if err != nil {
				return err
			}
			return printStatus(a.console, now, asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func printStatus(c console, now session.Snapshot, asJSON bool) error {
	status := runStatus{now.ID, now.State, nil, array(now.Queue), now.Notice, now.Approval, now.Branch, array(now.Breakpoints)}
	if !now.Live { // the run is ending at this moment
		status.State = session.StateDone
		if now.Status == session.RunFailed {
			status.State = session.StateFailed
		}
	}
	if len(now.Queue) > 0 {
		status.Pending = &now.Queue[0]
	}
	if asJSON {
		return printJSON(c.Stdout, status)
	}
	var text document
	text.printf("run %s is %s\n", status.Run, withDetail(string(status.State), status.Notice))
	for _, pending := range status.Queue {
		text.printf("  ID %s, %s: %s\n", pending.ID, describePending(pending), pending.Summary)
		if pending.Kind == session.PendingStep {
			text.field("", pending.Detail)
		}
		if write := pending.Write; write != nil {
			if write.Note != "" {
				text.printf("    %s\n", write.Note)
			}
			text.printf("    --always would cover %s\n", write.Rule)
		}
	}
	return text.writeTo(c.Stdout)
}
