package playwright

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"io/fs"
	"slices"
	"sort"

	"github.com/tabstep/tabstep/internal/formats/foreign"
	"github.com/tabstep/tabstep/internal/formats/intake"
	"github.com/tabstep/tabstep/session"
)

type timed[Value any] struct {
	at    float64
	value Value
}

// timeline is how one aspect of a page changed.
type timeline[Value any] []timed[Value]

func (t timeline[Value]) sort() {
	slices.SortStableFunc(t, func(a, b timed[Value]) int { return cmp.Compare(a.at, b.at) })
}

// count returns how many entries are not after moment.
func (t timeline[Value]) count(moment float64) int {
	return sort.Search(len(t), func(i int) bool { return t[i].at > moment })
}

// asOf returns the latest entry that is not after moment, or zero.
func (t timeline[Value]) asOf(moment float64) timed[Value] {
	if count := t.count(moment); count > 0 {
		return t[count-1]
	}
	return timed[Value]{}
}

// picture is an image file and the viewport that it shows, often scaled down.
type picture struct {
	name     string
	viewport image.Point
}

// page is what is known of one tab over time.
type page struct {
	images              timeline[picture]
	urls, titles, trees timeline[string]
}

func (t *trace) page(id string) *page {
	if t.pages[id] == nil {
		t.pages[id] = &page{}
	}
	return t.pages[id]
}

func (p *page) sort() {
	p.images.sort()
	p.urls.sort()
	p.titles.sort()
	p.trees.sort()
}

// look is a page at one moment. Equal looks share a frame.
type look struct {
	picture
	url, title, tree string
}

func (p *page) lookAt(moment float64) look {
	seen := look{picture: p.images.asOf(moment).value, url: p.urls.asOf(moment).value}
	// A title or a tree counts only on the address where it was read.
	current := func(text timeline[string]) string {
		if entry := text.asOf(moment); p.urls.asOf(entry.at).value == seen.url {
			return entry.value
		}
		return ""
	}
	seen.title, seen.tree = current(p.titles), current(p.trees)
	return seen
}

func (l look) shot(files fs.FS, at float64) foreign.Shot {
	shot := foreign.Shot{Frame: session.Frame{At: foreign.Time(at), URL: l.url, Title: l.title, Tree: l.tree}, Viewport: l.viewport}
	if l.name != "" {
		shot.Image = func() ([]byte, error) {
			data, err := intake.ReadFile(files, l.name)
			if errors.Is(err, fs.ErrNotExist) {
				err = fmt.Errorf("the trace names %s but does not hold it", l.name)
			}
			return data, err
		}
	}
	return shot
}
