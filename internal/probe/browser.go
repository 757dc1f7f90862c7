// Package probe tries out a browser and a model on pages of its own, for `tabstep doctor`.
package probe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/tabstep/tabstep/internal/agent"
	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

const (
	fileName    = "probe.txt"
	fileContent = "tabstep"

	page = `<!doctype html><title>tabstep doctor</title><a href="/file">Download</a> <a href="/next">Next</a>
<script type="speculationrules">{"prefetch": [{"source": "list", "urls": ["/next"]}]}</script>`
	// A browser that prefetches has done so by the time the link is followed, so nothing needs to be timed.
	script = `{"action": "click", "name": "Download"}
{"action": "click", "name": "Next"}`
)

// BrowserResult says what a browser did.
type BrowserResult struct {
	// Prefetches is set if it fetched a page that nobody had opened, which no policy sees.
	Prefetches bool
	// Downloads is set if a download arrived whole.
	Downloads bool
}

// Browser starts a browser and takes it through an unrecorded run on a loopback
// page. The download goes to a temporary folder inside dataDir, as a run's would.
func Browser(ctx context.Context, options rodscreen.Options, dataDir string) (result BrowserResult, err error) {
	if options.DownloadDir, err = os.MkdirTemp(dataDir, "doctor-"); err != nil {
		return result, fmt.Errorf("make a download folder: %w", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(options.DownloadDir)) }()
	var prefetched, followed atomic.Bool
	routes := http.NewServeMux()
	routes.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page) })
	routes.HandleFunc("/file", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", "attachment; filename="+fileName)
		_, _ = io.WriteString(w, fileContent)
	})
	routes.HandleFunc("/next", func(w http.ResponseWriter, r *http.Request) {
		if followed.Store(true); r.Header.Get("Sec-Purpose") != "" {
			prefetched.Store(true)
		}
		_, _ = io.WriteString(w, "<!doctype html><title>Next</title>")
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return result, err
	}
	server := &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // it ends with Close
	defer func() { err = errors.Join(err, server.Close()) }()

	steps, err := agent.ParseScript("the doctor's script", []byte(script))
	if err != nil {
		return result, err
	}
	if err := Run(ctx, options, steps, "http://"+listener.Addr().String()+"/"); err != nil {
		return result, err
	}
	if !followed.Load() {
		return result, errors.New("the browser started, but did not follow a link on a local page; name another with --browser")
	}
	saved, _ := os.ReadFile(filepath.Join(options.DownloadDir, fileName)) // a missing file is the finding
	return BrowserResult{Prefetches: prefetched.Load(), Downloads: string(saved) == fileContent}, nil
}

// Run takes a browser through an unrecorded run. url may be empty for a blank page.
func Run(ctx context.Context, options rodscreen.Options, steps session.Agent, url string) error {
	screen, err := rodscreen.New(options)
	if err != nil {
		return err
	}
	run, err := session.New(session.Config{Screen: screen, Agent: steps, Approval: session.ApproveNone, Run: session.Run{URL: url}})
	if err != nil {
		return err
	}
	return run.Run(ctx)
}
