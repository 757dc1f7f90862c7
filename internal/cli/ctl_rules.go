package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/internal/textfile"
	"github.com/tabstep/tabstep/session"
)

func (d *dataFolder) peek(ctx context.Context, ref string) (session.Snapshot, error) {
	endpoint, err := d.liveEndpoint(ctx, ref)
	if err != nil {
		return session.Snapshot{}, err
	}
	return endpoint.Peek(ctx)
}

func rulesCommand(a *app, ref *string) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "rules", Short: `List the standing answers, "always" and "never"`, Example: "  tabstep ctl rules\n  tabstep ctl forget r1",
		Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			now, err := a.data.peek(cmd.Context(), *ref)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(a.Stdout, array(now.Rules))
			}
			if len(now.Rules) == 0 {
				a.notef("run %s has no standing answers; approve or veto with --always to make one", now.ID)
			}
			var text document
			for _, rule := range now.Rules {
				text.printf("%s  %s\n", rule.ID, rule.String())
			}
			return text.writeTo(a.Stdout)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func bodyCommand(a *app, ref *string) *cobra.Command {
	var edited string
	cmd := &cobra.Command{
		Use: "body ID", Short: "Print a held request's body, or send an edited one in its place",
		Long: `Print a held request's body, or with --send, send an edited one in its place.
A form has name=value on each line, and two spaces before each further line of a
value. A secret's {{NAME}} is sent as what it stands for. The record keeps both bodies.`,
		Example: "  tabstep ctl body p3 > body.txt\n  tabstep ctl body p3 --send body.txt\n  tabstep ctl body p3 | sed s/qty=100/qty=1/ | tabstep ctl body p3 --send -",
		Args:    takes(1, 1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if !cmd.Flags().Changed("send") {
				return printHeldBody(cmd.Context(), a, *ref, args[0])
			}
			body, err := readEditedBody(edited, a.Stdin)
			if err != nil {
				return badUsage(err)
			}
			endpoint, err := a.data.liveEndpoint(cmd.Context(), *ref)
			if err != nil {
				return err
			}
			return endpoint.Send(cmd.Context(), session.Command{Verb: session.Edit, ID: args[0], Body: &body})
		},
	}
	cmd.Flags().StringVar(&edited, "send", "", "send the request with the body in `FILE`; - is stdin")
	return cmd
}

func printHeldBody(ctx context.Context, a *app, ref, id string) error {
	now, err := a.data.peek(ctx, ref)
	if err != nil {
		return err
	}
	for _, pending := range now.Queue {
		if pending.ID != id || pending.Write == nil {
			continue
		}
		body := pending.Write.Body
		if why := pending.Write.NotEditable; why != "" {
			a.notef("this is for reading only, since %s", why)
			body = pending.Detail
		}
		// A file or a pipe gets the text as it is, so that sending it back changes nothing.
		if terminal(a.Stdout) != nil {
			body = safetext.Block(body)
		}
		_, err := io.WriteString(a.Stdout, body+"\n")
		return err
	}
	return usagef("no request is held under the id %q; `tabstep ctl status` lists what waits", id)
}

// readEditedBody refuses an empty file, which is what a failed command in a pipe leaves.
func readEditedBody(path string, stdin io.Reader) (text string, err error) {
	if path != "-" {
		text, err = textfile.Read(path, maxTextFile)
	} else if data, readErr := io.ReadAll(io.LimitReader(stdin, maxTextFile+1)); readErr != nil {
		err = readErr
	} else if len(data) > maxTextFile {
		err = usagef("the body on stdin is larger than %d bytes, the most that is read", maxTextFile)
	} else {
		text, err = textfile.Decode(data)
	}
	if err == nil && text == "" {
		err = usagef("the edited body is empty; to send no body at all, give one empty line")
	}
	return text, err
}
