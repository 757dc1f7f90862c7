package playwright

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/tabstep/tabstep/internal/formats/foreign"
	"github.com/tabstep/tabstep/session"
)

const quoted = `("(?:[^"\\]|\\.)*")`

var (
	rolePattern     = regexp.MustCompile(`^(?:internal:)?role=(\w+)\[name=` + quoted + `[is]?\]$`)
	refPattern      = regexp.MustCompile(`^aria-ref=(\w+)$`)
	treeLinePattern = regexp.MustCompile(`^\s*- '?(\w+)(?: ` + quoted + `)?`)
	// describePattern matches a locator's description, which selects nothing.
	describePattern = regexp.MustCompile(` >> internal:describe=` + quoted)
	// flagPattern matches the letter for case after a quoted string.
	flagPattern     = regexp.MustCompile(quoted + `[is]\b`)
	passwordPattern = regexp.MustCompile(`(?i)^[^<]*<input [^>]*\btype="password"`)
)

// readable rewrites one of Playwright's selectors for a person, as CSS where it is that.
func readable(selector string) string {
	selector = flagPattern.ReplaceAllString(describePattern.ReplaceAllString(selector, ""), "$1")
	return strings.NewReplacer("internal:testid=", "", "internal:attr=", "", "internal:", "").Replace(selector)
}

// named returns the role and name that a selector gives, or that tree, the
// page's last ARIA snapshot, has for its ref.
func named(selector, tree string) (role, name string) {
	selector = describePattern.ReplaceAllString(selector, "")
	match := rolePattern.FindStringSubmatch(selector)
	if ref := refPattern.FindStringSubmatch(selector); ref != nil {
		if before, _, found := strings.Cut(tree, "[ref="+ref[1]+"]"); found {
			match = treeLinePattern.FindStringSubmatch(before[strings.LastIndexByte(before, '\n')+1:])
		}
	}
	if match == nil {
		return "", ""
	}
	return match[1], part[string]([]byte(match[2]))
}

// aim says in step where the call pointed.
func (c *call) aim(step *session.Step, arguments params, tree string) {
	selector := cmp.Or(arguments.Selector, arguments.Source)
	role, name := named(selector, tree)
	switch {
	case step.Action.Kind == session.Wait || step.Action.X != nil:
	case name != "":
		step.Action.Role, step.Action.Name = role, name
	default:
		step.Action.Selector = readable(selector)
	}
	element := session.Element{Role: role, Name: name, Password: passwordPattern.MatchString(c.element), Box: c.box()}
	if element != (session.Element{}) {
		step.Target = &session.Target{Element: element}
	}
}

// box is the element's, or a small one around the click where only that was recorded.
func (c *call) box() session.Box {
	const reach = 8
	switch {
	case c.Box != nil:
		return session.Box{X: foreign.Pixel(c.Box.X), Y: foreign.Pixel(c.Box.Y), Width: foreign.Pixel(c.Box.Width), Height: foreign.Pixel(c.Box.Height)}
	case c.Point != nil:
		return session.Box{X: foreign.Pixel(c.Point.X) - reach, Y: foreign.Pixel(c.Point.Y) - reach, Width: 2 * reach, Height: 2 * reach}
	}
	return session.Box{}
}
