package eval

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/internal/money"
	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
)

// maxWhyLength keeps a failure to a few lines; the JSON has all of it.
const maxWhyLength = 400

// WriteText writes the table, each failure with its recording, and the comparison.
func (r *Report) WriteText(w io.Writer) error {
	var rows, text strings.Builder
	// Names come last, where the width of Chinese or emoji cannot bend a column.
	rows.WriteString("RESULT\tPASSED\tSTEPS\tTIME\tCOST\tTASK\n")
	for _, task := range r.Tasks {
		fmt.Fprintf(&rows, "%s\t%s\t%s\n", task.verdict(), task.cells(), safetext.Line(task.Name))
	}
	fmt.Fprintf(&rows, "%.0f%%\t%s\tall tasks (mean steps and time, total cost)\n", r.percent(), r.cells())
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, rows.String()); err != nil {
		return err
	}
	if err := table.Flush(); err != nil {
		return err
	}
	r.writeFailures(&text)
	if c := r.Comparison; c != nil {
		writeDifferences(&text, "Better than the baseline", c.Better)
		writeDifferences(&text, "Costlier than the baseline", c.Costlier)
		writeDifferences(&text, "WORSE than the baseline", c.Worse)
		if len(c.Worse) == 0 {
			text.WriteString("\nNo task succeeds less often than in the baseline.\n")
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// percent rounds down, so that only a clean suite shows 100.
func (s Score) percent() float64 { return float64(100 * s.Passed / max(s.Attempts, 1)) }

func (s Score) verdict() string {
	switch s.Passed {
	case s.Attempts:
		return "pass"
	case 0:
		return "FAIL"
	}
	return "FLAKY"
}

func (s Score) cells() string {
	cost := "unknown"
	if s.Cost != nil {
		cost = money.Cost(session.Usage{Cost: s.Cost, CostIsUpperBound: s.CostIsUpperBound})
	}
	return fmt.Sprintf("%d/%d\t%.1f\t%.1fs\t%s", s.Passed, s.Attempts, s.MeanSteps, s.MeanSeconds, cost)
}

func (r *Report) writeFailures(text *strings.Builder) {
	if r.Passed < r.Attempts {
		text.WriteString("\nFailures:\n")
	}
	for _, task := range r.Tasks {
		for _, attempt := range task.Runs {
			if !attempt.Passed {
				fmt.Fprintf(text, "  %s: %s\n    %s\n", safetext.Line(task.label(attempt)),
					safetext.Line(llm.Clip(attempt.Why, maxWhyLength)), attempt.Replay)
			}
		}
	}
}

func (t TaskReport) label(attempt Attempt) string {
	if t.Attempts == 1 {
		return t.Name
	}
	return fmt.Sprintf("%s #%d", t.Name, attempt.Number)
}

func writeDifferences(text *strings.Builder, heading string, differences []Difference) {
	if len(differences) > 0 {
		fmt.Fprintf(text, "\n%s:\n", heading)
	}
	for _, difference := range differences {
		fmt.Fprintf(text, "  %s: %s\n", safetext.Line(difference.Task), difference.Change)
	}
}
