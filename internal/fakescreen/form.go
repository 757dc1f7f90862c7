package fakescreen

import (
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/session"
)

// part is one of the form's controls.
type part int

const (
	nothing part = iota
	textBox
	button
)

// form is the whole state of the screen.
type form struct {
	value string
	focus part
	// selected is set while the next key replaces the value.
	selected  bool
	submitted bool
	// pressed is where the mouse button went down.
	pressed part
}

func (f form) element(p part) session.Element {
	if p == textBox {
		return session.Element{Ref: "E0", Role: "textbox", Name: "Text", Value: f.value, Box: session.Box{X: 20, Y: 60, Width: 280, Height: 40}}
	}
	return session.Element{Ref: "E1", Role: "button", Name: "Submit", Box: session.Box{X: 20, Y: 120, Width: 140, Height: 40}}
}

func (p part) selectors() []string {
	if p == textBox {
		return []string{"#text", "input"}
	}
	return []string{"#submit", "button"}
}

const controls = `the screen has textbox "Text" [E0] and button "Submit" [E1]`

// locate returns nothing, and no error, for a point on the background.
func (f form) locate(action session.Action) (part, error) {
	place := action.Place()
	if place.IsZero() {
		return f.keyboardTarget(action.Kind), nil
	}
	if place.X != nil && !image.Pt(*place.X, *place.Y).In(image.Rect(0, 0, Width, Height)) {
		return nothing, session.Miss(fmt.Sprintf("%s is outside the %dx%d screen.", place, Width, Height))
	}
	for _, p := range []part{textBox, button} {
		if f.isAt(p, place) {
			return p, nil
		}
	}
	if place.X != nil {
		return nothing, nil
	}
	return nothing, session.Miss(fmt.Sprintf("There is no element %s; %s.", place, controls))
}

// keyboardTarget gives text to the only text box, focused or not.
func (f form) keyboardTarget(kind session.Kind) part {
	switch kind {
	case session.Type:
		return textBox
	case session.Press, session.HoldKey:
		return f.focus
	}
	return nothing
}

func (f form) isAt(p part, place session.Place) bool {
	element := f.element(p)
	switch {
	case place.X != nil:
		return image.Pt(*place.X, *place.Y).In(element.Box.Rect())
	case place.Target != "":
		return place.Target == element.Ref
	case place.Selector != "":
		return slices.Contains(p.selectors(), place.Selector)
	}
	return (place.Name == "" || strings.EqualFold(place.Name, element.Name)) && (place.Role == "" || place.Role == element.Role)
}

func (f form) target(p part, action session.Action) *session.Target {
	after := f
	after.submitted = false
	_, _ = after.do(action) // a miss submits nothing
	element := f.element(p)
	return &session.Target{Element: element, Handle: element.Ref, Selector: p.selectors()[0], FrameURL: URL, Submits: after.submitted}
}

func (f form) tree() string {
	lines := []string{`heading "` + title + `"`, fmt.Sprintf(`textbox "Text" [E0] value=%q`, f.value), `button "Submit" [E1]`}
	if f.submitted {
		lines = append(lines, `status "`+submittedText+`"`)
	}
	return strings.Join(lines, "\n")
}

func (f form) text() string {
	return (&session.Frame{Text: f.textBoxes()}).VisibleText()
}
