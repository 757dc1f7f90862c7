package session

import (
	"image"
	"strings"
	"time"
)

// FrameID numbers a run's frames from 1. Zero means none.
type FrameID int

// Frame is what the page looked like at one moment. It is immutable once the
// session has it. Text that a backend shortens ends in "…", which lets the
// session mask a secret that was cut.
type Frame struct {
	ID FrameID   `json:"id"` // set by the session
	At time.Time `json:"at"`
	// Picture has one pixel for each viewport pixel, and no marks. It is nil
	// where an imported recording had no image.
	Picture *Picture `json:"-"`

	URL   string `json:"url"`
	Title string `json:"title,omitempty"`
	Tabs  []Tab  `json:"tabs,omitempty"`

	// Elements are the visible interactive elements, in document order.
	Elements []Element `json:"elements,omitempty"`
	// Tree is the compact accessibility tree that agents read, in lines such as
	// `button "Save" [E4]`. It says where it was cut and how to read on.
	Tree string `json:"tree,omitempty"`
	// TreeFormat names the rules by which the backend wrote Tree. Two trees of
	// one page are equal only if this is.
	TreeFormat string `json:"tree_format,omitempty"`
	// Text is all text painted in the viewport, in document order, with the
	// values that fields other than password fields show.
	Text []TextBox `json:"text,omitempty"`

	// Inputs are the page's form fields, in view or not, with their values in
	// clear. The session reads and removes them: they are never shown or stored.
	Inputs []Input `json:"-"`

	Dialog *PageDialog `json:"dialog,omitempty"`
	// Problem says why the page could not be read, such as a crashed renderer.
	// Picture is then the last one known.
	Problem string `json:"problem,omitempty"`
	// State maps what a rewind must restore and pixels do not show ("form
	// values", "storage", "cookies", "scroll") to a digest of it. An aspect that
	// could not be read is absent.
	State map[string]string `json:"state,omitempty"`
}

// VisibleText returns the frame's text, a line for each box.
func (f *Frame) VisibleText() string {
	lines := make([]string, len(f.Text))
	for i, box := range f.Text {
		lines[i] = box.Text
	}
	return strings.Join(lines, "\n")
}

// Box is a rectangle in viewport pixels.
type Box struct {
	X      int `json:"x"`
	Y      int `json:"y"`
	Width  int `json:"w"`
	Height int `json:"h"`
}

// Rect returns the box as an image rectangle.
func (b Box) Rect() image.Rectangle { return image.Rect(b.X, b.Y, b.X+b.Width, b.Y+b.Height) }

// TextBox is a run of text on one line.
type TextBox struct {
	Text  string `json:"text"`
	Box   Box    `json:"box"`
	Color uint32 `json:"color,omitempty"` // 0xRRGGBB
	Bold  bool   `json:"bold,omitempty"`
}

// Tab is one open page. Its ID is never reused along a path, and survives a rewind.
type Tab struct {
	ID     string `json:"id"`
	URL    string `json:"url"`
	Title  string `json:"title,omitempty"`
	Active bool   `json:"active,omitempty"`
}

// PageDialog is an open alert, confirm, prompt or beforeunload dialog.
type PageDialog struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	Default string `json:"default,omitempty"`
}

// Element is something on the page that can be acted on.
type Element struct {
	Ref      string `json:"ref,omitempty"` // E0, E1, …; stable until the page navigates
	Role     string `json:"role"`
	Name     string `json:"name,omitempty"`
	Value    string `json:"value,omitempty"` // never a password
	Box      Box    `json:"box"`
	Password bool   `json:"password,omitempty"`
	// Row is the text around the element, with " | " between cells. It is set
	// only if other elements have the same role and name.
	Row string `json:"row,omitempty"`
}

// String describes the element as `button "Save"`, or `button "Delete" in row "Taxes"`.
func (e Element) String() string {
	return Place{Role: e.Role, Name: e.Name, Row: e.Row}.String()
}

// Target is the element that an action will really reach.
type Target struct {
	Element
	// Handle identifies the node in the live page, for the backend alone.
	Handle string `json:"-"`
	// Selector is a CSS selector that matches this element alone and should
	// outlast a reload; empty if there is none.
	Selector string `json:"selector,omitempty"`
	// Nth counts, from 0, the earlier elements with the same role and name.
	Nth int `json:"nth,omitempty"`
	// Ambiguous is set if role, name and Row together also describe another element.
	Ambiguous bool `json:"ambiguous,omitempty"`
	// Replaces is the text that this action, by typing, will overwrite. It is never a password.
	Replaces string `json:"replaces,omitempty"`
	// FrameURL is the address of the document that holds the element.
	FrameURL string `json:"frame_url,omitempty"`
	// Link is where a link leads, or where the element's form is sent.
	Link string `json:"link,omitempty"`
	// Submits is set if this action, on this element, submits a form.
	Submits bool `json:"submits,omitempty"`
	// Payment is set for a card number, expiry, security code or account field.
	Payment bool `json:"payment,omitempty"`
}
