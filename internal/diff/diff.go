// Package diff aligns the steps of two runs, or of two branches, and finds
// where they part.
package diff

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tabstep/tabstep/session"
)

// Side is one branch of a run. Branch 0 stands for the one that was last live.
type Side struct {
	Recording *session.Recording
	Branch    session.BranchID
}

// Check returns an error if the run has no such branch.
func (s Side) Check() error {
	if count := max(len(s.Recording.Branches), 1); s.Branch < 0 || int(s.Branch) > count {
		return fmt.Errorf("run %s has no branch %d: give one from 1 to %d", s.Recording.ID, s.Branch, count)
	}
	return nil
}

// SplitRef takes RUN or RUN:BRANCH apart. Without a branch it returns 0.
func SplitRef(ref string) (run string, branch session.BranchID, err error) {
	run, text, found := strings.Cut(ref, ":")
	if !found {
		return run, 0, nil
	}
	number, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || number < 1 {
		return "", 0, fmt.Errorf("%q names no branch: write RUN or RUN:BRANCH, such as last:2", ref)
	}
	return run, session.BranchID(number), nil
}

// Line sums up one side: the path from the first step to its branch's last.
type Line struct {
	Run     string            `json:"run"`
	Branch  session.BranchID  `json:"branch"`
	Task    string            `json:"task"`
	Agent   string            `json:"agent"`
	Status  session.RunStatus `json:"status"`
	Summary string            `json:"summary,omitempty"`
	Checks  []session.Check   `json:"checks,omitempty"`
	Steps   int               `json:"steps"`
	Usage   session.Usage     `json:"usage"` // of this path alone
}

// The ways in which a row's steps can differ.
const (
	OnlyInA      = "only_a"
	OnlyInB      = "only_b"
	OtherAction  = "action"
	OtherStatus  = "status"
	OtherAddress = "url"
)

// Row is a pair of aligned steps. One is nil if only the other side took the step.
type Row struct {
	A           *session.Step `json:"a"`
	B           *session.Step `json:"b"`
	Differences []string      `json:"differences"`
}

// Report is the outcome of a comparison.
type Report struct {
	A    Line  `json:"a"`
	B    Line  `json:"b"`
	Rows []Row `json:"rows"`
	// First is the index of the first row with a difference, or -1.
	First int `json:"first_divergence"`
}

// Compare aligns two sides. Steps are alike if they do the same to the same
// element, however they point at it. Addresses on a run's start site are
// compared without the site, so that staging can be compared with production.
func Compare(a, b Side) Report {
	lineA, stepsA := a.path()
	lineB, stepsB := b.path()
	report := Report{A: lineA, B: lineB, Rows: []Row{}}
	for _, pair := range align(stepsA, stepsB) {
		report.Rows = append(report.Rows, pair.row())
	}
	report.First = slices.IndexFunc(report.Rows, func(row Row) bool { return len(row.Differences) > 0 })
	return report
}

func (s Side) path() (Line, []*traits) {
	run := s.Recording
	if s.Branch == 0 {
		s.Branch = max(run.Branch, 1)
	}
	own := run.OnBranch(s.Branch)
	line := Line{Run: run.ID, Branch: s.Branch, Task: own.Task, Agent: own.Agent, Status: own.Status, Summary: own.Summary, Checks: own.Checks}
	var steps []*traits
	site := siteOf(run.URL)
	for _, step := range run.Path(run.Tip(s.Branch)) {
		line.Steps, line.Usage = line.Steps+1, line.Usage.Plus(step.Usage)
		steps = append(steps, traitsOf(step, site))
	}
	return line, steps
}

func siteOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return ""
	}
	return parsed.Scheme + "://" + parsed.Host
}
