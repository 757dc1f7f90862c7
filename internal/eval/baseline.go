package eval

import (
	"encoding/json"
	"fmt"

	"github.com/tabstep/tabstep/internal/money"
	"github.com/tabstep/tabstep/internal/textfile"
)

// costlierBy is the growth in steps or cost that is worth a mention.
const costlierBy = 1.25

// Baseline is the scores of an earlier report, by the name of their task.
type Baseline map[string]Score

// Comparison is how a report differs from its baseline.
type Comparison struct {
	// Worse are the tasks that succeed less often, or are new and fail.
	Worse  []Difference `json:"worse"`
	Better []Difference `json:"better"`
	// Costlier are those that succeed as often, but with more steps or money.
	Costlier []Difference `json:"costlier"`
}

// Difference is how one task changed.
type Difference struct {
	Task   string `json:"task"`
	Change string `json:"change"`
}

// LoadBaseline reads one or more reports, such as those of a suite's shards.
func LoadBaseline(paths ...string) (Baseline, error) {
	baseline := Baseline{}
	for _, path := range paths {
		text, err := textfile.Load("baseline", path)
		if err != nil {
			return nil, err
		}
		notReport := fmt.Errorf("%s is not a report; make one with: tabstep eval SUITE.toml --json > baseline.json", path)
		var report Report
		if json.Unmarshal([]byte(text), &report) != nil || report.Tasks == nil {
			return nil, notReport
		}
		for _, task := range report.Tasks {
			if task.Attempts < 1 || task.Passed < 0 || task.Passed > task.Attempts {
				return nil, notReport
			}
			baseline[task.Name] = task.Score
		}
	}
	return baseline, nil
}

// Compare sets the report's Comparison. Tasks that only the baseline has are
// passed over, since they may belong to another shard.
func (r *Report) Compare(baseline Baseline) {
	r.Comparison = &Comparison{Worse: []Difference{}, Better: []Difference{}, Costlier: []Difference{}}
	for _, task := range r.Tasks {
		was, known := baseline[task.Name]
		note := func(list *[]Difference, format string, values ...any) {
			*list = append(*list, Difference{Task: task.Name, Change: fmt.Sprintf(format, values...)})
		}
		const rates = "passed %d of %d, was %d of %d"
		switch gain := task.Passed*was.Attempts - was.Passed*task.Attempts; {
		case !known && task.Passed < task.Attempts:
			note(&r.Comparison.Worse, "passed %d of %d, and is not in the baseline", task.Passed, task.Attempts)
		case !known:
		case gain < 0:
			note(&r.Comparison.Worse, rates, task.Passed, task.Attempts, was.Passed, was.Attempts)
		case gain > 0:
			note(&r.Comparison.Better, rates, task.Passed, task.Attempts, was.Passed, was.Attempts)
		case task.MeanSteps > was.MeanSteps*costlierBy:
			note(&r.Comparison.Costlier, "%.1f steps, was %.1f", task.MeanSteps, was.MeanSteps)
		case task.Cost != nil && was.Cost != nil && task.meanCost() > was.meanCost()*costlierBy:
			note(&r.Comparison.Costlier, "%s an attempt, was %s", money.Dollars(task.meanCost()), money.Dollars(was.meanCost()))
		}
	}
}

func (s Score) meanCost() float64 { return *s.Cost / float64(s.Attempts) }
