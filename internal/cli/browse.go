package cli

import (
	"context"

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
	catalog := runCatalog(a, "Runs", func(session.ListedRun) bool { return true })
	for ctx.Err() == nil {
		if catalog.Selected, err = tui.Pick(ctx, catalog, a.uiOptions(s)); err != nil || catalog.Selected == "" {
			return err
		}
		if endpoint, notLive := a.data.liveEndpoint(ctx, catalog.Selected); notLive == nil {
			_, err = attachTo(ctx, a, s, endpoint)
		} else {
			err = replay(ctx, a, s, catalog.Selected, "")
		}
		if err != nil {
			return err
		}
	}
	return nil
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
