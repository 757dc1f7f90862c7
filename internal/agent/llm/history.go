package llm

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/session"
)

const (
	recentSteps   = 5
	outlinedSteps = 10
	listedPages   = 5
	// A result is whole while it is the newest, since it may be a page's text.
	newestResultLength = 50_000
	resultLength       = 1_500
	reasonLength       = 300
	outlineLength      = 100
)

// History describes steps[from:]: the last five with their results, and the older
// ones in a summary whose size does not grow. Steps are numbered by their
// place on the path.
func History(steps []*session.Step, from int, space Space) string {
	split := max(from, len(steps)-recentSteps)
	var recent []string
	for i := split; i < len(steps); i++ {
		limit := resultLength
		if i == len(steps)-1 {
			limit = newestResultLength
		}
		recent = append(recent, describeStep(i+1, steps[i], space, limit))
	}
	return Paragraphs(
		Section("Earlier steps", summarize(steps[:split], from, space)),
		Section("Latest steps", strings.Join(recent, "\n")),
	)
}

func describeStep(number int, step *session.Step, space Space, limit int) string {
	action := ActionJSON(step.Action, space)
	if step.Action.Kind == NoAction { // as JSON, it would invite imitation
		action = "(no action)"
	}
	lines := []string{fmt.Sprintf("%d. %s: %s", number, action, step.Status)}
	switch {
	case step.Manual:
		lines = append(lines, "This was the operator's own step.")
	case step.Proposed != nil:
		lines = append(lines, "The operator ran this in place of your "+ActionJSON(*step.Proposed, space)+".")
	case step.Reason != "":
		lines = append(lines, "Your reason: "+Clip(step.Reason, reasonLength))
	}
	if element := Element(step); element != "" {
		lines = append(lines, element)
	}
	// A veto's note, an answer and a complaint about the reply are not the page's words.
	if result := Clip(Result(step), limit); step.Status == session.Vetoed || IsAnswered(step) || step.DecidedBy == session.ByAgent {
		lines = append(lines, result)
	} else if result != "" {
		lines = append(lines, Untrusted(result))
	}
	return strings.Join(lines, "\n")
}

// Element names what a step pointed at, unless its result does. A ref or a point
// alone means another element on each page.
func Element(step *session.Step) string {
	if step.Target == nil || step.Target.Role == "" || strings.Contains(step.Result, step.Target.String()) {
		return ""
	}
	return "Its element: " + Untrusted(Clip(step.Target.String(), outlineLength))
}

func summarize(steps []*session.Step, from int, space Space) string {
	if from == len(steps) {
		return ""
	}
	counts := map[session.Status]int{}
	var pages, vetoes, answers, outline []string
	for i := from; i < len(steps); i++ {
		step := steps[i]
		counts[step.Status]++
		if page := Clip(step.URL, outlineLength); page != "" {
			pages = append(slices.DeleteFunc(pages, func(seen string) bool { return seen == page }), page)
		}
		if step.Status == session.Vetoed {
			vetoed := strings.TrimSpace(Clip(ActionJSON(step.Action, space), outlineLength) + " " + Element(step))
			vetoes = append(vetoes, vetoed+" "+Clip(step.Note, reasonLength))
		}
		if IsAnswered(step) {
			answers = append(answers, Clip(step.Action.Value, reasonLength)+" "+Clip(step.Result, resultLength))
		}
		if i >= len(steps)-outlinedSteps {
			shown := *step
			shown.Action = MovePoints(step.Action, space.ToModel)
			outline = append(outline, fmt.Sprintf("%d. %s: %s", i+1, Clip(shown.Headline(), outlineLength), step.Status))
		}
	}
	var tally []string
	for _, status := range slices.Sorted(maps.Keys(counts)) {
		tally = append(tally, fmt.Sprintf("%d %s", counts[status], status))
	}
	summary := fmt.Sprintf("Steps %d to %d: %s.\n", from+1, len(steps), strings.Join(tally, ", "))
	if len(vetoes) > 0 {
		summary += "The operator vetoed:\n" + List(Last(vetoes, outlinedSteps)) + "\n"
	}
	if len(answers) > 0 {
		summary += "You asked:\n" + List(Last(answers, outlinedSteps)) + "\n"
	}
	return summary + Untrusted("Pages: "+strings.Join(Last(pages, listedPages), ", ")+"\n"+strings.Join(outline, "\n"))
}

// IsAnswered reports whether the step is a question that the operator answered.
func IsAnswered(step *session.Step) bool {
	return step.Action.Kind == session.Ask && step.Status == session.OK
}

// Last returns the last count items, or all if there are fewer.
func Last[T any](items []T, count int) []T { return items[max(0, len(items)-count):] }
