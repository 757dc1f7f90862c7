package cli

import (
	"cmp"
	"context"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/internal/eval"
	"github.com/tabstep/tabstep/internal/formats"
	"github.com/tabstep/tabstep/internal/launch"
)

func exportCommand(a *app) *cobra.Command {
	format := oneOf("archive", formats.Names()...)
	var output string
	var options formats.Options
	cmd := &cobra.Command{
		Use:   "export RUN -o FILE",
		Short: "Save a run as an archive, a report, a GIF, a test, a HAR file or training data",
		Long: `Save a run in one of these formats:

  archive     one file that "import" reads, with every step, branch and pixel
  html        one self-contained page, for a colleague or a ticket
  gif         the run as an animation, with the actions as captions
  script      the path that worked, for "run --script"
  suite       the same with the run's checks, for "eval"
  playwright  the same as a test for @playwright/test
  har         the requests, with headers and bodies
  training    JSON lines in chat form, with a chosen/rejected pair for each correction

Without --format, a FILE that ends in .html, .gif or .har picks that format.
RUN:BRANCH picks the branch for the formats that follow one path.`,
		Example: `  tabstep export last -o checkout.tabstep
  tabstep export last --format html -o report.html
  tabstep export last:2 --format script -o checkout.json`,
		Args:              takes(1, 1),
		ValidArgsFunction: a.data.completeRuns(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Format = format.word
			var ending string
			if !cmd.Flags().Changed("format") {
				ending = strings.ToLower(filepath.Ext(output))
			}
			if ending == ".html" || ending == ".gif" || ending == ".har" {
				options.Format = ending[1:]
			}
			err := exportRun(cmd.Context(), a, args[0], output, options)
			if err == nil && options.Format == "archive" && !slices.Contains([]string{"", ".tabstep", ".zip"}, ending) {
				a.notef("%s is a tabstep archive, which is a zip; %s", output, otherFormats(ending))
			}
			return err
		},
	}
	flags := flagSet{cmd.Flags()}
	flags.setting(&format, "format", "the `FORMAT`: "+either(format.words))
	flags.output(&output, "the `FILE` to write")
	flags.on(&options.Tape, "tape", "put the tape in the archive, so that it can be forked; it holds cookies and private pages")
	flags.on(&options.Bodies, "bodies", "put every body in a report, and not only those of failed requests")
	return cmd
}

// otherFormats says how to get what a file's ending suggests.
func otherFormats(ending string) string {
	if ending == ".json" || ending == ".jsonl" {
		return "for JSON give --format script or --format training"
	}
	return "for another format give --format " + either(formats.Names()[1:])
}

func exportRun(ctx context.Context, a *app, ref, output string, options formats.Options) error {
	if output == "" && terminal(a.Stdout) != nil {
		return usagef("say where to write, with -o FILE")
	}
	view, branch, err := a.data.viewBranch(ctx, ref)
	if err != nil {
		return err
	}
	run, _ := view.Snapshot()
	closeRead(view)
	options.Branch = branch
	library, err := a.data.library()
	if err != nil {
		return err
	}
	if address, err := url.Parse(run.URL); err == nil && launch.RanOnShop(library, run.Run) {
		options.StartURL = eval.DemoScheme + address.RequestURI() // the shop has another port each time
	}
	options.Warn = func(warning string) { a.notef("%s", warning) }
	err = a.writeOutput(cmp.Or(output, "-"), func(out io.Writer) error { return formats.Export(ctx, library, run.ID, out, options) })
	if err == nil && options.Tape && canFork(run.Run) {
		a.notef("this archive holds the tape, with the run's cookies and private pages; share it with care")
	}
	return err
}
