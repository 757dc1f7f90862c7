package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/tabstep/tabstep/internal/control"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui"
)

// browse is bare tabstep: the list of runs, to which a closed viewer returns.
func browse(ctx context.Context, a *app, s *settings) error {
	runs, err := a.data.runs(ctx)
	if err != nil {
		return err
	}
	if len(runs) == 0 || !a.showsUI(s) {
		return listRuns(ctx, a, false)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	options := inboxOptions(ctx, a, s)
	catalog := runCatalog(a, "Runs", func(session.ListedRun) bool { return true })
	catalog.Search = a.data.firstMatches
	catalog.Compare = func(ctx context.Context, first, second string) error {
		return diffRuns(ctx, a, s, []string{first, second})
	}
	for ctx.Err() == nil {
		if catalog.Selected, err = tui.Pick(ctx, catalog, options); err != nil || catalog.Selected == "" {
			return err
		}
		if endpoint, notLive := a.data.liveEndpoint(ctx, catalog.Selected); notLive == nil {
			var last session.Snapshot
			last, err = attachTo(ctx, a, options, endpoint)
			catalog.Selected = last.ID
		} else {
			err = replay(ctx, a, s, catalog.Selected, "")
		}
		if err != nil && !errors.Is(err, control.ErrGone) {
			return err
		}
	}
	return nil
}

// firstMatches returns, for each run that holds text, the first place.
func (d *dataFolder) firstMatches(ctx context.Context, text string) (map[string]string, error) {
	library, err := d.library()
	if err != nil {
		return nil, err
	}
	places := map[string]string{}
	err = library.Search(ctx, text, func(matches []recorder.Match) bool {
		first := matches[0]
		if places[first.Run] = first.Field + ": " + first.Text; first.Step > 0 {
			places[first.Run] = fmt.Sprintf("step %d, %s", first.Step, places[first.Run])
		}
		return true
	})
	return places, err
}

func runCatalog(a *app, title string, keep func(session.ListedRun) bool) tui.Catalog {
	return tui.Catalog{
		Title: title,
		List: func(ctx context.Context) (entries []session.ListedRun, err error) {
			runs, err := a.data.runs(ctx)
			for _, run := range runs {
				if keep(run) {
					entries = append(entries, run)
				}
			}
			return entries, err
		},
		Open: func(ctx context.Context, id string) (session.Controller, error) { return a.data.view(ctx, id) },
	}
}

// inboxOptions are the UI's options, with all live runs followed until ctx ends.
func inboxOptions(ctx context.Context, a *app, s *settings) tui.Options {
	options := a.uiOptions(s)
	options.LiveRuns = liveRuns{control.NewMonitor(ctx, a.data.home()), a.data}
	return options
}

// liveRuns is the data folder's live runs, for the UI.
type liveRuns struct {
	*control.Monitor
	data *dataFolder
}

func (l liveRuns) StopAll() (int, error) {
	live, err := l.data.liveEndpoints(context.Background())
	return len(live), errors.Join(append(stopEach(live), err)...)
}
