package browseruse

import (
	"cmp"
	"image"
	"strings"

	"github.com/tabstep/tabstep/internal/formats/foreign"
	"github.com/tabstep/tabstep/session"
)

// element is what an action pointed at. Pairs of fields are the older and the newer name.
type element struct {
	TagName     string            `json:"tag_name"`
	NodeName    string            `json:"node_name"`
	XPath       string            `json:"xpath"`
	NewXPath    string            `json:"x_path"`
	CSSSelector string            `json:"css_selector"`
	Name        string            `json:"ax_name"`
	Attributes  map[string]scalar `json:"attributes"`

	// Only these older fields say where the element was in the screenshot. The
	// newer "bounds" come with neither the scroll position nor the pixel ratio.
	Place *struct {
		extent
		TopLeft struct{ X, Y number } `json:"top_left"`
	} `json:"viewport_coordinates"`
	Viewport *extent `json:"viewport_info"`
}

type extent struct{ Width, Height number }

func (e extent) size() image.Point {
	return image.Pt(foreign.Pixel(float64(e.Width)), foreign.Pixel(float64(e.Height)))
}

func (e *element) attribute(name string) string { return string(e.Attributes[name]) }

func (e *element) tag() string { return strings.ToLower(cmp.Or(e.TagName, e.NodeName)) }

func (e *element) target() *session.Target {
	target := &session.Target{Selector: e.selector(), Link: e.attribute("href"), Element: session.Element{
		Role:     cmp.Or(e.attribute("role"), e.role()),
		Name:     cmp.Or(e.Name, e.attribute("aria-label"), e.attribute("placeholder"), e.attribute("title"), e.attribute("alt")),
		Password: strings.EqualFold(e.attribute("type"), "password"),
	}}
	if target.Name == "" { // the selector says more than a bare role
		target.Role = ""
	}
	if e.Place != nil && e.Viewport != nil {
		size := e.Place.size()
		target.Box = session.Box{X: foreign.Pixel(float64(e.Place.TopLeft.X)), Y: foreign.Pixel(float64(e.Place.TopLeft.Y)), Width: size.X, Height: size.Y}
	}
	return target
}

func (e *element) role() string {
	switch kind := strings.ToLower(e.attribute("type")); {
	case e.tag() == "a":
		return "link"
	case e.tag() == "select":
		return "combobox"
	case e.tag() != "input" && e.tag() != "textarea":
		return e.tag()
	case kind == "checkbox" || kind == "radio":
		return kind
	case kind == "submit" || kind == "button" || kind == "reset":
		return "button"
	case kind == "search":
		return "searchbox"
	}
	return "textbox"
}

// selector returns CSS for the element: by its id, as recorded, or from its XPath.
func (e *element) selector() string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	if id := e.attribute("id"); id != "" && strings.Contains(letters, id[:1]) && strings.Trim(id, letters+"-0123456789") == "" {
		return "#" + id
	}
	path := strings.TrimPrefix(cmp.Or(e.XPath, e.NewXPath), "/")
	if e.CSSSelector != "" || strings.ContainsAny(path, "@(") || strings.HasPrefix(path, "/") {
		return e.CSSSelector
	}
	return strings.NewReplacer("/", " > ", "[", ":nth-of-type(", "]", ")").Replace(path)
}
