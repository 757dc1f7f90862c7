package diff

import (
	"fmt"
	"io"
	"strings"

	"github.com/tabstep/tabstep/internal/money"
	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
)

// WriteText writes the report for a terminal: both sides, every row, and then
// the first divergence in full.
func (r Report) WriteText(out io.Writer) error {
	var text strings.Builder
	line := func(format string, args ...any) {
		text.WriteString(strings.TrimRight(safetext.Line(fmt.Sprintf(format, args...)), " ") + "\n")
	}
	line("A  %s", r.A)
	line("B  %s", r.B)
	line("")
	line("  %5s %5s", "A", "B")
	for _, row := range r.Rows {
		if len(row.Differences) == 0 {
			line("  %5d %5d  %s", row.A.ID, row.B.ID, outcome(row.A))
			continue
		}
		if row.A != nil {
			line("- %5d %5s  %s%s", row.A.ID, "", outcome(row.A), row.address(row.A))
		}
		if row.B != nil {
			line("+ %5s %5d  %s%s", "", row.B.ID, outcome(row.B), row.address(row.B))
		}
	}
	line("")
	if r.First < 0 {
		line("No divergence: the same actions had the same outcomes.")
	} else {
		first := r.Rows[r.First]
		line("First divergence: %s.", first.Explanation())
		detail(line, "A", r.A, first.A)
		detail(line, "B", r.B, first.B)
	}
	_, err := io.WriteString(out, text.String())
	return err
}

// String describes the side in one line. It holds the task: sanitise it.
func (l Line) String() string {
	steps := fmt.Sprintf("%d steps", l.Steps)
	if l.Steps == 1 {
		steps = "1 step"
	}
	var facts []string
	for _, fact := range []string{fmt.Sprintf("%s:%d", l.Run, l.Branch), string(l.Status), steps, cost(l.Usage), l.Agent, l.Task} {
		if fact != "" {
			facts = append(facts, fact)
		}
	}
	return strings.Join(facts, "  ")
}

// Explanation words the row's differences.
func (r Row) Explanation() string {
	words := map[string]string{
		OnlyInA: "only A took this step", OnlyInB: "only B took this step",
		OtherAction: "another action", OtherStatus: "another outcome", OtherAddress: "another address afterwards",
	}
	phrases := make([]string, len(r.Differences))
	for i, difference := range r.Differences {
		phrases[i] = words[difference]
	}
	return strings.Join(phrases, ", ")
}

// address is shown where it alone tells the two lines of a row apart.
func (r Row) address(step *session.Step) string {
	if r.Differences[0] == OtherAddress {
		return "  " + step.URL
	}
	return ""
}

func outcome(step *session.Step) string { return fmt.Sprintf("%-9s  %s", step.Status, step.Headline()) }

func detail(line func(string, ...any), name string, side Line, step *session.Step) {
	if step == nil {
		return
	}
	line("")
	line("%s  step %d  %s", name, step.ID, step.Headline())
	frame := ""
	if step.After != 0 {
		frame = "after"
	} else if step.Before != 0 {
		frame = "before"
	}
	if frame != "" {
		frame = fmt.Sprintf("tabstep show %s --step %d --frame %s -o %s.png", side.Run, step.ID, frame, strings.ToLower(name))
	}
	for _, field := range [][2]string{
		{"status", string(step.Status)}, {"reason", step.Reason}, {"note", step.Note}, {"result", step.Result},
		{"url", step.URL}, {"cost", cost(step.Usage)}, {"frame", frame},
	} {
		if field[1] != "" {
			line("   %-7s %s", field[0], field[1])
		}
	}
}

func cost(usage session.Usage) string {
	var known []string
	if usage.InputTokens != nil || usage.OutputTokens != nil {
		known = append(known, fmt.Sprintf("%d tokens", usage.Tokens()))
	}
	if usage.Cost != nil {
		known = append(known, money.Cost(usage))
	}
	return strings.Join(known, "  ")
}
