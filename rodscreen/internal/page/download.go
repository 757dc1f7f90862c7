package page

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/session"
)

// Download is a file that a page is saving, under Context.mu.
type Download struct {
	session.Download
	url string
}

// Downloads saves the files that a context's pages offer.
type Downloads struct {
	context *Context
	// open holds those under way, by id, under Context.mu.
	open map[string]*Download
}

// dir is empty where files are not ours to keep: in a rebuild, and in
// an attached browser, which may be on another machine.
func (s *Downloads) dir() string {
	c := s.context
	if c.Browser.Options.DownloadDir == "" || c.Browser.Options.Attached || c.notLive.Load() {
		return ""
	}
	dir, _ := filepath.Abs(c.Browser.Options.DownloadDir) // empty if there is no working folder
	return dir
}

func (s *Downloads) route(ctx context.Context) {
	c := s.context
	request := proto.BrowserSetDownloadBehavior{Behavior: "deny", BrowserContextID: c.ID, EventsEnabled: true}
	if request.DownloadPath = s.dir(); request.DownloadPath != "" {
		request.Behavior, request.DownloadPath = "allowAndName", cmp.Or(c.Browser.Conn.DownloadStaging, request.DownloadPath)
	} else if c.Browser.Options.Attached && !c.notLive.Load() {
		request.Behavior = "default"
	}
	c.Browser.Conn.Browser().Start(context.WithoutCancel(ctx), request)
}

func (b *Browser) handleDownload(event chrome.Event) {
	var (
		begun    proto.BrowserDownloadWillBegin
		progress proto.BrowserDownloadProgress
	)
	if !event.As(&begun) && (!event.As(&progress) || progress.State == "inProgress") {
		return
	}
	for _, c := range b.Contexts() {
		c.mu.Lock()
		var changed *Download
		if begun.GUID != "" {
			changed = c.Downloads.begin(&begun)
		} else {
			changed = c.Downloads.end(&progress)
		}
		c.mu.Unlock()
		if changed != nil {
			c.log(session.Event{Kind: session.EventDownload, URL: changed.url, Download: new(changed.Download)})
		}
	}
}

func (s *Downloads) begin(begun *proto.BrowserDownloadWillBegin) *Download {
	c := s.context
	// A tab that opens only to download has closed by now.
	if t := c.frames[begun.FrameID]; t == nil && c.trace == nil || t != nil && !t.driven {
		return nil
	}
	d := &Download{session.Download{ID: begun.GUID, State: "started", Name: safeFileName(begun.SuggestedFilename)}, begun.URL}
	if !strings.HasPrefix(d.url, "http") {
		d.url = "" // a data: URL is the whole file
	}
	s.open[d.ID] = d
	if c.trace != nil {
		c.trace.downloads = append(c.trace.downloads, d)
	}
	return d
}

func (s *Downloads) end(progress *proto.BrowserDownloadProgress) *Download {
	d := s.open[progress.GUID]
	if d == nil {
		return nil
	}
	delete(s.open, d.ID)
	d.State, d.Size = "failed", int64(progress.ReceivedBytes)
	if progress.State == "completed" {
		d.State = "completed"
		if dir := s.dir(); dir != "" {
			if staging := s.context.Browser.Conn.DownloadStaging; staging != "" && moveFile(staging, dir, d.ID) != nil {
				d.State = "failed"
				return d
			}
			d.Name = giveName(dir, d.ID, d.Name)
		}
	}
	return d
}

// moveFile moves a file to another folder, which may be on another file system.
func moveFile(from, to, name string) error {
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	from, to = filepath.Join(from, name), filepath.Join(to, name)
	if os.Rename(from, to) == nil {
		return nil
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close() //nolint:errcheck // it is only read
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close(), os.Remove(from))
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

// Describe returns a sentence on how a download stands.
func (s *Downloads) Describe(d Download) string {
	switch {
	case d.State == "started":
		return fmt.Sprintf("A download of %s has started and is not finished.", Quote(d.Name))
	case d.State == "failed" && s.dir() == "" && !s.context.Browser.Options.Attached:
		return fmt.Sprintf("The download of %s was refused: this run has no download folder.", Quote(d.Name))
	case d.State == "failed":
		return fmt.Sprintf("The download of %s failed.", Quote(d.Name))
	case s.context.Browser.Options.Attached:
		return fmt.Sprintf("Downloaded %s (%d bytes) to the browser's own download folder.", Quote(d.Name), d.Size)
	}
	return fmt.Sprintf("Downloaded %s (%d bytes) to the run's download folder.", Quote(d.Name), d.Size)
}
