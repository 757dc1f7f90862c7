package dom

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// appearanceOf describes a control that has no name, as in "at (120, 40) 24x24 red circle".
func appearanceOf(n *Node) string {
	face := n.Face()
	box := face.Box.Round()
	text := fmt.Sprintf("%dx%d", box.Width, box.Height)
	if area := n.Visible(); !area.Empty() {
		text = fmt.Sprintf("at (%.0f, %.0f) %s", area.Center().X, area.Center().Y, text)
	}
	if n.Is("input", "textarea", "select") {
		return text
	}
	// A wrapper looks like the one thing that it holds.
	for inner := shownElements(face); paintColor(face) == "" && len(inner) == 1; inner = shownElements(face) {
		face = inner[0]
	}
	return collapse(text + " " + paintColor(face) + " " + shapeOf(face))
}

func isSVGShape(n *Node) bool {
	return n.Is("circle", "ellipse", "rect", "polygon", "polyline", "path", "line")
}

func shapeOf(n *Node) string {
	even := math.Abs(n.Box.W-n.Box.H) <= 1
	radius, _ := strconv.ParseFloat(strings.TrimRight(n.style(styleRadius), "px%"), 64)
	round := radius >= n.Box.W/2 || radius >= 50 && strings.HasSuffix(n.style(styleRadius), "%")
	switch {
	case n.Tag == "polygon" && len(strings.Fields(strings.ReplaceAll(n.Attr("points"), ",", " "))) == 6:
		return "triangle"
	case n.Tag == "path" || n.Is("svg", "use", "img"):
		return "icon"
	case isSVGShape(n) && n.Tag != "rect":
		return n.Tag
	case paintColor(n) == "":
		return ""
	case even && round:
		return "circle"
	case even:
		return "square"
	}
	return "rectangle"
}

// paintColor names the colour that fills the element, or returns "" if none does.
func paintColor(n *Node) string {
	css := n.style(styleBackground)
	if isSVGShape(n) {
		css = n.style(styleFill)
	}
	if rgb, opaque := parseColor(css); opaque {
		return colorName(rgb)
	}
	return ""
}

// colorName returns the everyday word for a colour, by its hue and lightness.
func colorName(rgb uint32) string {
	red, green, blue := float64(rgb>>16), float64(rgb>>8&0xff), float64(rgb&0xff)
	high, low := max(red, green, blue), min(red, green, blue)
	switch {
	case high < 50:
		return "black"
	case low > 235:
		return "white"
	case high-low < 30:
		return "grey"
	}
	hue := math.Mod(math.Atan2(math.Sqrt(3)*(green-blue), 2*red-green-blue)*180/math.Pi+360, 360)
	switch {
	case (hue < 15 || hue >= 320) && low > 140:
		return "pink"
	case hue < 15 || hue >= 335:
		return "red"
	case hue < 45 && high < 180:
		return "brown"
	case hue < 45:
		return "orange"
	case hue < 70:
		return "yellow"
	case hue < 165:
		return "green"
	case hue < 190:
		return "cyan"
	case hue < 260:
		return "blue"
	case hue < 320 && (high < 220 || hue < 285):
		return "purple"
	}
	return "magenta"
}
