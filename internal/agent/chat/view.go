package chat

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/internal/marks"
	"github.com/tabstep/tabstep/session"
)

const (
	observeMarks  = "marks"
	observeTree   = "tree"
	observeBoth   = "both"
	observePixels = "pixels"

	coordsPixels     = "pixels"
	coordsNormalized = "normalized"

	maxImageWidth   = 1280
	normalizedRange = 1000
	// Some models answer in pixels of the image as their server resizes it: to
	// whole patches, and to about a megapixel. An image that already is like
	// that passes unchanged.
	patchSize    = 28
	maxPatchArea = 1280 * patchSize * patchSize
)

var (
	resizingFamilies   = regexp.MustCompile(`qwen[-_]?2[._-]?5[-_]?vl|ui[-_]?tars[-_]?1[._-]?5|fara([-_:]?7b|$|:)|holo[-_]?1`)
	normalizedFamilies = regexp.MustCompile(`qwen[-_]?2[-_]?vl|qwen[-_]?3|ui[-_]?tars|gemini|holo[-_]?[2-9]|fara[-_]?1[._-]?5`)
)

// viewOptions say how a model is shown pages, and which coordinates it writes.
type viewOptions struct {
	observe    string
	normalized bool
	patches    bool
}

func newViewOptions(model, observe, coords string) (viewOptions, error) {
	model, coords = strings.ToLower(model), strings.ToLower(coords)
	chosen := viewOptions{observe: cmp.Or(strings.ToLower(observe), observeBoth), patches: resizingFamilies.MatchString(model)}
	if !slices.Contains([]string{observeMarks, observeTree, observeBoth, observePixels}, chosen.observe) {
		return chosen, fmt.Errorf("unknown --observe %q; use marks, tree, both or pixels", observe)
	}
	switch coords {
	case "":
		chosen.normalized = !chosen.patches && normalizedFamilies.MatchString(model)
	case coordsNormalized, "normalised":
		chosen.normalized = true
	case coordsPixels:
	default:
		return chosen, fmt.Errorf("unknown --coords %q; use pixels or normalized", coords)
	}
	return chosen, nil
}

// view is one frame as the model gets it.
type view struct {
	tree, marked bool
	normalized   bool
	// image is nil if none is sent, and space is then zero.
	image []byte
	space llm.Space
}

func (s viewOptions) view(frame *session.Frame, noImages bool) (view, error) {
	treeOnly := s.observe == observeTree
	if noImages && !treeOnly && s.observe != observeBoth {
		return view{}, errors.New("this model takes no images; pass --observe tree, or choose a vision model")
	}
	nothingToRead := strings.TrimSpace(frame.Tree) == "" || len(frame.Elements)+len(frame.Text) == 0
	if noImages || frame.Picture == nil || treeOnly && !nothingToRead {
		return view{tree: true}, nil
	}
	shown := view{tree: treeOnly || s.observe == observeBoth, marked: s.observe != observePixels, normalized: s.normalized}
	viewport, err := llm.Size(frame)
	if err != nil {
		return view{}, err
	}
	picture := frame.Picture
	if shown.marked {
		pixels, err := marks.Draw(frame)
		if err != nil {
			return view{}, err
		}
		picture = session.PictureFromImage(pixels)
	}
	var size image.Point
	size, shown.space = s.scale(viewport)
	shown.image, err = llm.Encode(picture, image.Rectangle{Max: viewport}, size)
	return shown, err
}

// Scale returns the function that gives, for a viewport, the size of a model's
// screenshot and its coordinates. coords may be empty for the model's default.
func Scale(model, coords string) (func(viewport image.Point) (image.Point, llm.Space), error) {
	options, err := newViewOptions(model, observePixels, coords)
	return options.scale, err
}

func (s viewOptions) scale(viewport image.Point) (size image.Point, space llm.Space) {
	size = s.imageSize(viewport)
	if s.normalized {
		return size, llm.Space{Viewport: viewport, Model: image.Pt(normalizedRange, normalizedRange)}
	}
	return size, llm.Space{Viewport: viewport, Model: size}
}

func (s viewOptions) imageSize(viewport image.Point) image.Point {
	bounds := image.Pt(maxImageWidth, viewport.Y)
	if !s.patches {
		return llm.Fit(viewport, bounds, math.MaxInt32)
	}
	size := llm.Fit(viewport, bounds, maxPatchArea).Div(patchSize)
	return image.Pt(max(1, size.X), max(1, size.Y)).Mul(patchSize)
}
