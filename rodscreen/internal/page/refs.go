package page

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tabstep/tabstep/rodscreen/internal/dom"
)

// refTable numbers a tab's elements. A number stands until the tab navigates.
type refTable struct {
	document dom.Source
	keys     []dom.Key
	numbers  map[dom.Key]int
}

// assign numbers the controls that are new, in document order.
func (r *refTable) assign(page *dom.Page) {
	if r.document != page.Main.Source {
		*r = refTable{document: page.Main.Source, numbers: map[dom.Key]int{}}
	}
	for _, control := range page.Controls {
		if dom.Offered(control) && page.IsNear(control) {
			r.Of(control)
		}
	}
}

// Of returns a node's ref, and gives it one if it has none.
func (r *refTable) Of(n *dom.Node) string {
	if _, known := r.numbers[n.Key]; !known {
		r.numbers[n.Key], r.keys = len(r.keys), append(r.keys, n.Key)
	}
	return r.known(n)
}

// Mark returns a function that takes back the numbers given out from now on.
func (r *refTable) Mark() (rollBack func()) {
	document, count := r.document, len(r.keys)
	return func() {
		if r.document != document {
			count = 0
		}
		r.keepFirst(count)
	}
}

func (r *refTable) keepFirst(count int) {
	for _, key := range r.keys[count:] {
		delete(r.numbers, key)
	}
	r.keys = r.keys[:count]
}

func (r *refTable) known(n *dom.Node) string {
	if number, known := r.numbers[n.Key]; known {
		return "E" + strconv.Itoa(number)
	}
	return ""
}

// Key returns the node that a ref was given to.
func (r *refTable) Key(ref string) (key dom.Key, known bool) {
	number, err := strconv.Atoi(strings.TrimPrefix(ref, "E"))
	if err != nil || number < 0 || number >= len(r.keys) {
		return key, false
	}
	return r.keys[number], true
}

// Find returns the element that a ref names, or a Miss.
func (r *refTable) Find(page *dom.Page, ref string) (*dom.Node, error) {
	key, known := r.Key(ref)
	if !known {
		refs := "It has no elements to act on yet"
		if len(r.keys) > 0 {
			refs = fmt.Sprintf("Its refs are E0 to E%d", len(r.keys)-1)
		}
		return nil, Missf(`there is no element %s on this page. %s; take one from the latest observation, use find or read_page, `+
			`or point with "name", "selector" or "x" and "y"`, dom.Shorten(ref, 80), refs)
	}
	if n := page.Node(key); n != nil {
		return n, nil
	}
	return nil, Missf("%s is gone from the page; take a ref from the latest observation, or use read_page", ref)
}
