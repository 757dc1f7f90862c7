package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tabstep/tabstep/internal/launch"
	"github.com/tabstep/tabstep/internal/money"
	"github.com/tabstep/tabstep/internal/outcome"
	"github.com/tabstep/tabstep/session"
)

const stepIndent = "                "

func startPage(run session.Run) string {
	switch {
	case run.Backend == launch.BackendFake:
		return "the synthetic screen"
	case run.URL == "":
		return "the browser's first page"
	}
	return run.URL
}

func withDetail(text, detail string) string {
	if detail == "" {
		return text
	}
	return text + ": " + detail
}

func describeHeadline(text *document, step *session.Step) {
	text.printf("%4d %-10s %s\n", step.ID, step.Status, shorten(step.Headline(), 200))
}

func describeStep(text *document, step *session.Step) {
	describeHeadline(text, step)
	if step.Result != "" && step.Action.Kind != session.Done {
		text.printf(stepIndent+"%s\n", shorten(strings.ReplaceAll(step.Result, "\n", " "), 300))
	}
}

func describeBranch(text *document, branch session.Branch) {
	switch {
	case branch.Continues == 0:
		text.printf("branch %d: rewound to just before step %d, %s\n", branch.ID, branch.ForkStep, branch.Fidelity)
	case branch.Fidelity == "":
		text.printf("branch %d: goes on after branch %d, on the same page\n", branch.ID, branch.Continues)
	default:
		text.printf("branch %d: goes on after branch %d, %s\n", branch.ID, branch.Continues, branch.Fidelity)
	}
	if branch.Task != "" {
		text.printf(stepIndent+"task: %s\n", shorten(branch.Task, 300))
	}
	for _, difference := range slices.Concat(branch.Differences, branch.Notes) {
		text.printf(stepIndent+"%s\n", difference)
	}
}

func describePending(pending session.Pending) string {
	switch {
	case pending.Kind == session.PendingStep:
		return fmt.Sprint("step ", pending.Step)
	case pending.Kind == session.PendingQuestion:
		return "the agent's question"
	case pending.Kind == session.PendingSite:
		return "a new site"
	case pending.Background:
		return "a background request"
	}
	return "a request"
}

func describeChecks(text *document, checks []session.Check) {
	for _, check := range checks {
		if check.Passed {
			text.printf("check passed: %s \"%s\"\n", check.Kind, check.Want)
		} else {
			text.printf("check FAILED: %s\n", withDetail(fmt.Sprintf(`%s "%s"`, check.Kind, check.Want), shorten(check.Detail, 300)))
		}
	}
}

// describeProblems names the HTTP errors and uncaught exceptions on the way to the run's last step.
func describeProblems(text *document, run *session.Recording) {
	const most = 10
	onPath := map[session.StepID]bool{0: true}
	for _, step := range run.Path(run.Tip(run.Branch)) {
		onPath[step.ID] = true
	}
	problems := slices.DeleteFunc(slices.Clone(run.Problems), func(event session.Event) bool { return !onPath[event.Step] })
	if len(problems) > most {
		text.printf("problems in %s are left out; `show --json` lists all\n", plural(len(problems)-most, "earlier step"))
		problems = problems[len(problems)-most:]
	}
	for _, event := range problems {
		text.printf("problem in step %d: %s\n", event.Step, shorten(outcome.Problem(event), 300))
	}
}

func describeEnd(text *document, run *session.Recording) {
	describeProblems(text, run)
	describeChecks(text, run.Checks)
	ending := fmt.Sprintf("%s after %s", run.Status, plural(len(run.Steps), "step"))
	if failed := countFailed(run.Steps); failed > 0 {
		ending += fmt.Sprintf(", of which %d failed", failed)
	}
	if usage := describeUsage(run.Usage); usage != "" {
		ending += " (" + usage + ")"
	}
	text.printf("%s\n", withDetail(ending, outcome.Summary(run)))
	// A run without either has nothing to show, and may never have been stored.
	if run.Opening != 0 || len(run.Steps) > 0 {
		text.printf("View it with: tabstep replay %s\n", run.ID)
	}
}

func countFailed(steps []*session.Step) (failed int) {
	for _, step := range steps {
		if step.Status == session.Failed {
			failed++
		}
	}
	return failed
}

func describeKeptWrite(write session.Event) string {
	from := fmt.Sprint("step ", write.Step)
	if write.Step == 0 {
		from = "the opening page"
	}
	what := write.Method + " " + write.URL
	if write.Method == session.MethodMessage {
		what = fmt.Sprintf("the WebSocket message %q to %s", write.Text, write.URL)
	}
	return fmt.Sprintf("%s has already happened (%s): the server is not rewound", what, from)
}

func describeUsage(usage session.Usage) string {
	switch {
	case usage == (session.Usage{}):
		return ""
	case usage.Cost == nil:
		return plural(usage.Tokens(), "token") + ", cost unknown"
	case usage.CostIsUpperBound:
		return plural(usage.Tokens(), "token") + ", " + describeCost(usage) + " (an upper bound, since the price has no cache_read)"
	}
	return plural(usage.Tokens(), "token") + ", " + describeCost(usage)
}

func describeCost(usage session.Usage) string {
	if usage.Cost == nil {
		return "-"
	}
	return money.Cost(usage)
}

func describePeriod(started, ended time.Time) string {
	if started.IsZero() {
		return ""
	}
	text := started.Local().Format(time.DateTime)
	if !ended.IsZero() {
		text += ", for " + ended.Sub(started).Round(time.Millisecond).String()
	}
	return text
}

func describeEvent(event session.Event) string {
	switch {
	case event.Download != nil:
		return event.Download.Name + " " + event.Download.State
	case event.URL == "":
		return event.Text
	case event.Status != 0:
		return withDetail(fmt.Sprint(event.Method, " ", event.URL, " ", event.Status), event.Text)
	}
	return withDetail(event.Method+" "+event.URL, event.Text)
}

// describePolicy returns the lists as flags, or "" if there are none.
func describePolicy(policy session.Policy) string {
	var flags []string
	if policy.Allow != nil {
		flags = append(flags, fmt.Sprintf("--allow %q", strings.Join(policy.Allow, ",")))
	}
	if len(policy.Deny) > 0 {
		flags = append(flags, fmt.Sprintf("--deny %q", strings.Join(policy.Deny, ",")))
	}
	return strings.Join(flags, " ")
}
