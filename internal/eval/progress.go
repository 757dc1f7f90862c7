package eval

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/tabstep/tabstep/internal/safetext"
)

const (
	barCells  = 24
	eraseLine = "\r\x1b[K"
)

// Progress shows how far a suite has come: a line for each attempt and, on a
// terminal, a bar below them.
type Progress struct {
	out      io.Writer
	terminal bool
	began    time.Time

	total, done, failed int
}

// NewProgress starts to show the progress of total attempts.
func NewProgress(out io.Writer, terminal bool, total int) *Progress {
	progress := &Progress{out: out, terminal: terminal, began: time.Now(), total: total}
	progress.show("")
	return progress
}

// Finished fits [Options].
func (p *Progress) Finished(task string, attempt Attempt) {
	verdict := "pass"
	if p.done++; !attempt.Passed {
		verdict = "FAIL"
		p.failed++
	}
	p.show(fmt.Sprintf("[%d/%d] %s %s (%.1fs)\n", p.done, p.total, verdict, safetext.Line(task), attempt.Seconds))
}

// Close takes the bar away.
func (p *Progress) Close() {
	if p.terminal {
		_, _ = io.WriteString(p.out, eraseLine) // progress that cannot be shown harms nothing
	}
}

func (p *Progress) show(line string) {
	if p.terminal {
		line = eraseLine + line + p.bar()
	}
	_, _ = io.WriteString(p.out, line) // as in Close
}

func (p *Progress) bar() string {
	full := barCells * p.done / max(p.total, 1)
	bar := fmt.Sprintf("%s%s %d/%d", strings.Repeat("█", full), strings.Repeat("░", barCells-full), p.done, p.total)
	if p.failed > 0 {
		bar += fmt.Sprintf(", %d failed", p.failed)
	}
	if p.done > 0 && p.done < p.total {
		left := time.Since(p.began) / time.Duration(p.done) * time.Duration(p.total-p.done)
		bar += fmt.Sprintf(", about %s left", left.Round(time.Second))
	}
	return bar
}
