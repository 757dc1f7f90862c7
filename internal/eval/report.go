package eval

import (
	"cmp"
	"slices"

	"github.com/tabstep/tabstep/session"
)

// Report is the outcome of a suite. Its JSON is also the form of a baseline.
type Report struct {
	Suite string `json:"suite"`
	Score
	Tasks []TaskReport `json:"tasks"`
	// Comparison is set by [Report.Compare].
	Comparison *Comparison `json:"baseline,omitempty"`
}

// TaskReport is the outcome of one task.
type TaskReport struct {
	Name string `json:"name"`
	Score
	Runs []Attempt `json:"runs"`
}

// Score sums up some attempts.
type Score struct {
	Attempts    int     `json:"attempts"`
	Passed      int     `json:"passed"`
	SuccessRate float64 `json:"success_rate"`
	MeanSteps   float64 `json:"mean_steps"`
	MeanSeconds float64 `json:"mean_seconds"`
	Tokens      int     `json:"tokens"`
	// Cost is the total, and nil if that of any attempt is unknown.
	Cost             *float64 `json:"cost_usd"`
	CostIsUpperBound bool     `json:"cost_is_upper_bound,omitempty"`
}

// Attempt is one run of one task.
type Attempt struct {
	// Number counts a task's attempts from 1.
	Number           int               `json:"attempt"`
	Run              string            `json:"run"`
	Passed           bool              `json:"passed"`
	Status           session.RunStatus `json:"status"`
	Steps            int               `json:"steps"`
	Seconds          float64           `json:"seconds"`
	Tokens           int               `json:"tokens"`
	Cost             *float64          `json:"cost_usd"`
	CostIsUpperBound bool              `json:"cost_is_upper_bound,omitempty"`
	// Why says what went wrong, and Replay is the command that shows it.
	Why    string `json:"why,omitempty"`
	Replay string `json:"replay,omitempty"`
}

func newReport(suite *Suite, attempts [][]Attempt) *Report {
	report := &Report{Suite: suite.Name, Score: scoreOf(slices.Concat(attempts...)), Tasks: []TaskReport{}}
	for i, runs := range attempts {
		if len(runs) > 0 {
			slices.SortFunc(runs, func(a, b Attempt) int { return cmp.Compare(a.Number, b.Number) })
			report.Tasks = append(report.Tasks, TaskReport{Name: suite.Tasks[i].Name, Score: scoreOf(runs), Runs: runs})
		}
	}
	return report
}

func scoreOf(attempts []Attempt) Score {
	score := Score{Attempts: len(attempts), Cost: new(0.0)}
	for _, attempt := range attempts {
		if attempt.Passed {
			score.Passed++
		}
		score.MeanSteps += float64(attempt.Steps)
		score.MeanSeconds += attempt.Seconds
		score.Tokens += attempt.Tokens
		score.CostIsUpperBound = score.CostIsUpperBound || attempt.CostIsUpperBound
		if attempt.Cost == nil {
			score.Cost = nil
		} else if score.Cost != nil {
			*score.Cost += *attempt.Cost
		}
	}
	count := float64(max(score.Attempts, 1))
	score.SuccessRate, score.MeanSteps, score.MeanSeconds = float64(score.Passed)/count, score.MeanSteps/count, score.MeanSeconds/count
	return score
}

// Failed reports whether the suite should fail a build: if anything got worse
// than the baseline or, without one, if any attempt failed.
func (r *Report) Failed() bool {
	if r.Comparison != nil {
		return len(r.Comparison.Worse) > 0
	}
	return r.Passed < r.Attempts
}
