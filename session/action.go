package session

import (
	"fmt"
	"strconv"
	"strings"
)

// Action is one thing to do, in the JSON form that scripts, models and
// operators write. Read it from outside text with [ParseAction].
type Action struct {
	Kind Kind `json:"action"`

	// At most one way to point: Target (a ref), Selector (CSS), Name with an
	// optional Role, or X and Y (viewport pixels).
	Target   string `json:"target,omitempty"`
	Selector string `json:"selector,omitempty"`
	Name     string `json:"name,omitempty"`
	Role     string `json:"role,omitempty"`
	X        *int   `json:"x,omitempty"`
	Y        *int   `json:"y,omitempty"`
	// Row and Frame narrow down what Selector, Name or Role matches; see [Place].
	Row   string `json:"row,omitempty"`
	Frame string `json:"frame,omitempty"`
	// Timeout is how many seconds to wait for the element to be shown and enabled.
	Timeout float64 `json:"timeout,omitempty"`

	// Value is the text, key, option, URL, scroll distance, seconds, query,
	// expression, dialog verdict or final answer, by Kind.
	Value string `json:"value,omitempty"`

	Until     string   `json:"until,omitempty"`     // wait: a text to appear; Value is then the time-out
	Modifiers string   `json:"modifiers,omitempty"` // pointer kinds: "ctrl+shift"
	Direction string   `json:"direction,omitempty"` // scroll: up, down, left, right; a negative Value reverses it
	Repeat    int      `json:"repeat,omitempty"`    // press
	Duration  float64  `json:"duration,omitempty"`  // hold_key, seconds
	To        *Place   `json:"to,omitempty"`        // left_click_drag: where to drop
	Drop      string   `json:"drop,omitempty"`      // left_click_drag: before or after the element in To
	Region    []int    `json:"region,omitempty"`    // zoom: x0, y0, x1, y1
	Filter    string   `json:"filter,omitempty"`    // read_page: interactive or all
	Depth     int      `json:"depth,omitempty"`     // read_page
	Offset    int      `json:"offset,omitempty"`    // read_page, get_page_text: where to read on
	Paths     []string `json:"paths,omitempty"`     // file_upload
	Answer    string   `json:"answer,omitempty"`    // dialog: the text for a prompt
	Tab       string   `json:"tab,omitempty"`       // the tab to act in, switch to or close

	Reason string `json:"reason,omitempty"`
}

// Place points at an element or a spot, in the ways that an [Action] does.
type Place struct {
	Target   string `json:"target,omitempty"`
	Selector string `json:"selector,omitempty"`
	Name     string `json:"name,omitempty"`
	Role     string `json:"role,omitempty"`
	X        *int   `json:"x,omitempty"`
	Y        *int   `json:"y,omitempty"`
	// Row picks one of several matches by its [Element.Row].
	Row string `json:"row,omitempty"`
	// Frame limits the matches to one document: "top", or a frame by its position
	// from 0, as in "1", or "1.0" for the first frame within that.
	Frame string `json:"frame,omitempty"`
	// DX and DY move the end of a drag from the middle of its element, in pixels.
	DX int `json:"dx,omitempty"`
	DY int `json:"dy,omitempty"`
}

// Place returns where the action points; it is zero if it points nowhere.
func (a Action) Place() Place {
	return Place{Target: a.Target, Selector: a.Selector, Name: a.Name, Role: a.Role, X: a.X, Y: a.Y, Row: a.Row, Frame: a.Frame}
}

// IsZero reports whether p points nowhere.
func (p Place) IsZero() bool { return p == Place{} }

// String describes the place as it was written.
func (p Place) String() string {
	if p.Row != "" {
		return p.element() + " in row " + quote(p.Row)
	}
	return p.element()
}

func (p Place) element() string {
	switch {
	case p.Target != "":
		return p.Target
	case p.Selector != "":
		return p.Selector
	case p.Name != "":
		return strings.TrimSpace(p.Role + " " + quote(p.Name))
	case p.X != nil && p.Y != nil:
		return fmt.Sprintf("(%d, %d)", *p.X, *p.Y)
	}
	return p.Role
}

// Number returns Value as a number, or fallback if it is absent.
func (a Action) Number(fallback float64) float64 {
	number, err := strconv.ParseFloat(a.Value, 64)
	if err != nil {
		return fallback
	}
	return number
}

// IsHistory reports whether the action is a navigate to back, forward or reload.
func (a Action) IsHistory() bool {
	return a.Kind == Navigate && (a.Value == "back" || a.Value == "forward" || a.Value == "reload")
}

// headline describes the action in one line, with where standing for its place.
func (a Action) headline(where string) string {
	words := plainWords
	if own := a.Kind.spec().words; own != nil {
		words = own
	}
	return joinNonEmpty(" ", string(a.Kind), joinNonEmpty(" ", words(a, where)...), prefixed("tab ", a.Tab))
}

// prefixed returns nothing if text is empty.
func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

func plainWords(a Action, where string) []string {
	words := []string{a.Modifiers, where, a.Value}
	if a.To != nil {
		words = append(words, "to", a.Drop, a.To.String())
	}
	return words
}

func textWords(a Action, where string) []string {
	return []string{quote(a.Value), prefixed("in ", where)}
}

func keyWords(a Action, where string) []string {
	return []string{a.Direction, a.Value, prefixed("on ", where)}
}

func waitWords(a Action, _ string) []string {
	if a.Until != "" {
		return []string{"until", quote(a.Until)}
	}
	return []string{fmt.Sprintf("%gs", a.Number(1))}
}

func uploadWords(a Action, where string) []string {
	return []string{strings.Join(a.Paths, ", "), prefixed("to ", where)}
}
