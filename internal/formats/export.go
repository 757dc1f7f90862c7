package formats

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/diff"
	"github.com/tabstep/tabstep/internal/formats/archive"
	"github.com/tabstep/tabstep/internal/formats/gif"
	"github.com/tabstep/tabstep/internal/formats/har"
	"github.com/tabstep/tabstep/internal/formats/html"
	"github.com/tabstep/tabstep/internal/formats/playwrighttest"
	"github.com/tabstep/tabstep/internal/formats/script"
	"github.com/tabstep/tabstep/internal/formats/suite"
	"github.com/tabstep/tabstep/internal/formats/training"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
)

// ErrBadOptions marks an error of [Export] that is the fault of its [Options].
var ErrBadOptions = errors.New("cannot export")

// Options say what to export.
type Options struct {
	// Format is one of [Names]; empty is "archive".
	Format string
	// Branch picks the path for the formats that follow one; 0 is the one that was last live.
	Branch session.BranchID
	// Tape adds the tape, with its cookies and private pages, to an archive.
	Tape bool
	// Bodies adds every body to a report, which otherwise has only those of failed requests.
	Bodies bool
	// StartURL, if not empty, is where a suite starts in place of the run's URL.
	StartURL string
	// Warn, if not nil, is told of what could not be exported faithfully. Its
	// text may quote a page: sanitise it.
	Warn func(warning string)
}

// Names returns the export formats, the default first.
func Names() []string {
	return []string{"archive", "html", "gif", "script", "training", "har", "playwright", "suite"}
}

// Export writes a run. It writes nothing if the run or the options are wrong.
func Export(ctx context.Context, library *recorder.Library, id string, out io.Writer, options Options) error {
	view, err := library.View(ctx, id)
	if err != nil {
		return err
	}
	defer func() { _ = view.Close() }()
	snapshot, _ := view.Snapshot()
	if options, err = options.withDefaults(&snapshot.Recording); err != nil {
		return fmt.Errorf("%w: %w", ErrBadOptions, err)
	}
	buffered := bufio.NewWriter(out)
	if err := write(ctx, buffered, view, &snapshot.Recording, options); err != nil {
		return err
	}
	return buffered.Flush()
}

// withDefaults checks the options and fills in their defaults.
func (o Options) withDefaults(run *session.Recording) (Options, error) {
	o.Format = cmp.Or(strings.ToLower(strings.TrimSpace(o.Format)), Names()[0])
	switch {
	case !slices.Contains(Names(), o.Format):
		return o, fmt.Errorf("there is no format %q; use one of %s", o.Format, strings.Join(Names(), ", "))
	case o.Tape && o.Format != "archive":
		return o, errors.New("only an archive can hold the tape; use --format archive, or leave the tape out")
	case o.Bodies && o.Format != "html" && o.Format != "har":
		return o, errors.New("only a report or a HAR file holds bodies; use --format html, or leave --bodies out")
	case o.Branch != 0 && o.Format == "archive":
		return o, errors.New("an archive always holds every branch; name no branch")
	}
	if o.Warn == nil {
		o.Warn = func(string) {}
	}
	o.Branch = cmp.Or(o.Branch, run.Branch, 1)
	return o, diff.Side{Recording: run, Branch: o.Branch}.Check()
}

func write(ctx context.Context, out io.Writer, view *recorder.View, run *session.Recording, options Options) error {
	var format func(context.Context, io.Writer, *session.Recording, []*session.Step, session.Reader, func(string)) error
	switch options.Format {
	case "html":
		format = html.Report{Bodies: options.Bodies}.Write
	case "gif":
		format = gif.Write
	case "script":
		format = script.Write
	case "training":
		format = training.Write
	case "har":
		format = har.Write
	case "playwright":
		format = playwrighttest.Write
	case "suite":
		format = suite.Suite{StartURL: options.StartURL}.Write
	default:
		return archive.Write(out, view.Changes(ctx, recorder.ChangesOptions{Tape: options.Tape}), options.Tape)
	}
	seen := run.OnBranch(options.Branch)
	if options.Format == "training" {
		seen.Task = run.Task // each step is trained under its own branch's task
	}
	return format(ctx, out, &seen, run.Path(run.Tip(options.Branch)), view, options.Warn)
}
