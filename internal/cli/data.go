package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"

	"github.com/adrg/xdg"

	"github.com/tabstep/tabstep/internal/diff"
	"github.com/tabstep/tabstep/internal/launch"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
)

const homeVariable = "TABSTEP_HOME"

// dataFolder finds recordings and live runs. It is safe for concurrent use.
type dataFolder struct {
	// log is given to each run that is started.
	log    *slog.Logger
	getenv func(name string) string

	opening sync.Mutex
	opened  *recorder.Library
}

// home returns the folder's path.
func (d *dataFolder) home() string {
	if home := d.getenv(homeVariable); home != "" {
		return home
	}
	return filepath.Join(xdg.DataHome, "tabstep")
}

// explainFolder adds the fix to a file error, which may be nil, in tabstep's own folders.
func explainFolder(err error) error {
	if _, refused := errors.AsType[*fs.PathError](err); refused {
		return fmt.Errorf("%w; let your user read and write that path, or set %s to another folder", err, homeVariable)
	}
	return err
}

// library opens the recordings at first use.
func (d *dataFolder) library() (*recorder.Library, error) {
	d.opening.Lock()
	defer d.opening.Unlock()
	if d.opened == nil {
		library, err := recorder.Open(d.home())
		if err != nil {
			return nil, err
		}
		d.opened = library
	}
	return d.opened, nil
}

func (d *dataFolder) closeLibrary() {
	if d.opened != nil {
		_ = d.opened.Close() // every change was committed when it was made
	}
}

// resolve returns the id of the run that ref names.
func (d *dataFolder) resolve(ctx context.Context, ref string) (*recorder.Library, string, error) {
	library, err := d.library()
	if err != nil {
		return nil, "", err
	}
	id, err := library.Resolve(ctx, ref)
	return library, id, err
}

// view opens the run that ref names for reading. The caller closes it.
func (d *dataFolder) view(ctx context.Context, ref string) (*recorder.View, error) {
	library, id, err := d.resolve(ctx, ref)
	if err != nil {
		return nil, err
	}
	return library.View(ctx, id)
}

// viewBranch opens RUN or RUN:BRANCH. The branch is 0 if none is named.
func (d *dataFolder) viewBranch(ctx context.Context, ref string) (*recorder.View, session.BranchID, error) {
	ref, branch, err := diff.SplitRef(ref)
	if err != nil {
		return nil, 0, badUsage(err)
	}
	view, err := d.view(ctx, ref)
	if err != nil {
		return nil, 0, err
	}
	run, _ := view.Snapshot()
	if err := (diff.Side{Recording: &run.Recording, Branch: branch}).Check(); err != nil {
		closeRead(view)
		return nil, 0, badUsage(err)
	}
	return view, branch, nil
}

func (d *dataFolder) runs(ctx context.Context) ([]session.ListedRun, error) {
	library, err := d.library()
	if err != nil {
		return nil, err
	}
	return library.List(ctx)
}

// wasImported reports whether a run came from a file, and so may be a stranger's.
func (d *dataFolder) wasImported(ctx context.Context, id string) (bool, error) {
	runs, err := d.runs(ctx)
	return slices.ContainsFunc(runs, func(run session.ListedRun) bool { return run.ID == id && !run.Imported.IsZero() }), err
}

// start begins a planned run, which goes on until it ends or ctx does.
func (d *dataFolder) start(ctx context.Context, p *plan) (*launch.Run, error) {
	library, err := d.library()
	if err != nil {
		return nil, err
	}
	p.Log, p.SaveStorage = d.log, p.settings.SaveStorage
	return launch.Start(ctx, library, d.home(), p.Plan)
}
