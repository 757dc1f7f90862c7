package dom

import (
	"slices"
	"strconv"
	"strings"
)

// Page is a tab's documents, joined and laid out in its viewport. It is not
// safe for concurrent use.
type Page struct {
	Main      *Document
	Documents []*Document
	// Nodes and Controls, the interactive ones, are in document order.
	Nodes, Controls []*Node
	// Focus is the focused element. The caller sets it, since a snapshot does not say.
	Focus *Node
	// OpenSelect is the drop-down whose list is showing; see [Page.Unfold].
	OpenSelect *Node
	// Zoom is the viewport's pixels for each CSS pixel.
	Zoom float64

	byName      map[roleAndName][]*Node
	byKey       map[Key]*Node
	deviceScale float64
}

// Scaling relates a snapshot's pixels to the viewport's.
type Scaling struct {
	// Device is the snapshot's pixels for each CSS pixel, and Zoom the viewport's.
	Device, Zoom float64
	// Offset is how far a zoomed page is panned within its layout, in CSS pixels.
	Offset Point
}

// Compose lays out a tab. Every frame's document must be embedded, and its
// element's Inner set.
func Compose(main *Document, viewport Rect, scaling Scaling) *Page {
	p := &Page{Main: main, Zoom: scaling.Zoom, byKey: map[Key]*Node{}, deviceScale: scaling.Device}
	main.View, main.scale = viewport, scaling.Zoom/scaling.Device
	main.Scroll = Point{main.Scroll.X + scaling.Offset.X*scaling.Device, main.Scroll.Y + scaling.Offset.Y*scaling.Device}
	p.visitDocument(main, inherited{flow: viewport})
	for _, document := range p.Documents {
		document.linkLabels()
	}
	p.findWidgets()
	classify(main.Root, false)
	p.listControls()
	return p
}

func (p *Page) listControls() {
	p.byName = nil
	p.Controls = slices.DeleteFunc(slices.Clone(p.Nodes), func(n *Node) bool { return !n.Interactive })
}

// Empty reports whether the page holds only what a browser gives every document.
func (p *Page) Empty() bool {
	return p.Main.Root.first(func(n *Node) bool { return !n.Is("html", "head", "body") }) == nil
}

// Path says where the document is: "top", or its frame's position among those
// of the document around it, from 0, after that document's own path, as in "1.0".
func (d *Document) Path() string {
	if d.Owner == nil {
		return "top"
	}
	position := 0
	for _, other := range d.page.Documents {
		if other.Owner != nil && other.Owner.Doc == d.Owner.Doc && other.Owner.order < d.Owner.order {
			position++
		}
	}
	return strings.TrimPrefix(d.Owner.Doc.Path()+"."+strconv.Itoa(position), "top.")
}

// Node returns the node with that key, or nil.
func (p *Page) Node(key Key) *Node { return p.byKey[key] }

// inherited is what a node gets from its ancestors: a clip rectangle for each
// CSS positioning scheme, and whether an ancestor hides it.
type inherited struct {
	flow, absolute, fixed Rect
	hidden, transparent   bool
}

func (p *Page) visitDocument(document *Document, from inherited) {
	if owner := document.Owner; owner != nil {
		document.View, document.scale = owner.Doc.localRoot().FromClient(owner.Inner), owner.Doc.scale
		if root := document.Root.layout; root != nil && root.bounds.W > 0 && !document.View.Empty() {
			document.scale = document.View.W / root.bounds.W
		}
		from.hidden = from.hidden || !owner.shown || document.View.Empty()
	}
	document.css = document.scale * p.deviceScale
	document.Scroll = Point{document.Scroll.X * document.scale, document.Scroll.Y * document.scale}
	document.Size = Point{document.Size.X * document.scale, document.Size.Y * document.scale}
	document.ids, document.labels = map[string][]*Node{}, map[*Node][]*Node{}
	p.Documents, document.page = append(p.Documents, document), p
	clip := from.flow.Intersect(document.View)
	p.visit(document.Root, inherited{clip, clip, clip, from.hidden, from.transparent})
}

func (p *Page) visit(n *Node, from inherited) {
	n.order = len(p.Nodes)
	p.Nodes = append(p.Nodes, n)
	p.byKey[n.Key] = n
	if id := n.Attr("id"); id != "" {
		n.Doc.ids[id] = append(n.Doc.ids[id], n)
	}
	within := applyLayout(n, from)
	for _, child := range n.Children {
		forChild := within
		forChild.hidden = within.hidden || n.Tag == "details" && !n.Has("open") && !isOrHoldsSummary(child)
		if child.Doc != n.Doc {
			p.visitDocument(child.Doc, forChild)
		} else {
			p.visit(child, forChild)
		}
	}
	n.last = len(p.Nodes) - 1
	if n.Box.Empty() && n.IsElement() {
		spanChildren(n, from)
	}
}

func isOrHoldsSummary(n *Node) bool {
	return n.Tag == "summary" || n.Tag == "slot" && slices.ContainsFunc(n.Children, isOrHoldsSummary)
}

// applyLayout gives n its box and clip, and returns what its children inherit.
func applyLayout(n *Node, from inherited) inherited {
	n.clip, n.transparent = from.flow, from.transparent
	if n.layout == nil {
		return from
	}
	n.Box = n.Doc.toViewport(n.layout.bounds)
	n.shown = !from.hidden && n.style(styleVisibility) == "visible"
	if strings.HasPrefix(n.Tag, "#") {
		return from // a text has its parent's styles, which have been applied
	}
	position := n.style(stylePosition)
	switch position {
	case "absolute":
		n.clip = from.absolute
	case "fixed":
		n.clip = from.fixed
	}
	n.transparent = from.transparent || n.style(styleOpacity) == "0"
	within := inherited{clipChildren(n), from.absolute, from.fixed, from.hidden || hidesChildren(n), n.transparent}
	if position != "static" {
		within.absolute = within.flow
	}
	return within
}

func hidesChildren(n *Node) bool {
	escapes := func(at *Node) bool {
		return at.style(stylePosition) == "fixed" || at.style(stylePosition) == "absolute" && n.style(stylePosition) == "static"
	}
	collapsed := (n.Box.W <= 1 || n.Box.H <= 1) && n.style(styleOverflow) == "hidden" && !n.Is("html", "body") && n.first(escapes) == nil
	return collapsed || n.style(styleContentVisibility) == "hidden"
}

func clipChildren(n *Node) Rect {
	across, down := overflowStyles(n)
	// The overflow of html and body belongs to the viewport.
	if n.Is("html", "body") || n.style(styleDisplay) == "inline" {
		return n.clip
	}
	limit := n.clip
	if across != "visible" {
		limit.X, limit.W = n.Box.X, n.Box.W
	}
	if down != "visible" {
		limit.Y, limit.H = n.Box.Y, n.Box.H
	}
	return n.clip.Intersect(limit)
}

// spanChildren gives a box to an element that has none of its own, such as a
// link around a floated image or one with display: contents.
func spanChildren(n *Node, from inherited) {
	if overflow := n.style(styleOverflow); overflow != "" && overflow != "visible" {
		return
	}
	for _, child := range n.Children {
		if child.shown && !child.Box.Empty() {
			n.Box, n.shown = n.Box.union(child.Box), !from.hidden
		}
	}
}

func (d *Document) linkLabels() {
	for label := range d.Root.Descendants() {
		if label.Tag == "label" && label.Doc == d {
			if control := label.labelled(); control != nil {
				d.labels[control] = append(d.labels[control], label)
			}
		}
	}
}

// byID returns the element that n means by an id. Each shadow tree has ids of
// its own, so of several the one that shares the nearest ancestor wins.
func (n *Node) byID(id string) *Node {
	candidates := n.Doc.ids[id]
	if len(candidates) > 1 && n.shadow != "" {
		for scope := n; scope != nil; scope = scope.Parent {
			if i := slices.IndexFunc(candidates, scope.Contains); i >= 0 {
				return candidates[i]
			}
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	return candidates[0]
}

// labelled returns the control that a label belongs to.
func (n *Node) labelled() *Node {
	labelable := func(at *Node) bool {
		return at != nil && at.Is("input", "select", "textarea", "button") && at.InputType() != "hidden"
	}
	if !n.Has("for") {
		return n.first(labelable)
	}
	if control := n.byID(n.Attr("for")); labelable(control) {
		return control
	}
	return nil
}

// ClosedRootMembers returns nodes from which every closed shadow root can be reached.
func (p *Page) ClosedRootMembers() []*Node {
	var members []*Node
	for _, n := range p.Nodes {
		if n.shadow != "closed" || !n.IsElement() || n.Parent.shadow == "closed" && !strings.Contains(n.Parent.Tag, "-") {
			continue
		}
		if len(members) == 0 || members[len(members)-1].Parent != n.Parent {
			members = append(members, n)
		}
	}
	return members
}
