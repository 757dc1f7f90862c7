package dom

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Named returns the elements with that accessible name and, if given, that
// role. Controls win over other elements, and an exact name over a loose one.
func (p *Page) Named(role, name string) []*Node {
	name = Shorten(collapse(name), longestName)
	exact := func(n *Node) bool { return n.Name() == name }
	loose := func(n *Node) bool { return strings.EqualFold(trimLabel(n.Name()), trimLabel(name)) }
	for _, eligible := range []func(*Node) bool{
		func(n *Node) bool { return n.Interactive && n.Rendered() },
		func(n *Node) bool { return n.InDropDown() && n.Select().Rendered() || n.InputType() == "file" },
		func(n *Node) bool { return n.IsElement() && n.Rendered() },
	} {
		for _, matches := range []func(*Node) bool{exact, loose} {
			if found := p.filter(func(n *Node) bool { return eligible(n) && n.hasRole(role) && matches(n) }); len(found) > 0 {
				return innermost(found)
			}
		}
	}
	return nil
}

// trimLabel drops the punctuation that labels end in.
func trimLabel(name string) string { return cmp.Or(strings.TrimRight(name, " :：*"), name) }

func (n *Node) hasRole(role string) bool {
	return role == "" || role == n.Kind() || role == n.Tag || role == n.InputType() ||
		role == "textbox" && n.TakesText() || role == "generic" && n.Role == RoleClickable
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

// Alike returns the rendered elements of that [Node.Kind] and name, in document order.
func (p *Page) Alike(kind, name string) []*Node {
	return p.filter(func(n *Node) bool {
		return n.IsElement() && n.Kind() == kind && (n.Rendered() || n.InDropDown() || n.InputType() == "file") && n.Name() == name
	})
}

// Search returns the controls and texts that best match a description in plain words.
func (p *Page) Search(query string, most int) []*Node {
	terms := searchTerms(query)
	scores := map[*Node]int{}
	found := p.filter(func(n *Node) bool {
		if n.Offered() || n.isPlainText() {
			scores[n] = n.score(strings.ToLower(collapse(query)), terms)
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

func (n *Node) isPlainText() bool {
	if !n.IsElement() || !n.Rendered() || n.transparent || n.Receiver().Interactive {
		return false
	}
	return n.Role == "img" || slices.ContainsFunc(n.Children, func(child *Node) bool { return strings.TrimSpace(child.ownText()) != "" })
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

func (n *Node) score(query string, terms []string) int {
	name := strings.ToLower(n.Label())
	hints := strings.ToLower(strings.Join([]string{
		n.Attr("id"), n.Attr("name"), n.Attr("class"), n.Attr("placeholder"), n.Attr("title"), n.Attr("href"), n.Value(),
	}, " "))
	kinds := strings.Fields(n.Kind() + " " + n.InputType() + " " + n.roleSynonyms())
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

func (n *Node) roleSynonyms() string {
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

var (
	plainIdentifier = regexp.MustCompile(`^[A-Za-z][\w-]*$`)
	// Frameworks number their ids anew at every load.
	generatedIdentifier = regexp.MustCompile(`\d{3}|[0-9a-f]{8}|^(ember|react|radix|mui|headlessui|rc[_-]|el-id|v-)|[«:_]r[_\da-z]*[»:_]`)
)

// Selector returns CSS that matches n alone in all of the page's documents and
// shadow roots and should outlast a reload, or "".
func (p *Page) Selector(n *Node) string {
	if own := p.ownSelector(n); own != "" || len(p.Documents) > 1 {
		return own // a path could match in another frame too
	}
	path := ""
	for at := n; at.IsElement() && at.shadow == "" && at.Parent.shadow == "" && plainIdentifier.MatchString(at.Tag); at = at.Parent {
		if anchor := p.ownSelector(at); anchor != "" {
			return anchor + path
		}
		if at.Is("body", "html") {
			return at.Tag + path
		}
		path = " > " + at.selectorStep() + path
	}
	return ""
}

func (p *Page) ownSelector(n *Node) string {
	for _, attribute := range []string{"data-testid", "data-test", "id", "name", "aria-label", "placeholder", "href"} {
		value := n.Attr(attribute)
		unfit := value == "" || len(value) > 80 || strings.ContainsAny(value, "\"\\\n\r\f") ||
			attribute == "id" && generatedIdentifier.MatchString(value) || !plainIdentifier.MatchString(n.Tag)
		if unfit || slices.ContainsFunc(p.Nodes, func(other *Node) bool { return other != n && other.Attr(attribute) == value }) {
			continue
		}
		if attribute == "id" && plainIdentifier.MatchString(value) {
			return "#" + value
		}
		return fmt.Sprintf(`%s[%s="%s"]`, n.Tag, attribute, value)
	}
	return ""
}

func (n *Node) selectorStep() string {
	alike := slices.DeleteFunc(slices.Clone(n.Parent.Children), func(sibling *Node) bool { return sibling.Tag != n.Tag })
	if len(alike) == 1 {
		return n.Tag
	}
	return fmt.Sprintf("%s:nth-of-type(%d)", n.Tag, slices.Index(alike, n)+1)
}
