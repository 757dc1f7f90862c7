package dom

import (
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

var paymentField = regexp.MustCompile(`(?i)(^|\s)cc-|card.?(num|no\b)|credit.?card|debit.?card|\b(cc.?num|cvv|cvc|csc|iban)|` +
	`security.?code|expir(y|ation)|\bexp.?(date|month|year)|(account|routing).?(num|no\b)|sort.?code|卡号|安全码|有效期|银行账`)

// IsPayment reports whether the field asks for a card's or an account's details.
func IsPayment(n *Node) bool {
	if !n.TakesText() && !n.IsPicker() && n.Tag != "select" {
		return false
	}
	words := strings.Join([]string{n.Attr("autocomplete"), n.Attr("name"), n.Attr("id"), n.Attr("placeholder"), n.Name()}, " ")
	return paymentField.MatchString(strings.ReplaceAll(words, "_", " "))
}

func formOf(n *Node) *Node {
	if !n.Is("input", "button", "select", "textarea") {
		return nil
	}
	if n.Has("form") {
		return n.byID(n.Attr("form"))
	}
	return n.closestTag("form")
}

// activatedBy returns the link or button that a click on n sets off, or n.
func activatedBy(n *Node) *Node {
	found := n.Closest(func(at *Node) bool { return at.Is("a", "button", "input") || labelsControl(at) })
	switch {
	case found == nil:
		return n
	case found.Tag == "label":
		return found.labelled()
	}
	return found
}

// SubmitsOnClick reports whether a click on the element submits a form.
func SubmitsOnClick(n *Node) bool {
	button := activatedBy(n)
	kind := strings.ToLower(button.Attr("type"))
	submits := button.Tag == "button" && kind != "button" && kind != "reset" || button.Tag == "input" && (kind == "submit" || kind == "image")
	return submits && formOf(button) != nil
}

// SubmitsOnEnter reports whether Enter in the element submits a form.
func SubmitsOnEnter(n *Node) bool {
	return SubmitsOnClick(n) || n.Tag == "input" && n.Role != "button" && formOf(n) != nil
}

// LinkOf returns where a link leads or where a control's form is sent, or "".
func LinkOf(n *Node) string {
	element := activatedBy(n)
	address, isLink := element.lookUp("href")
	if form := formOf(element); form != nil {
		if address = firstOf(element.Attr("formaction"), form.Attr("action")); address == "" {
			return n.Doc.URL
		}
	} else if !isLink {
		return ""
	}
	base, err := url.Parse(n.Doc.base)
	if err != nil {
		return address
	}
	resolved, err := base.Parse(strings.TrimSpace(address))
	if err != nil {
		return address
	}
	return resolved.String()
}

// linksToOwnPage reports whether a link only moves within its document, or runs a script.
func linksToOwnPage(n *Node) bool {
	there, _, _ := strings.Cut(LinkOf(n), "#")
	here, _, _ := strings.Cut(n.Doc.URL, "#")
	return there == here || strings.HasPrefix(there, "javascript:")
}

// FormValues returns every field's content, for comparing pages. Of a password
// it says only whether there is one.
func (p *Page) FormValues() []string {
	var values []string
	if p.IsPartial() {
		values = slices.Clone(p.Main.partial.FormValues)
	}
	for _, n := range p.Nodes {
		if n.Doc.partial == nil && (n.Is("input", "textarea", "select") || isEditingHost(n)) {
			content := ownValue(n)
			if n.InputType() == "hidden" {
				content = n.value
			}
			values = append(values, n.Tag+n.InputType()+strconv.FormatBool(n.checked)+strconv.FormatBool(n.value != "")+content)
		}
	}
	return values
}

// SelectOf returns the select element that an option belongs to, or nil.
func SelectOf(n *Node) *Node {
	if n.Tag != "option" {
		return nil
	}
	return n.closestTag("select")
}

// InDropDown reports whether n is an option in a list that the browser draws itself.
func InDropDown(n *Node) bool { return n.layout == nil && SelectOf(n) != nil }

// OptionsOf returns a select element's options.
func OptionsOf(n *Node) []*Node {
	var options []*Node
	for node := range n.Descendants() {
		if node.Tag == "option" {
			options = append(options, node)
		}
	}
	return options
}

// OptionValue returns what a form sends for the option.
func OptionValue(n *Node) string {
	if value, has := n.lookUp("value"); has {
		return value
	}
	return n.Name()
}

// FindOption returns the option with that label or value, or nil.
func FindOption(n *Node, want string) *Node {
	options := OptionsOf(n)
	for _, matches := range []func(*Node) bool{
		func(option *Node) bool { return option.Name() == collapse(want) },
		func(option *Node) bool { return OptionValue(option) == want },
		func(option *Node) bool { return strings.EqualFold(option.Name(), collapse(want)) },
		func(option *Node) bool { return strings.EqualFold(OptionValue(option), strings.TrimSpace(want)) },
	} {
		if i := slices.IndexFunc(options, matches); i >= 0 {
			return options[i]
		}
	}
	return nil
}

// Unfold makes controls of an open drop-down's options. The browser draws that
// list outside the page and does not say where, so the rows are placed as it
// places them: below the element, or above it if there is more room there.
func (p *Page) Unfold(list *Node, fontSize float64) {
	const mostRows = 20
	var rows []*Node
	for n := range list.Descendants() {
		if n.Is("option", "optgroup") && n.layout == nil && !n.Has("hidden") {
			rows = append(rows, n)
		}
	}
	offsets, chosenEnd := []float64{0}, 0.0
	for i, row := range rows {
		offsets = append(offsets, offsets[i]+rowHeight(row.Name(), fontSize))
		if row.selected {
			chosenEnd = offsets[i+1]
		}
	}
	view := p.Main.View
	top, height := list.Box.Y+list.Box.H, offsets[min(len(rows), mostRows)]+2
	if below := view.H - top; height > below && list.Box.Y > below {
		height = min(height, list.Box.Y)
		top = list.Box.Y - height
	}
	window := Rect{list.Box.X, top + 1, list.Box.W, height - 2}.Intersect(view)
	// The list opens scrolled just far enough to show the chosen row.
	scrolled := max(0, chosenEnd-window.H)
	for i, row := range rows {
		row.Box = Rect{list.Box.X, window.Y + offsets[i] - scrolled, list.Box.W, offsets[i+1] - offsets[i]}
		row.clip, row.shown, row.Interactive = window, row.Tag == "option", row.Tag == "option"
	}
	p.OpenSelect = list
	p.listControls()
}

// rowHeight is a line of the label's script, padded, and at least large enough to touch.
func rowHeight(label string, fontSize float64) float64 {
	const padding, least = 8, 24
	lineHeight := 1.15
	if strings.ContainsFunc(label, func(r rune) bool {
		return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
	}) {
		lineHeight = 1.45
	}
	return max(least, math.Round(fontSize*lineHeight)+padding)
}

// OptionAt returns the option of the open drop-down that shows at a point, or nil.
func (p *Page) OptionAt(point Point) *Node {
	if p.OpenSelect == nil {
		return nil
	}
	return p.OpenSelect.first(func(n *Node) bool { return InDropDown(n) && n.Visible().Holds(point) })
}
