package rodscreen

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/session"
)

// download is a file that a page is saving, under world.mu.
type download struct {
	session.Download
	url string
}

// downloadDir is empty where files are not ours to keep: in a rebuild, and in
// an attached browser, which may be on another machine.
func (w *world) downloadDir() string {
	if w.screen.options.DownloadDir == "" || w.screen.attached() || w.rebuilding.Load() {
		return ""
	}
	dir, _ := filepath.Abs(w.screen.options.DownloadDir) // empty if there is no working folder
	return dir
}

func (w *world) routeDownloads(ctx context.Context) {
	request := proto.BrowserSetDownloadBehavior{Behavior: "deny", BrowserContextID: w.id, EventsEnabled: true}
	if request.DownloadPath = w.downloadDir(); request.DownloadPath != "" {
		request.Behavior = "allowAndName"
	} else if w.screen.attached() && !w.rebuilding.Load() {
		request.Behavior = "default"
	}
	w.screen.conn.Browser().Start(context.WithoutCancel(ctx), request)
}

func (s *Screen) hearDownload(event chrome.Event) {
	var (
		begun    proto.BrowserDownloadWillBegin
		progress proto.BrowserDownloadProgress
	)
	if !event.As(&begun) && (!event.As(&progress) || progress.State == "inProgress") {
		return
	}
	for _, w := range s.allWorlds() {
		w.mu.Lock()
		var changed *download
		if begun.GUID != "" {
			changed = w.beginDownload(&begun)
		} else {
			changed = w.endDownload(&progress)
		}
		w.mu.Unlock()
		if changed != nil {
			w.log(session.Event{Kind: session.EventDownload, URL: changed.url, Download: new(changed.Download)})
		}
	}
}

func (w *world) beginDownload(begun *proto.BrowserDownloadWillBegin) *download {
	// A tab that opens only to download has closed by now.
	if t := w.frames[begun.FrameID]; t == nil && w.trace == nil || t != nil && !t.driven {
		return nil
	}
	d := &download{session.Download{ID: begun.GUID, State: "started", Name: safeFileName(begun.SuggestedFilename)}, begun.URL}
	if !strings.HasPrefix(d.url, "http") {
		d.url = "" // a data: URL is the whole file
	}
	w.downloads[d.ID] = d
	if w.trace != nil {
		w.trace.downloads = append(w.trace.downloads, d)
	}
	return d
}

func (w *world) endDownload(progress *proto.BrowserDownloadProgress) *download {
	d := w.downloads[progress.GUID]
	if d == nil {
		return nil
	}
	delete(w.downloads, d.ID)
	d.State, d.Size = "failed", int64(progress.ReceivedBytes)
	if progress.State == "completed" {
		d.State = "completed"
		if dir := w.downloadDir(); dir != "" {
			d.Name = giveName(dir, d.ID, d.Name)
		}
	}
	return d
}

// giveName renames a finished download without replacing a file, and returns its name.
func giveName(dir, current, wanted string) string {
	extension := filepath.Ext(wanted)
	name := wanted
	for n := 2; ; n++ {
		if _, err := os.Lstat(filepath.Join(dir, name)); err != nil {
			break
		}
		name = fmt.Sprintf("%s (%d)%s", strings.TrimSuffix(wanted, extension), n, extension)
	}
	if os.Rename(filepath.Join(dir, current), filepath.Join(dir, name)) != nil {
		return current
	}
	return name
}

func safeFileName(suggested string) string {
	name := strings.Map(func(r rune) rune {
		if r == '/' || r == '\\' || !unicode.IsGraphic(r) {
			return '_'
		}
		return r
	}, suggested)
	return cmp.Or(strings.TrimLeft(name, ".- "), "download")
}

func (w *world) describeDownload(d *download) string {
	switch {
	case d.State == "started":
		return fmt.Sprintf("A download of %s has started and is not finished.", quote(d.Name))
	case d.State == "failed" && w.downloadDir() == "" && !w.screen.attached():
		return fmt.Sprintf("The download of %s was refused: this run has no download folder.", quote(d.Name))
	case d.State == "failed":
		return fmt.Sprintf("The download of %s failed.", quote(d.Name))
	case w.screen.attached():
		return fmt.Sprintf("Downloaded %s (%d bytes) to the browser's own download folder.", quote(d.Name), d.Size)
	}
	return fmt.Sprintf("Downloaded %s (%d bytes) to the run's download folder.", quote(d.Name), d.Size)
}
