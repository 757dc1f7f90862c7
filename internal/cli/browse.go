package cli

import (
	"context"

	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui"
)

// browse is bare tabstep: the list of runs, to which a closed viewer returns.
func (a *app) browse(ctx context.Context, s *settings) error {
	runs, err := a.runs(ctx)
	if err != nil {
		return err
	}
	if len(runs) == 0 || !a.showsUI(s) {
		return a.list(ctx, false)
	}
	catalog := a.catalog("Runs", func(session.ListedRun) bool { return true })
	for ctx.Err() == nil {
		if catalog.Selected, err = tui.Pick(ctx, catalog, a.uiOptions(s)); err != nil || catalog.Selected == "" {
			return err
		}
		if endpoint, notLive := a.liveEndpoint(ctx, catalog.Selected); notLive == nil {
			_, err = a.attachTo(ctx, s, endpoint)
		} else {
			err = a.replay(ctx, s, catalog.Selected, "")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *app) catalog(title string, keep func(session.ListedRun) bool) tui.Catalog {
	return tui.Catalog{
		Title: title,
		List: func(ctx context.Context) (entries []session.ListedRun, err error) {
			runs, err := a.runs(ctx)
			for _, run := range runs {
				if keep(run) {
					entries = append(entries, run)
				}
			}
			return entries, err
		},
		Open: func(ctx context.Context, id string) (session.Controller, error) { return a.view(ctx, id) },
	}
}
