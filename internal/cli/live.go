package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/tabstep/tabstep/internal/control"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
)

// liveRun is a run in this process, recorded and open to attach, stop and ctl.
type liveRun struct {
	*session.Session
	id string
	// agent names who acts; a fork's record has the earlier name until its page is rebuilt.
	agent  string
	screen session.Screen
	// earlier is the run as it was before a fork.
	earlier session.Past
	server  *control.Server
	// end stops the run, records that, and lets wait return.
	end  context.CancelFunc
	done chan struct{}
	err  error
}

// start begins a planned run, which goes on until it ends or ctx does. It
// prints nothing, and several runs may be started at once.
func (a *app) start(ctx context.Context, p *plan) (_ *liveRun, err error) {
	library, err := a.library()
	if err != nil {
		return nil, err
	}
	config := p.config
	config.Run.ID = cmp.Or(config.Run.ID, session.NewRunID())
	config.SpentToday = func(ctx context.Context) (session.Usage, error) { return library.SpentSince(ctx, midnight()) }
	run := &liveRun{id: config.Run.ID, agent: config.Run.Agent, done: make(chan struct{})}
	browser := p.browser
	browser.DownloadDir = filepath.Join(library.RunDir(run.id), "downloads")
	if err := a.addScreen(&config, browser); err != nil {
		return nil, err
	}
	run.screen = config.Screen

	record, err := openRecord(ctx, library, &config)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, record.Close())
		}
	}()
	if run.Session, err = session.New(config); err != nil {
		return nil, badUsage(err)
	}
	if config.Past != nil {
		run.earlier = *config.Past
	}
	if p.onShop {
		if err := os.WriteFile(shopMarker(library, run.id), nil, 0o600); err != nil {
			return nil, err
		}
	}
	if err := p.settings.keepServer(library, config.Run); err != nil {
		return nil, err
	}
	if run.server, err = control.Serve(a.home(), run.id, run.Session); err != nil {
		return nil, err
	}
	ctx, run.end = context.WithCancel(ctx)
	go run.drive(ctx, record)
	return run, nil
}

func openRecord(ctx context.Context, library *recorder.Library, config *session.Config) (record *recorder.Recorder, err error) {
	if config.ForkAt == 0 {
		record, err = library.Create(ctx, config.Run.ID)
	} else {
		record, config.Past, err = library.Reopen(ctx, config.Run.ID)
	}
	config.Recorder = record
	return record, err
}

func midnight() time.Time {
	year, month, today := time.Now().Date()
	return time.Date(year, month, today, 0, 0, 0, 0, time.Local)
}

func (r *liveRun) drive(ctx context.Context, record *recorder.Recorder) {
	defer close(r.done)
	defer r.end()
	defer r.server.Close()
	defer func() {
		// As an error, a panic is reported after the UI has restored the terminal.
		if fault := recover(); fault != nil {
			r.err = fmt.Errorf("internal error, please report it: %v\n%s", fault, debug.Stack())
		}
		r.err = errors.Join(r.err, record.Close())
	}()
	r.err = r.Run(ctx)
}

// isUnbuiltFork reports whether the run is a fork that has made no branch, and
// so has changed nothing in the stored run.
func (r *liveRun) isUnbuiltFork(now session.Snapshot) bool {
	stored := len(r.earlier.Recording.Branches)
	return stored > 0 && len(now.Branches) == stored
}

// wait returns the last snapshot, once the run has ended and let go of everything.
func (r *liveRun) wait() (session.Snapshot, error) {
	<-r.done
	snapshot, _ := r.Snapshot()
	return snapshot, r.err
}
