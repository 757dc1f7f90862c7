package termimg

import (
	"image"
	"regexp"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/session"
)

// lineThrough returns a box as high as a line of text, in the middle of box.
func lineThrough(box image.Rectangle) image.Rectangle {
	const half = 10
	return box.Intersect(image.Rect(box.Min.X, middle(box).Y-half, box.Max.X, middle(box).Y+half))
}

// insideField returns where a field's text starts, past its padding.
func insideField(box image.Rectangle) image.Rectangle {
	text := box.Inset(min(box.Dx(), box.Dy()) / 4)
	text.Max.X = text.Min.X + (text.Dx()+1)/2
	return text
}

func faint() rgb { return rgb{128, 128, 128} }

// decorate marks the text of a control, from its first run to its last.
func decorate(first, last *run, element session.Element, plain bool) {
	box := element.Box.Rect()
	if field := isField(element) || element.Role == "combobox"; field && first == last && first.box.Dx() >= box.Dx()-4 {
		first.box = insideField(first.box) // a field's value is recorded with the box of the whole field
	}
	if isField(element) && element.Value == "" && !element.Password { // a placeholder
		if first.ink = faint(); plain {
			last.text += "_"
		}
	}
	if padded := first.box.Dx() < box.Dx()-4; first == last && padded {
		if first.align = alignLeft; near(middle(first.box).X, middle(box).X) {
			first.align = alignCenter
		}
		if box.Dy() <= 3*first.box.Dy() {
			first.control, first.field = box, isField(element) || element.Role == "combobox"
		}
	}
	if element.Role == "combobox" {
		last.text = strings.TrimRight(last.text, " ") + " ▾"
	}
	if plain && (element.Role == "button" || element.Role == "combobox" || isField(element)) {
		first.text = "[" + strings.TrimLeft(first.text, " ")
		last.text = strings.TrimRight(last.text, " ") + "]"
	}
}

func isField(element session.Element) bool {
	return element.Password || element.Role == "textbox" || element.Role == "searchbox" || element.Role == "spinbutton"
}

// standIn spells a control that shows no text and is width cells wide.
func standIn(element session.Element, tree string, width int, named bool) string {
	switch {
	case element.Role == "checkbox" || element.Role == "switch":
		return "[" + tick(element.Ref, tree) + "]"
	case element.Role == "radio":
		return "(" + tick(element.Ref, tree) + ")"
	case isField(element) && element.Value != "" && !element.Password:
		return "[" + element.Value + "]"
	case isField(element):
		return "[" + strings.Repeat("_", max(1, width-3)) + "]"
	case named && element.Name != "":
		return "[" + element.Name + "]"
	}
	return ""
}

var quotedPattern = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"`)

// tick reads from the element tree whether a control is checked, and never guesses.
func tick(ref, tree string) string {
	mark := "[" + ref + "]"
	for text := range strings.Lines(tree) {
		if !strings.Contains(text, mark) {
			continue
		}
		_, states, _ := strings.Cut(quotedPattern.ReplaceAllString(text, ""), mark)
		switch words := strings.Fields(states); {
		case slices.Contains(words, "checked"):
			return "x"
		case slices.Contains(words, "unchecked"):
			return " "
		}
	}
	return "?"
}
