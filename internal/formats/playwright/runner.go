package playwright

import (
	"cmp"
	"slices"
	"strings"
)

// category is what the test runner was doing: "pw:api", "expect", "test.step",
// "hook" or "fixture". It is empty for a call of the library.
func (c *call) category() string {
	switch {
	case c.Class != "Test":
		return ""
	case c.Method != "step":
		return c.Method
	}
	category, _, _ := strings.Cut(c.CallID, "@")
	return category
}

func (c *call) label() string { return cmp.Or(c.Title, c.APIName) }

// foldRunner returns the library's calls in order. The test runner repeats most
// of them: its copy lends its step's title and its fuller error. Of its other
// entries, only assertions and the origins of failures are kept.
func foldRunner(all []*call) []*call {
	type moment struct {
		wall float64
		name string
	}
	byID, byMoment, failedInside := map[string]*call{}, map[moment]*call{}, map[string]bool{}
	for _, entry := range all {
		if entry.category() != "" || entry.Method == "tracingGroup" {
			byID[entry.CallID], byMoment[moment{entry.WallTime, entry.APIName}] = entry, entry
		}
		if entry.Error != nil {
			failedInside[entry.ParentID] = true
		}
	}
	var kept []*call
	repeated := map[*call]bool{}
	for _, entry := range all {
		if entry.category() != "" {
			continue
		}
		twin := cmp.Or(byID[entry.CallID], byID[entry.StepID])
		if twin == nil && entry.WallTime != 0 { // before version 7, only this links the two
			twin = byMoment[moment{entry.WallTime, entry.APIName}]
		}
		if entry.reason = enclosingTitle(cmp.Or(twin, entry), byID); twin != nil {
			entry.Error, repeated[twin] = cmp.Or(twin.Error, entry.Error), true
		}
		kept = append(kept, entry)
	}
	for _, entry := range all {
		origin := entry.Error != nil && !failedInside[entry.CallID]
		if category := entry.category(); category != "" && !repeated[entry] && (category == "expect" || origin) {
			entry.reason, kept = enclosingTitle(entry, byID), append(kept, entry)
		}
	}
	slices.SortStableFunc(kept, func(a, b *call) int { return cmp.Compare(a.StartTime, b.StartTime) })
	return kept
}

// enclosingTitle names the nearest test step or tracing group around a call.
func enclosingTitle(entry *call, byID map[string]*call) string {
	const deepest = 100 // ends a loop of parents
	for range deepest {
		if entry = byID[entry.ParentID]; entry == nil || entry.CallID == "" {
			break
		}
		if entry.category() == "test.step" || entry.Method == "tracingGroup" {
			return entry.label()
		}
	}
	return ""
}
