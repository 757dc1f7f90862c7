package session

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// ParseBreakpoint checks a breakpoint and returns its usual spelling.
func ParseBreakpoint(text string) (Breakpoint, error) {
	kind, value := Breakpoint(text).parts()
	valid := false
	switch kind {
	case "error":
		if value == "" {
			return "error", nil
		}
	case "action":
		value = string(kindNamed(value))
		valid = slices.Contains(Kinds(), Kind(value))
	case "step":
		number, err := strconv.Atoi(value)
		value, valid = strconv.Itoa(number), err == nil && number > 0
	case "url", "text":
		valid = value != ""
	}
	if !valid {
		return "", fmt.Errorf("%q is not a breakpoint; write action:click, url:*/checkout*, text:Total, step:12 or error", text)
	}
	return Breakpoint(kind + ":" + value), nil
}

func (b Breakpoint) parts() (kind, value string) {
	kind, value, _ = strings.Cut(string(b), ":")
	return strings.ToLower(strings.TrimSpace(kind)), strings.TrimSpace(value)
}

// breakpointWatch tests each step against the operator's breakpoints.
type breakpointWatch struct {
	*services
	// matched holds the url and text breakpoints that matched at the last step.
	matched map[Breakpoint]bool
}

func (w *breakpointWatch) reset() { clear(w.matched) }

// hit returns the first breakpoint that holds the step back, if any.
func (w *breakpointWatch) hit(a *attempt, frame *Frame) Breakpoint {
	var hit Breakpoint
	for _, breakpoint := range read(w.state, func(st *liveState) []Breakpoint { return st.breakpoints }) {
		if w.breaks(breakpoint, a, frame) && hit == "" {
			hit = breakpoint
		}
	}
	return hit
}

func (w *breakpointWatch) breaks(breakpoint Breakpoint, a *attempt, frame *Frame) bool {
	kind, value := breakpoint.parts()
	var matches bool
	switch kind {
	case "action":
		return a.step.Action.Kind == kindNamed(value)
	case "step":
		return strconv.Itoa(int(a.step.ID)) == value
	case "error":
		return w.lastStepWentWrong(a.step.Parent)
	case "url":
		matches = matchesPattern(frame.URL, value)
	case "text":
		shown := strings.Join(strings.Fields(frame.VisibleText()), " ")
		matches = strings.Contains(strings.ToLower(shown), strings.ToLower(value))
	}
	// These two fire on arrival only, so that continuing gets past them.
	arrived := matches && !w.matched[breakpoint]
	w.matched[breakpoint] = matches
	return arrived
}

func (w *breakpointWatch) lastStepWentWrong(id StepID) bool {
	recording := w.state.recording()
	step := recording.Step(id)
	for step != nil && step.Status == Skipped {
		step = recording.Step(step.Parent)
	}
	return step != nil && !step.Status.Succeeded() && step.Status != Vetoed && (step.Status != Withdrawn || step.DecidedBy == ByPage)
}

func matchesPattern(text, pattern string) bool {
	for piece := range strings.SplitSeq(pattern, "*") {
		var found bool
		if _, text, found = strings.Cut(text, piece); !found {
			return false
		}
	}
	return true
}
