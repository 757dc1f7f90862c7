package dom

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/go-rod/rod/lib/proto"
)

// The computed styles that a snapshot carries, in the order of [Request].
const (
	styleDisplay = iota
	styleVisibility
	styleOpacity
	styleCursor
	stylePointerEvents
	styleOverflow
	stylePosition
	styleColor
	styleWeight
	styleBackground
	styleContentVisibility
	styleFill
	styleRadius
	styleSpaceCollapse
)

// Request returns the call whose answer is a [Snapshot].
func Request() proto.DOMSnapshotCaptureSnapshot {
	return proto.DOMSnapshotCaptureSnapshot{IncludePaintOrder: true, ComputedStyles: []string{
		"display", "visibility", "opacity", "cursor", "pointer-events", "overflow", "position",
		"color", "font-weight", "background-color", "content-visibility", "fill", "border-top-left-radius", "white-space-collapse",
	}}
}

// Snapshot is one renderer's answer to [Request]. It holds passwords in clear.
type Snapshot struct {
	Documents []rawDocument
	Strings   []string
	// Partial is nil in the browser's own snapshot. A script that reads only the
	// surroundings of the viewport writes the same format, and sets it.
	Partial *Partial
}

// sparse holds a property that few nodes have; a flag has no values.
type sparse struct{ Index, Value []int }

type rawDocument struct {
	DocumentURL, Title, BaseURL, FrameID int
	ScrollOffsetX, ScrollOffsetY         float64
	ContentWidth, ContentHeight          float64

	Nodes struct {
		ParentIndex, NodeName, NodeValue, BackendNodeID []int
		Attributes                                      [][]int

		ShadowRootType, TextValue, InputValue, PseudoType, ContentDocumentIndex sparse
		InputChecked, OptionSelected, IsClickable                               sparse
	}
	Layout struct {
		NodeIndex, Text, PaintOrders []int
		Styles                       [][]int
		Bounds                       [][4]float64
	}
	TextBoxes struct {
		LayoutIndex, Start, Length []int
		Bounds                     [][4]float64
	}
}

// layout is how a node was laid out, in the snapshot's own pixels.
type layout struct {
	bounds  Rect
	paint   int // a higher layer is painted later
	text    string
	lines   []line
	styles  []int
	strings []string
}

type line struct {
	text   string
	bounds Rect
}

func (n *Node) style(which int) string {
	if n.layout == nil || which >= len(n.layout.styles) {
		return ""
	}
	return lookUpString(n.layout.strings, n.layout.styles[which])
}

func lookUpString(table []string, index int) string {
	if index < 0 || index >= len(table) {
		return ""
	}
	return table[index]
}

func (s *Snapshot) text(index int) string { return lookUpString(s.Strings, index) }

// Read returns the snapshot's documents, the outermost first and the others
// embedded in their frame elements.
func (s *Snapshot) Read(source Source) ([]*Document, error) {
	if len(s.Documents) == 0 {
		return nil, errors.New("the page has no document")
	}
	documents := make([]*Document, len(s.Documents))
	nodes := make([][]Node, len(s.Documents))
	for i := range s.Documents {
		raw := &s.Documents[i]
		documents[i] = &Document{
			Source: source, FrameID: s.text(raw.FrameID), URL: s.text(raw.DocumentURL), Title: s.text(raw.Title),
			base:   s.text(raw.BaseURL),
			Scroll: Point{raw.ScrollOffsetX, raw.ScrollOffsetY}, Size: Point{raw.ContentWidth, raw.ContentHeight},
		}
		if nodes[i] = s.readNodes(raw, documents[i]); len(nodes[i]) == 0 {
			return nil, errors.New("the page has an empty document")
		}
		documents[i].Root = &nodes[i][0]
		s.readLayout(raw, nodes[i])
		if documents[i].partial = s.Partial; s.Partial != nil {
			s.Partial.markNodes(nodes[i])
		}
	}
	for i := range s.Documents {
		contents := s.Documents[i].Nodes.ContentDocumentIndex
		for j, owner := range contents.Index {
			nodes[i][owner].Embed(documents[contents.Value[j]])
		}
	}
	return documents, nil
}

func (s *Snapshot) readNodes(raw *rawDocument, document *Document) []Node {
	from := &raw.Nodes
	nodes := make([]Node, len(from.ParentIndex))
	tags := map[int]string{}
	for i := range nodes {
		node := &nodes[i]
		if node.Tag = tags[from.NodeName[i]]; node.Tag == "" {
			node.Tag = strings.ToLower(s.text(from.NodeName[i]))
			tags[from.NodeName[i]] = node.Tag
		}
		node.Key, node.Doc, node.text = Key{document.Source, from.BackendNodeID[i]}, document, s.text(from.NodeValue[i])
		node.attributes = make([]string, len(from.Attributes[i]))
		for j, index := range from.Attributes[i] {
			node.attributes[j] = s.text(index)
		}
		if parent := from.ParentIndex[i]; parent >= 0 {
			node.Parent = &nodes[parent]
			node.Parent.Children = append(node.Parent.Children, node)
		}
	}
	each := func(property sparse, set func(node *Node, value string)) {
		for i, index := range property.Index {
			value := ""
			if i < len(property.Value) {
				value = s.text(property.Value[i])
			}
			set(&nodes[index], value)
		}
	}
	each(from.ShadowRootType, func(node *Node, mode string) { node.shadow = mode })
	each(from.TextValue, func(node *Node, value string) { node.value = value })
	each(from.InputValue, func(node *Node, value string) { node.value = value })
	each(from.PseudoType, func(node *Node, _ string) {
		node.generated = true
		if node.Tag == "::after" { // a snapshot lists it before its element's children
			siblings := slices.DeleteFunc(node.Parent.Children, func(sibling *Node) bool { return sibling == node })
			node.Parent.Children = append(siblings, node)
		}
	})
	each(from.InputChecked, func(node *Node, _ string) { node.checked = true })
	each(from.OptionSelected, func(node *Node, _ string) { node.selected = true })
	each(from.IsClickable, func(node *Node, _ string) { node.listens = true })
	return nodes
}

func (s *Snapshot) readLayout(raw *rawDocument, nodes []Node) {
	from := &raw.Layout
	layouts := make([]layout, len(from.NodeIndex))
	for i, index := range from.NodeIndex {
		layouts[i] = layout{bounds: rectOf(from.Bounds[i]), text: s.text(from.Text[i]), styles: from.Styles[i], strings: s.Strings}
		if i < len(from.PaintOrders) {
			layouts[i].paint = from.PaintOrders[i]
		}
		// Generated content and first letters have several entries for one node.
		if node := &nodes[index]; node.layout == nil {
			node.layout = &layouts[i]
		} else {
			node.layout.text += layouts[i].text
		}
	}
	var units []uint16 // a line's offsets count UTF-16 units
	for i, index := range raw.TextBoxes.LayoutIndex {
		if i == 0 || index != raw.TextBoxes.LayoutIndex[i-1] {
			units = utf16.Encode([]rune(s.text(from.Text[index])))
		}
		start := min(raw.TextBoxes.Start[i], len(units))
		text := string(utf16.Decode(units[start:min(start+raw.TextBoxes.Length[i], len(units))]))
		owner := nodes[from.NodeIndex[index]].layout
		owner.lines = append(owner.lines, line{text, rectOf(raw.TextBoxes.Bounds[i])})
	}
}

func rectOf(bounds [4]float64) Rect { return Rect{bounds[0], bounds[1], bounds[2], bounds[3]} }

// parseColor reads a computed rgb() or rgba() colour. One in another colour
// space, such as oklch(), becomes the grey of its lightness.
func parseColor(css string) (rgb uint32, opaque bool) {
	space, arguments, _ := strings.Cut(css, "(")
	var numbers []float64
	for _, field := range strings.FieldsFunc(arguments, func(r rune) bool { return strings.ContainsRune(", /)", r) }) {
		if number, err := strconv.ParseFloat(field, 64); err == nil {
			numbers = append(numbers, number)
		}
	}
	if len(numbers) < 3 {
		return 0, false
	}
	red, green, blue := numbers[0], numbers[1], numbers[2]
	switch space {
	case "color":
		red, green, blue = red*255, green*255, blue*255
	case "oklch", "oklab":
		red, green, blue = red*255, red*255, red*255
	case "lch", "lab":
		red, green, blue = red*2.55, red*2.55, red*2.55
	}
	channel := func(value float64) uint32 { return uint32(min(max(value, 0), 255)) }
	return channel(red)<<16 | channel(green)<<8 | channel(blue), len(numbers) == 3 || numbers[3] >= 1
}
