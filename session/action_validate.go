package session

import (
	"errors"
	"fmt"
	"regexp"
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
	if a.Kind.spec().kind == "" {
		names := make([]string, 0, len(Kinds()))
		for _, kind := range Kinds() {
			names = append(names, string(kind))
		}
		return fmt.Errorf("unknown action %q; use one of %s", a.Kind, strings.Join(names, ", "))
	}
	if err := a.Place().validate(); err != nil {
		return err
	}
	if a.Timeout < 0 || a.Timeout > maxWaitSeconds {
		return fmt.Errorf(`"timeout" is in seconds; give 0 to %d`, maxWaitSeconds)
	}
	if need := a.lacks(); need != "" {
		return fmt.Errorf("%s needs %s", a.Kind, need)
	}
	if a.To != nil {
		return a.To.validate()
	}
	return nil
}

var framePath = regexp.MustCompile(`^(top|\d{1,4}(\.\d{1,4})*)$`)

func (p Place) validate() error {
	if p.Row+p.Frame != "" && p.Target+p.Selector+p.Name+p.Role == "" {
		return errors.New(`"row" and "frame" only narrow down an element; add "name", "role" or "selector"`)
	}
	if p.Frame != "" && !framePath.MatchString(p.Frame) {
		return fmt.Errorf(`"frame" is %q; give top, or a frame's position from 0, such as "0", or "0.1" for a frame within it`, p.Frame)
	}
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
	if a.Kind.has(needsElement) && a.Place().IsZero() {
		return `an element: give "target", "selector", "name", or "x" and "y"`
	}
	if lacks := a.Kind.spec().lacks; lacks != nil {
		return lacks(a)
	}
	return ""
}

// needsValue is the rule of a kind that needs only its value, which is what.
func needsValue(what string) func(Action) string {
	return func(a Action) string { return need(a.Value != "", what+` in "value"`) }
}

func lacksText(a Action) string {
	return need(a.Value != "" || !a.Place().IsZero(), `the text in "value"`)
}

func lacksKey(a Action) string {
	return need(a.Value != "" && a.Repeat >= 0 && a.Repeat <= maxRepeat,
		fmt.Sprintf(`a key such as Enter or ctrl+a in "value", and a "repeat" of at most %d`, maxRepeat))
}

func lacksHeldKey(a Action) string {
	return need(a.Value != "" && a.Duration >= 0 && a.Duration <= maxWaitSeconds,
		fmt.Sprintf(`a key in "value" and a "duration" of 0 to %d seconds`, maxWaitSeconds))
}

func lacksDistance(a Action) string {
	_, isNumber := finiteNumber(a.Value)
	return need((a.Value == "" || isNumber) && (a.Direction == "" || isDirection(a.Direction)),
		`pixels in "value" (negative scrolls up), and up, down, left or right in "direction" if any`)
}

func lacksSeconds(a Action) string {
	seconds, isNumber := finiteNumber(a.Value)
	return need(a.Value == "" || isNumber && seconds >= 0 && seconds <= maxWaitSeconds,
		fmt.Sprintf(`0 to %d seconds in "value", or a text in "until"`, maxWaitSeconds))
}

func lacksVerdict(a Action) string {
	return need(a.Value == "accept" || a.Value == "dismiss", `accept or dismiss in "value"`)
}

func lacksDrop(a Action) string {
	if a.To == nil || a.To.IsZero() {
		return `where to drop, such as "to": {"x": 300, "y": 200}`
	}
	return need(a.Drop == "" || (a.Drop == "before" || a.Drop == "after") && a.To.X == nil,
		`before or after in "drop", with an element in "to"; or no "drop"`)
}

func lacksRegion(a Action) string {
	return need(len(a.Region) == 4 && a.Region[0] < a.Region[2] && a.Region[1] < a.Region[3],
		`"region": [x0, y0, x1, y1], with x0 < x1 and y0 < y1`)
}

func lacksFilter(a Action) string {
	return need(slices.Contains([]string{"", "visible", "interactive", "all"}, a.Filter), `interactive or all in "filter", or no filter`)
}

func lacksPaths(a Action) string { return need(len(a.Paths) > 0, `the files in "paths"`) }

func lacksTab(a Action) string { return need(a.Tab != "", `a tab's id in "tab"`) }

func need(met bool, what string) string {
	if met {
		return ""
	}
	return what
}

func isDirection(word string) bool {
	return word == "up" || word == "down" || word == "left" || word == "right"
}
