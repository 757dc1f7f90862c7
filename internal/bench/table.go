package main

import (
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"
)

// figures maps a benchmark's name and a unit, as in "Rewind/cart ms/step", to
// a value. Go's own ns/op is kept as "ms".
type figures map[string]float64

var resultLine = regexp.MustCompile(`(?m)^Benchmark(\S+?)(?:-\d+)?[ \t]+\d+[ \t]+(.+)$`)

func parse(output string) figures {
	found := figures{}
	for _, result := range resultLine.FindAllStringSubmatch(output, -1) {
		for fields := strings.Fields(result[2]); len(fields) >= 2; fields = fields[2:] {
			value, err := strconv.ParseFloat(fields[0], 64)
			if err != nil {
				break
			}
			if fields[1] == "ns/op" {
				found[result[1]+" ms"] = value / 1e6
			} else {
				found[result[1]+" "+fields[1]] = value
			}
		}
	}
	return found
}

// line is one row of the table. If it has a peer, the target bounds the figure
// divided by the peer's; otherwise the figure itself.
type line struct {
	what, figure, unit string
	peer, peerFigure   string
	target             target
}

// target is a bound. The zero target is none.
type target struct {
	relation string
	bound    float64
}

func atMost(bound float64) target  { return target{"at most", bound} }
func atLeast(bound float64) target { return target{"at least", bound} }

func (t target) judge(value float64, unit string) (text, verdict string) {
	if t.relation == "" {
		return "", ""
	}
	text = fmt.Sprintf("%s %g%s", t.relation, t.bound, unit)
	if t == atMost(t.bound) && value <= t.bound || t == atLeast(t.bound) && value >= t.bound {
		return text, "met"
	}
	return text, "MISSED"
}

// printTable leaves out the lines whose benchmark gave no figure.
func printTable(out io.Writer, lines []line, measured figures) error {
	var rows strings.Builder
	rows.WriteString("What\ttabstep\tBeside\tRatio\tTarget\t\n")
	for _, l := range lines {
		if _, ran := measured[l.figure]; ran {
			rows.WriteString(strings.Join(l.cells(measured), "\t") + "\n")
		}
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, rows.String()); err != nil {
		return err
	}
	return table.Flush()
}

func (l line) cells(measured figures) []string {
	value := measured[l.figure]
	if l.peer == "" {
		target, verdict := l.target.judge(value, l.unit)
		return []string{l.what, rounded(value) + l.unit, "", "", target, verdict}
	}
	peer, ran := measured[l.peerFigure]
	target, verdict := l.target.judge(value/peer, "x")
	if !ran {
		return []string{l.what, rounded(value) + l.unit, l.peer + ": did not run", "", target, "UNKNOWN"}
	}
	return []string{l.what, rounded(value) + l.unit, l.peer + ": " + rounded(peer) + l.unit, fmt.Sprintf("%.2fx", value/peer), target, verdict}
}

func rounded(value float64) string {
	if math.Abs(value) >= 100 || value == math.Trunc(value) {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.1f", value)
}
