package dom

import (
	"math"

	"github.com/tabstep/tabstep/session"
)

// Point is a position in viewport pixels.
type Point struct{ X, Y float64 }

// Rect is a rectangle in viewport pixels.
type Rect struct{ X, Y, W, H float64 }

// Empty reports whether the rectangle is too small to see or to hit.
func (r Rect) Empty() bool { return r.W < 1 || r.H < 1 }

// Intersect returns the part that both share.
func (r Rect) Intersect(other Rect) Rect {
	x, y := max(r.X, other.X), max(r.Y, other.Y)
	return Rect{x, y, max(0, min(r.X+r.W, other.X+other.W)-x), max(0, min(r.Y+r.H, other.Y+other.H)-y)}
}

func (r Rect) union(other Rect) Rect {
	if r.Empty() {
		return other
	}
	x, y := min(r.X, other.X), min(r.Y, other.Y)
	return Rect{x, y, max(r.X+r.W, other.X+other.W) - x, max(r.Y+r.H, other.Y+other.H) - y}
}

// Holds reports whether the point lies inside.
func (r Rect) Holds(p Point) bool { return p.X >= r.X && p.X < r.X+r.W && p.Y >= r.Y && p.Y < r.Y+r.H }

// Encloses reports whether all of other lies inside.
func (r Rect) Encloses(other Rect) bool {
	return other.X >= r.X && other.Y >= r.Y && other.X+other.W <= r.X+r.W && other.Y+other.H <= r.Y+r.H
}

// Center returns the middle.
func (r Rect) Center() Point { return r.at(0.5, 0.5) }

func (r Rect) at(across, down float64) Point {
	return Point{math.Floor(r.X + r.W*across), math.Floor(r.Y + r.H*down)}
}

// Round returns the nearest box of whole pixels.
func (r Rect) Round() session.Box {
	x, y := math.Round(r.X), math.Round(r.Y)
	return session.Box{X: int(x), Y: int(y), Width: int(math.Round(r.X+r.W) - x), Height: int(math.Round(r.Y+r.H) - y)}
}

// toViewport converts a snapshot's rectangle to viewport pixels.
func (d *Document) toViewport(r Rect) Rect {
	return Rect{d.View.X + r.X*d.scale - d.Scroll.X, d.View.Y + r.Y*d.scale - d.Scroll.Y, r.W * d.scale, r.H * d.scale}
}

// FromClient converts a rectangle as the document's own scripts measure it.
func (d *Document) FromClient(r Rect) Rect {
	return Rect{d.View.X + r.X*d.css, d.View.Y + r.Y*d.css, r.W * d.css, r.H * d.css}
}

// ToPage converts a point to CSS pixels from the document's top left corner.
func (d *Document) ToPage(p Point) Point {
	return Point{(p.X - d.View.X + d.Scroll.X) / d.css, (p.Y - d.View.Y + d.Scroll.Y) / d.css}
}

// localRoot returns the outermost document in the same renderer.
func (d *Document) localRoot() *Document {
	for d.Owner != nil && d.Owner.Doc.Source == d.Source {
		d = d.Owner.Doc
	}
	return d
}

// Face returns the element that represents n on screen: n itself, the widget
// around a hidden input, or the label of a control that CSS hides.
func (n *Node) Face() *Node {
	const smallest = 3
	if n.widget != nil {
		return n.widget
	}
	if n.shown && n.Box.W >= smallest && n.Box.H >= smallest && n.Box.X+n.Box.W+n.Doc.Scroll.X > n.Doc.View.X {
		return n
	}
	if kind := n.InputType(); kind == "checkbox" || kind == "radio" || kind == "file" {
		for _, label := range n.Doc.labels[n] {
			if label.shown && !label.Box.Empty() {
				return label
			}
		}
	}
	return n
}

// Rendered reports whether the node takes up room, in or out of the viewport.
func (n *Node) Rendered() bool {
	face := n.Face()
	return face.shown && !face.Box.Empty()
}

// Visible returns the part of the node that the viewport and its panes show.
func (n *Node) Visible() Rect {
	face := n.Face()
	if !face.shown {
		return Rect{}
	}
	return face.Box.Intersect(face.clip)
}

// Points returns places to click the node at, the best first.
func (n *Node) Points() []Point {
	area := n.Visible()
	if area.Empty() {
		return nil
	}
	points := []Point{area.Center()}
	// The middle of a link that wraps may lie between its lines.
	if text := n.Face().first(func(at *Node) bool { return at.shown && at.layout != nil && len(at.layout.lines) > 0 }); text != nil {
		if line := text.Doc.toViewport(text.layout.lines[0].bounds).Intersect(area); !line.Empty() {
			points = append(points, line.Center())
		}
	}
	for _, down := range []float64{0.5, 0.1, 0.9} {
		points = append(points, area.at(0.06, down), area.at(0.94, down))
	}
	return append(points, area.at(0.5, 0.1), area.at(0.5, 0.9), area.at(0.28, 0.5), area.at(0.72, 0.5))
}

// Receives reports whether a click on hit reaches n, directly or by its label.
func (n *Node) Receives(hit *Node) bool {
	if n.Tag == "#text" { // a hit test gives the element around a text
		return hit == n.Parent.Closest(func(at *Node) bool { return at.layout != nil })
	}
	if n.Contains(hit) || n.widget != nil && n.widget.Contains(hit) {
		return true
	}
	for _, label := range n.Doc.labels[n] {
		if label.Contains(hit) {
			return true
		}
	}
	return false
}
