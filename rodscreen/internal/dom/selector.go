package dom

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	plainIdentifier = regexp.MustCompile(`^[A-Za-z][\w-]*$`)
	// Frameworks number their ids anew at every load.
	generatedIdentifier = regexp.MustCompile(`\d{3}|[0-9a-f]{8}|^(ember|react|radix|mui|headlessui|rc[_-]|el-id|v-)|[«:_]r[_\da-z]*[»:_]`)
)

// Selector returns CSS that matches n alone in all of the page's documents and
// shadow roots and should outlast a reload, or "". In a partial page it may also
// match what was left out.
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
		path = " > " + selectorStep(at) + path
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
	// A class is often all that tells icons apart.
	for _, class := range strings.Fields(n.Attr("class")) {
		shared := func(other *Node) bool {
			return other != n && other.Tag == n.Tag && strings.Contains(other.Attr("class"), class)
		}
		fit := n.Interactive && n.Name() == "" && RowOf(n) == "" && plainIdentifier.MatchString(class) && !strings.ContainsAny(class, "0123456789")
		if fit && plainIdentifier.MatchString(n.Tag) && !slices.ContainsFunc(p.Nodes, shared) {
			return n.Tag + "." + class
		}
	}
	return ""
}

func selectorStep(n *Node) string {
	if n.ofType > 0 {
		return fmt.Sprintf("%s:nth-of-type(%d)", n.Tag, n.ofType)
	}
	alike := slices.DeleteFunc(slices.Clone(n.Parent.Children), func(sibling *Node) bool { return sibling.Tag != n.Tag })
	if len(alike) == 1 {
		return n.Tag
	}
	return fmt.Sprintf("%s:nth-of-type(%d)", n.Tag, slices.Index(alike, n)+1)
}
