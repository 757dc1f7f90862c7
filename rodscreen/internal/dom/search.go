package dom

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// Named returns the elements with that accessible name and, if given, that
// role. Controls win over other elements, and an exact name over a loose one.
// Any name or text that the tree shows is found, also one that it cut short.
func (p *Page) Named(role, name string) []*Node {
	text := collapse(name)
	name = Shorten(text, longestName)
	exact := func(n *Node) bool { return n.Name() == name }
	loose := func(n *Node) bool { return strings.EqualFold(trimLabel(n.Name()), trimLabel(name)) }
	for _, eligible := range []func(*Node) bool{
		func(n *Node) bool { return n.Interactive && n.Rendered() },
		func(n *Node) bool { return InDropDown(n) && SelectOf(n).Rendered() || n.InputType() == "file" },
		func(n *Node) bool { return n.IsElement() && n.Rendered() },
	} {
		for _, matches := range []func(*Node) bool{exact, loose} {
			if found := p.filter(func(n *Node) bool { return eligible(n) && hasRole(n, role) && matches(n) }); len(found) > 0 {
				return innermost(found)
			}
		}
	}
	if name == "" {
		return nil
	}
	// Only a name that ends in "…" can match here, and a text whatever its length.
	if found := p.filter(func(n *Node) bool {
		return (Offered(n) || InDropDown(n)) && hasRole(n, role) && matchesShortened(n.Name(), name)
	}); len(found) > 0 || role != "" && role != "text" {
		return innermost(found)
	}
	return p.textRuns(text)
}

// textRuns returns the first node of each line that the tree shows as that text.
func (p *Page) textRuns(text string) []*Node {
	var found []*Node
	for _, everything := range []bool{false, true} {
		w := &outliner{Outline: Outline{Everything: everything, Ref: func(*Node) string { return "" }}, page: p}
		w.onText = func(run string, first *Node) {
			if matchesShortened(run, text) || strings.EqualFold(trimLabel(run), trimLabel(text)) {
				if first.generated {
					first = first.Parent
				}
				found = append(found, first)
			}
		}
		w.visit(p.Main.Root, 0, false)
		w.endText()
	}
	slices.SortFunc(found, func(a, b *Node) int { return a.order - b.order })
	return slices.Compact(found)
}

// trimLabel drops the punctuation that labels end in.
func trimLabel(name string) string { return cmp.Or(strings.TrimRight(name, " :：*"), name) }

func hasRole(n *Node, role string) bool {
	return role == "" || role == n.Kind() || role == n.Tag || role == n.InputType() ||
		role == "textbox" && n.TakesText() || role == "generic" && n.Role == RoleClickable ||
		role == "text" && n.Role == "" || role == "pane" && IsPane(n)
}

func (p *Page) filter(keep func(*Node) bool) []*Node {
	var found []*Node
	for _, n := range p.Nodes {
		if keep(n) {
			found = append(found, n)
		}
	}
	return found
}

// innermost drops the wrappers of other matches from nodes in document order.
func innermost(nodes []*Node) []*Node {
	var kept []*Node
	for i, n := range nodes {
		if i+1 == len(nodes) || !n.Contains(nodes[i+1]) {
			kept = append(kept, n)
		}
	}
	return kept
}

// Alike returns the rendered nodes of that [Node.Kind] and name, in document order.
func (p *Page) Alike(kind, name string) []*Node {
	name = collapse(name)
	return p.filter(func(n *Node) bool {
		return (n.IsElement() || n.Tag == "#text") && n.Kind() == kind && (n.Rendered() || InDropDown(n) || n.InputType() == "file") && n.Name() == name
	})
}

// Search returns the controls and texts that best match a description in plain words.
func (p *Page) Search(query string, most int) []*Node {
	terms := searchTerms(query)
	scores := map[*Node]int{}
	found := p.filter(func(n *Node) bool {
		if Offered(n) || isPlainText(n) {
			scores[n] = matchScore(n, strings.ToLower(collapse(query)), terms)
		}
		return scores[n] > 0
	})
	slices.SortStableFunc(found, func(a, b *Node) int { return scores[b] - scores[a] })
	// What matches far less than the best is noise.
	if weak := slices.IndexFunc(found, func(n *Node) bool { return scores[n]*3 < scores[found[0]] }); weak >= 0 {
		found = found[:weak]
	}
	return found[:min(most, len(found))]
}

func isPlainText(n *Node) bool {
	if !n.IsElement() || !n.Rendered() || n.transparent || n.Receiver().Interactive {
		return false
	}
	return n.Role == "img" || slices.ContainsFunc(n.Children, func(child *Node) bool { return strings.TrimSpace(ownText(child)) != "" })
}

// searchTerms splits a query into words, and Chinese into pairs of characters.
func searchTerms(query string) []string {
	filler := strings.Fields("a an the of for to in on at with that this and or is element find")
	var terms []string
	for _, word := range strings.FieldsFunc(strings.ToLower(query), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }) {
		if runes := []rune(word); len(runes) > 2 && unicode.Is(unicode.Han, runes[0]) {
			for i := range len(runes) - 1 {
				terms = append(terms, string(runes[i:i+2]))
			}
		} else if !slices.Contains(filler, word) {
			terms = append(terms, word)
		}
	}
	return terms
}

func matchScore(n *Node, query string, terms []string) int {
	name := strings.ToLower(n.Label())
	hints := strings.ToLower(strings.Join([]string{
		n.Attr("id"), n.Attr("name"), n.Attr("class"), n.Attr("placeholder"), n.Attr("title"), n.Attr("href"), n.Value(),
	}, " "))
	kinds := strings.Fields(n.Kind() + " " + n.InputType() + " " + roleSynonyms(n))
	score := 0
	if name != "" && name == query {
		score += 8
	}
	for _, term := range terms {
		stem := term
		if len(term) > 3 {
			stem = strings.TrimSuffix(term, "s")
		}
		switch {
		case slices.Contains(strings.Fields(name), term):
			score += 6
		case strings.Contains(name, stem):
			score += 4
		case slices.Contains(kinds, stem):
			score += 3
		case strings.Contains(hints, stem):
			score += 2
		}
	}
	if score > 0 && n.Interactive {
		score++
	}
	return score
}

// Label returns the name, or the text of an element that has none.
func (n *Node) Label() string {
	if n.Name() != "" || n.Interactive {
		return n.Name()
	}
	return Shorten(collapse(n.RenderedText()), longestName)
}

func roleSynonyms(n *Node) string {
	switch {
	case n.TakesText():
		return "input field box bar 输入 入框"
	case n.Role == "combobox" || n.Role == "listbox":
		return "dropdown select menu list field 下拉"
	case n.IsToggle():
		return "toggle box option"
	case n.Role == "button" || n.Role == RoleClickable:
		return "button icon 按钮"
	case n.Role == "link":
		return "链接"
	case n.Role == "img":
		return "image picture icon logo"
	case n.Role == "heading":
		return "title header"
	}
	return "text"
}
