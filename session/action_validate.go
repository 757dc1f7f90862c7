package session

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	maxWaitSeconds = 300
	maxRepeat      = 100
)

// Validate reports what is missing or contradictory in the action, in words
// that a model or a script's author can act on. It does not look at a page.
func (a Action) Validate() error {
	if a.Kind == "" {
		return errors.New(`"action" is missing; write for example {"action": "click", "target": "E0"}`)
	}
	if !slices.Contains(Kinds(), a.Kind) {
		names := make([]string, 0, len(Kinds()))
		for _, kind := range Kinds() {
			names = append(names, string(kind))
		}
		return fmt.Errorf("unknown action %q; use one of %s", a.Kind, strings.Join(names, ", "))
	}
	if err := a.Place().validate(); err != nil {
		return err
	}
	if need := a.lacks(); need != "" {
		return fmt.Errorf("%s needs %s", a.Kind, need)
	}
	if a.To != nil {
		return a.To.validate()
	}
	return nil
}

func (p Place) validate() error {
	if (p.X == nil) != (p.Y == nil) {
		return errors.New(`a point needs both "x" and "y"`)
	}
	ways := 0
	for _, used := range []bool{p.Target != "", p.Selector != "", p.Name != "", p.X != nil} {
		if used {
			ways++
		}
	}
	if ways > 1 {
		return errors.New(`point in one way only: "target", "selector", "name", or "x" and "y"`)
	}
	return nil
}

// lacks names what the action's kind needs and does not have.
func (a Action) lacks() string {
	if a.Kind.needsPlace() && a.Place().IsZero() {
		return `an element: give "target", "selector", "name", or "x" and "y"`
	}
	number, isNumber := finiteNumber(a.Value)
	switch a.Kind {
	case Type:
		return need(a.Value != "" || !a.Place().IsZero(), `the text in "value"`)
	case Select:
		return need(a.Value != "", `the option's label or value in "value"`)
	case Press:
		return need(a.Value != "" && a.Repeat >= 0 && a.Repeat <= maxRepeat,
			fmt.Sprintf(`a key such as Enter or ctrl+a in "value", and a "repeat" of at most %d`, maxRepeat))
	case HoldKey:
		return need(a.Value != "" && a.Duration >= 0 && a.Duration <= maxWaitSeconds,
			fmt.Sprintf(`a key in "value" and a "duration" of 0 to %d seconds`, maxWaitSeconds))
	case Navigate:
		return need(a.Value != "", `a URL, or back, forward or reload, in "value"`)
	case Find:
		return need(a.Value != "", `what to look for in "value"`)
	case JavaScript:
		return need(a.Value != "", `an expression in "value"`)
	case Scroll:
		return need((a.Value == "" || isNumber) && (a.Direction == "" || isDirection(a.Direction)),
			`pixels in "value" (negative scrolls up), and up, down, left or right in "direction" if any`)
	case Wait:
		return need(a.Value == "" || isNumber && number >= 0 && number <= maxWaitSeconds,
			fmt.Sprintf(`0 to %d seconds in "value", or a text in "until"`, maxWaitSeconds))
	case Dialog:
		return need(a.Value == "accept" || a.Value == "dismiss", `accept or dismiss in "value"`)
	case Drag:
		return need(a.To != nil && !a.To.IsZero(), `where to drop, such as "to": {"x": 300, "y": 200}`)
	case Zoom:
		return need(len(a.Region) == 4 && a.Region[0] < a.Region[2] && a.Region[1] < a.Region[3],
			`"region": [x0, y0, x1, y1], with x0 < x1 and y0 < y1`)
	case ReadPage:
		return need(slices.Contains([]string{"", "visible", "interactive", "all"}, a.Filter),
			`interactive or all in "filter", or no filter`)
	case Upload:
		return need(len(a.Paths) > 0, `the files in "paths"`)
	case SwitchTab:
		return need(a.Tab != "", `a tab's id in "tab"`)
	}
	return ""
}

func need(met bool, what string) string {
	if met {
		return ""
	}
	return what
}

func (k Kind) needsPlace() bool {
	switch k {
	case Hover, Drag, MouseMove, ScrollTo, Select, FormInput:
		return true
	}
	return k.isClick()
}

func (k Kind) isClick() bool {
	return k == Click || k == DoubleClick || k == TripleClick || k == RightClick || k == MiddleClick
}

func isDirection(word string) bool {
	return word == "up" || word == "down" || word == "left" || word == "right"
}
