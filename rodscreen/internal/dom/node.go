// Package dom reads a page from Chromium's DOM snapshots: what its elements
// are, what they are called and where they show. A snapshot sees into closed
// shadow roots and runs no script, so it works on a paused page, and
// the page's scripts cannot falsify it.
package dom

import (
	"iter"
	"slices"
	"strings"
)

// Source is one renderer's part of a page: the tab's own, or a cross-site frame's.
type Source struct {
	Session string
	// Loader changes with every navigation, after which node ids start again.
	Loader string
}

// Key identifies a node for as long as its document lives.
type Key struct {
	Source
	Backend int
}

// Document is the page's own document or a frame's.
type Document struct {
	Source
	FrameID, URL, Title string
	Root                *Node
	// Owner is the frame element that shows the document; nil for the page's own.
	Owner *Node
	// View is where the document's viewport lies in the tab's.
	View Rect
	// Scroll and Size are the scroll position and the content's extent, in viewport pixels.
	Scroll, Size Point

	page    *Page
	partial *Partial
	base    string
	scale   float64 // viewport pixels for each of the snapshot's
	css     float64 // viewport pixels for each CSS pixel
	ids     map[string][]*Node
	labels  map[*Node][]*Node
}

// Node is an element or a text, in the flat tree: shadow content lies under its
// host, and a frame's document under its frame element.
type Node struct {
	Key      Key
	Doc      *Document
	Parent   *Node
	Children []*Node
	Tag      string // lower case; "#text" and "#document" for those
	// Inner is a frame element's content box, in its source's CSS pixels.
	Inner Rect

	// Role is the ARIA role, "clickable" for a plain element that takes clicks, or empty.
	Role        string
	Interactive bool
	// Covered is set by the caller when the browser's hit test finds that no click reaches the node.
	Covered bool
	Box     Rect

	text, value        string
	attributes         []string // name, value, name, value
	checked, selected  bool
	listens, generated bool
	shadow             string // the mode of the shadow tree that holds it
	layout             *layout

	clip        Rect
	shown       bool // it has a box and is not hidden, wherever that box is
	transparent bool // it or an ancestor is fully transparent
	order, last int  // its place in document order, and its last descendant's
	sameLinks   *bool
	name, row   *string

	// widget is the face of a widget's input, and widgetInput the input of a widget's face.
	widget, widgetInput *Node
	// hasItems is set if the node's listener serves items that are controls of their own.
	hasItems bool
	// pruned is set if a partial snapshot left out some of the node's children.
	// ofType is then, for those that it has, their :nth-of-type in the real page.
	pruned bool
	ofType int
	// changed is set in a partial snapshot for what the last action changed, and its ancestors.
	changed bool
}

// Attr returns an attribute's value, or "".
func (n *Node) Attr(name string) string {
	value, _ := n.lookUp(name)
	return value
}

// Has reports whether the element has the attribute.
func (n *Node) Has(name string) bool {
	_, found := n.lookUp(name)
	return found
}

func (n *Node) lookUp(name string) (string, bool) {
	for i := 0; i+1 < len(n.attributes); i += 2 {
		if n.attributes[i] == name {
			return n.attributes[i+1], true
		}
	}
	return "", false
}

// Is reports whether the node has one of the tags.
func (n *Node) Is(tags ...string) bool { return slices.Contains(tags, n.Tag) }

// IsElement is false for texts, comments, documents and generated content.
func (n *Node) IsElement() bool { return !n.generated && !strings.HasPrefix(n.Tag, "#") }

// InputType returns an input's type, and "" for any other element.
func (n *Node) InputType() string {
	if n.Tag != "input" {
		return ""
	}
	if kind := strings.ToLower(n.Attr("type")); kind != "" {
		return kind
	}
	return "text"
}

// Contains reports whether other is n or lies within it.
func (n *Node) Contains(other *Node) bool {
	return other != nil && n.order <= other.order && other.order <= n.last
}

// Closest returns n or its nearest ancestor in the same document that matches.
func (n *Node) Closest(matches func(*Node) bool) *Node {
	for at := n; at != nil && at.Doc == n.Doc; at = at.Parent {
		if matches(at) {
			return at
		}
	}
	return nil
}

func (n *Node) closestTag(tag string) *Node {
	return n.Closest(func(at *Node) bool { return at.Tag == tag })
}

// Descendants yields the nodes within n, in document order.
func (n *Node) Descendants() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.descend(yield) }
}

func (n *Node) descend(yield func(*Node) bool) bool {
	for _, child := range n.Children {
		if !yield(child) || !child.descend(yield) {
			return false
		}
	}
	return true
}

func (n *Node) first(matches func(*Node) bool) *Node {
	for node := range n.Descendants() {
		if matches(node) {
			return node
		}
	}
	return nil
}

// IsFrame reports whether the element can show another document.
func (n *Node) IsFrame() bool { return n.Is("iframe", "frame", "object", "embed") }

// Content returns the document that a frame element shows, or nil.
func (n *Node) Content() *Document {
	if last := len(n.Children) - 1; last >= 0 && n.Children[last].Doc != n.Doc {
		return n.Children[last].Doc
	}
	return nil
}

// Embed makes the frame element n show the document.
func (n *Node) Embed(content *Document) {
	content.Owner, content.Root.Parent = n, n
	n.Children = []*Node{content.Root}
}
