package termimg

import (
	"image"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/kitty"

	"github.com/tabstep/tabstep/internal/marks"
	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
)

// style is how a piece of text looks.
type style struct {
	ink, paper rgb
	bold       bool
	target     bool
}

// run is a piece of the page's text, or a stand-in for a control that has none.
type run struct {
	text string
	box  image.Rectangle
	style
	align alignment
	// control is the button or field that holds just this text, if one does.
	control image.Rectangle
	field   bool
	// ref is shown before the text.
	ref string
}

// glyph is what one cell holds, or two if it is wide.
type glyph struct {
	text  string
	width int
	style
	// origin is about where the glyph is on the page; it is empty for a ring or a note.
	origin image.Rectangle
}

func highlight() rgb {
	paint := marks.Highlight()
	return rgb{paint.R, paint.G, paint.B}
}

func middle(box image.Rectangle) image.Point { return box.Min.Add(box.Max).Div(2) }

// textExtent stands in for the viewport of a frame that has no picture.
func textExtent(frame *session.Frame) image.Rectangle {
	extent := image.Rect(0, 0, 1, 1)
	for _, text := range frame.Text {
		extent = extent.Union(text.Box.Rect())
	}
	for _, element := range frame.Elements {
		extent = extent.Union(element.Box.Rect())
	}
	return extent
}

// pageRuns returns the text within the view's crop. With plain set, it spells
// out the controls that a picture would have shown.
func pageRuns(view View, plain bool) []run {
	var runs []run
	for _, text := range view.Frame.Text {
		shown := run{text: text.Text, box: text.Box.Rect(), style: style{ink: rgbOf(text.Color), bold: text.Bold}}
		if shown = shown.croppedTo(view.Crop); strings.TrimSpace(shown.text) != "" {
			runs = append(runs, shown)
		}
	}
	align(runs, view.Crop)
	painted := len(runs)
	for _, element := range view.Frame.Elements {
		box := element.Box.Rect().Intersect(view.Crop)
		if box.Empty() {
			continue
		}
		inside := func(text run) bool { return middle(text.box).In(box) }
		first := slices.IndexFunc(runs[:painted], inside)
		if first >= 0 {
			last := painted - 1
			for !inside(runs[last]) {
				last--
			}
			decorate(&runs[first], &runs[last], element, plain)
		} else {
			stand := run{box: lineThrough(box), style: style{ink: faint()}}
			stand.text = standIn(element, view.Frame.Tree, box.Dx()*view.Cols/view.Crop.Dx(), plain || painted == 0)
			if isField(element) && element.Value == "" && !plain && painted > 0 {
				stand.text, stand.box, stand.control, stand.field = "_", insideField(box), box, true
			}
			first, runs = len(runs), append(runs, stand)
		}
		if view.Refs {
			runs[first].ref += element.Ref
		}
	}
	for i := range runs {
		runs[i].target = middle(runs[i].box).In(view.Target) && runs[i].box.Dx() <= view.Target.Dx()+runs[i].box.Dy()
	}
	return slices.DeleteFunc(runs, func(text run) bool { return text.text == "" && text.ref == "" })
}

// croppedTo keeps the words of which some part is in crop, taking letters to be equally wide.
func (r run) croppedTo(crop image.Rectangle) run {
	visible := r.box.Intersect(crop)
	if visible.Empty() || 2*visible.Dy() < min(r.box.Dy(), crop.Dy()) {
		return run{}
	}
	letters := []rune(r.text)
	from, to := (visible.Min.X-r.box.Min.X)*len(letters)/r.box.Dx(), (visible.Max.X-r.box.Min.X)*len(letters)/r.box.Dx()
	// A field's box may be far wider than its text.
	to = min(len(letters), max(to, 2*(visible.Max.X-r.box.Min.X)/r.box.Dy()))
	inWord := func(at int) bool {
		return at > 0 && at < len(letters) && !unicode.IsSpace(letters[at-1]) && !unicode.IsSpace(letters[at]) && letters[at] < firstIdeograph
	}
	for inWord(from) {
		from--
	}
	for inWord(to) {
		to++
	}
	r.text, r.box = string(letters[from:to]), visible
	return r
}

// firstIdeograph starts the scripts that are written without spaces.
const firstIdeograph = 0x2e80

// glyphs sanitises text and cuts it into what the terminal shows in a cell.
func glyphs(text string, look style) []glyph {
	text = strings.Map(portable, safetext.Line(strings.Join(strings.Fields(text), " ")))
	var all []glyph
	for text != "" {
		cluster, width := ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
		if width > 0 {
			all = append(all, glyph{text: cluster, width: width, style: look})
		}
		text = text[len(cluster):]
	}
	return all
}

// portable drops the joiners, selectors and skin tones on whose width terminals
// disagree, and the character that would show a kitty image.
func portable(letter rune) rune {
	switch {
	case letter == '\u200d', unicode.Is(unicode.Variation_Selector, letter), letter >= 0x1f3fb && letter <= 0x1f3ff:
		return -1
	case letter == kitty.Placeholder:
		return unicode.ReplacementChar
	}
	return letter
}

func (r run) glyphs() []glyph {
	letters := glyphs(r.ref, style{ink: rgb{255, 255, 255}, paper: rgb{0, 82, 204}, bold: true, target: r.target})
	text := glyphs(r.text, r.style)
	if len(letters) > 0 && len(text) > 0 {
		letters = append(letters, glyph{text: " ", width: 1, style: r.style})
	}
	letters = append(letters, text...)
	for i := range letters {
		letters[i].origin = share(r.box, image.Pt(i, 0), image.Pt(len(letters), 1))
	}
	return letters
}
