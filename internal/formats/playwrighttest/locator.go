package playwrighttest

import (
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/formats/script"
	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
)

// notARIA lists the roles of tabstep's own, which getByRole does not know.
var notARIA = []string{"", "clickable", "text", "canvas", "video", "iframe"}

// locator returns the expression for a line's element, or "" if it acts at a position or on none.
func (g *generator) locator(line script.Line) string {
	place, target := line.Action.Place(), line.Step.Target
	switch {
	case place.IsZero() || place.X != nil && line.Step.Action.X != nil:
		return ""
	case target == nil:
		return g.written("page", place)
	}
	scope := "page"
	if inFrame(target, line.Page) {
		scope = "frame"
	}
	byName := target.Name+target.Row != ""
	if slices.Contains(notARIA, target.Role) {
		byName = target.Name != "" && place.Selector == ""
	}
	byRow := byName && target.Row != "" && !target.Ambiguous
	byCount := byName && !byRow && (target.Nth > 0 || target.Ambiguous || strings.Count(line.Page.Tree, target.String()) > 1)
	var element string
	if byName {
		element = g.named(scope, target.Role, target.Name)
	} else if element = g.written(scope, session.Place{Selector: place.Selector}); element == "" {
		return ""
	}
	// Playwright gives no role to an editable region or a summary element.
	roleless := target.Role == "textbox" && !target.Password || strings.Contains(target.Selector, "summary")
	if byName && !byRow && !byCount && roleless && target.Selector != "" {
		element += ".or(" + g.written(scope, session.Place{Selector: target.Selector}) + ")"
	}
	if scope == "frame" {
		element = "(await " + g.call("inFrame", "page", "(frame) => "+element) + ")"
	}
	switch {
	case byRow:
		return g.inRow(element, target.Row)
	case byCount:
		return fmt.Sprintf("%s.nth(%d)", element, target.Nth)
	}
	return element
}

// inFrame reports whether the target may be within an iframe. One that has no
// address of its own shows only in the tree, as an ancestor of the target.
func inFrame(target *session.Target, page *session.Frame) bool {
	if target.FrameURL != "" && pathOf(target.FrameURL) != pathOf(page.URL) {
		return true
	}
	above, _, listed := strings.Cut(page.Tree, "["+target.Ref+"]")
	depth := math.MaxInt
	for _, line := range slices.Backward(strings.Split(above, "\n")) {
		text := strings.TrimLeft(line, " ")
		if indent := len(line) - len(text); indent < depth {
			if depth = indent; strings.HasPrefix(text, "iframe") {
				return listed
			}
		}
	}
	return false
}

// written returns the expression for a place as an action gives it, or "" for a position.
func (g *generator) written(scope string, place session.Place) string {
	switch {
	case place.Selector != "":
		// Without its prefix, Playwright would read some selectors as text or XPath.
		return scope + ".locator(" + g.text("css="+place.Selector) + ").filter({ visible: true })"
	case place.Row != "":
		return g.inRow(g.named(scope, place.Role, place.Name), place.Row)
	case place.Name != "":
		return g.named(scope, place.Role, place.Name)
	}
	return ""
}

// inRow picks, of several like elements, the one whose row has the cells of a [session.Element.Row].
func (g *generator) inRow(elements, row string) string {
	return "(await " + g.call("inRow", elements, g.list(strings.Split(strings.TrimSuffix(row, "…"), " | "))) + ")"
}

func (g *generator) named(scope, role, name string) string {
	name, shortened := strings.CutSuffix(name, "…")
	if slices.Contains(notARIA, role) {
		return fmt.Sprintf("%s.getByText(%s, { exact: %t })", scope, g.text(name), !shortened)
	}
	if name == "" {
		return fmt.Sprintf("%s.getByRole(%s)", scope, literal(role))
	}
	return fmt.Sprintf("%s.getByRole(%s, { name: %s, exact: %t })", scope, literal(role), g.text(name), !shortened)
}

func pathOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.Opaque + parsed.EscapedPath()
}

// text returns an expression for a recorded text, which reads its secrets from the environment.
func (g *generator) text(text string) string {
	var parts []string
	done := 0
	for _, mark := range script.SecretMark.FindAllStringIndex(text, -1) {
		if mark[0] > done {
			parts = append(parts, literal(text[done:mark[0]]))
		}
		name := strings.Trim(text[mark[0]:mark[1]], "{}")
		parts, done, g.secrets[name] = append(parts, g.call("secret", literal(name))), mark[1], true
	}
	if done < len(text) || len(parts) == 0 {
		parts = append(parts, literal(text[done:]))
	}
	return strings.Join(parts, " + ")
}

func (g *generator) list(texts []string) string {
	items := make([]string, len(texts))
	for i, text := range texts {
		items[i] = g.text(text)
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// literal returns text as a JavaScript string on one line.
func literal(text string) string {
	var quoted strings.Builder
	for _, letter := range text {
		switch {
		case letter == '\'' || letter == '\\':
			quoted.WriteString(`\` + string(letter))
		case letter == '\n':
			quoted.WriteString(`\n`)
		case safetext.Unsafe(letter):
			fmt.Fprintf(&quoted, `\u%04x`, letter)
		default:
			quoted.WriteRune(letter)
		}
	}
	return "'" + quoted.String() + "'"
}
