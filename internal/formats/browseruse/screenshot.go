package browseruse

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/tabstep/tabstep/internal/formats/foreign"
	"github.com/tabstep/tabstep/internal/formats/intake"
	"github.com/tabstep/tabstep/session"
)

func (i item) shot(folder fs.FS) foreign.Shot {
	page := i.State
	shot := foreign.Shot{Frame: session.Frame{At: i.started(), URL: page.URL, Title: page.Title}}
	found := false
	for _, open := range page.Tabs {
		active := !found && open.URL == page.URL
		found = found || active
		shot.Tabs = append(shot.Tabs, session.Tab{ID: string(cmp.Or(open.TabID, open.TargetID, open.PageID)), URL: open.URL, Title: open.Title, Active: active})
	}
	for _, touched := range page.Elements {
		if touched != nil && touched.Viewport != nil {
			shot.Viewport = touched.Viewport.size()
		}
	}
	switch {
	case page.Screenshot != "":
		shot.Image = func() ([]byte, error) { return inlineImage(page.Screenshot) }
	case page.ScreenshotPath != "":
		shot.Image = func() ([]byte, error) { return imageBeside(folder, page.ScreenshotPath) }
	}
	return shot
}

func inlineImage(encoded string) ([]byte, error) {
	if _, payload, isURL := strings.Cut(encoded, ";base64,"); isURL {
		encoded = payload
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=\n"))
	if err != nil {
		return nil, fmt.Errorf("the screenshot in the history is damaged (%w)", err)
	}
	return data, nil
}

// imageBeside looks in folder for ever shorter ends of a recorded path, which
// is usually of a temporary folder on another machine and is never opened itself.
func imageBeside(folder fs.FS, recorded string) ([]byte, error) {
	const deepest = 4
	names := strings.Split(path.Clean(strings.ReplaceAll(recorded, `\`, "/")), "/")
	for count := min(len(names), deepest); count > 0; count-- {
		if data, err := intake.ReadFile(folder, path.Join(names[len(names)-count:]...)); err == nil {
			return data, nil
		}
	}
	return nil, fmt.Errorf("%s is not beside the history; its screenshots folder belongs there", names[len(names)-1])
}
