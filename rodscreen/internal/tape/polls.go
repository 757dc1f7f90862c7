package tape

import (
	"fmt"
	"sort"
)

const (
	// fewestPolls is the shortest run of unchanging polls that is worth skipping,
	// and keptPolls how many of them are played at each end of it.
	fewestPolls = 12
	keptPolls   = 3
	// pollGap is the pause between two polls at which a skip may begin or end.
	pollGap = 8
	// maxPollBody bounds the answers that are compared.
	maxPollBody = 256 << 10
)

// skipPolls finds the stretches of a window in which the page only asked what it
// had asked before, and got the same answers. Their exchanges count as used.
func (r *Recording) skipPolls(window Window) (skips []Window) {
	first := sort.Search(len(r.Exchanges), func(i int) bool { return r.Exchanges[i].At > window.From })
	end := sort.Search(len(r.Exchanges), func(i int) bool { return r.Exchanges[i].At > window.To })
	if end-first < fewestPolls {
		return nil
	}
	exchanges, lastAnswers, runStart := r.Exchanges[first:end], map[string]string{}, 0
	for i := 0; i <= len(exchanges); i++ {
		if i < len(exchanges) && exchanges[i].Ended <= window.To && exchanges[i].bringsNothingNew(lastAnswers) {
			continue
		}
		if skip, found := skipRun(exchanges[runStart:i]); found {
			skips = append(skips, skip)
		}
		runStart = i + 1
	}
	return skips
}

// bringsNothingNew reports whether the same request last had the same answer, and notes this one.
func (e *Exchange) bringsNothingNew(lastAnswers map[string]string) bool {
	body := e.Body(Never)
	if !e.Scripted() && e.Type != "Ping" || e.Uses > 0 || e.Missing || len(body) > maxPollBody {
		return false
	}
	question := e.Method + " " + e.timelessURL() + " " + e.Digest
	answer := fmt.Sprint(e.Status, e.Failure, e.setCookies(), withoutClock(string(body), e.At))
	last, asked := lastAnswers[question]
	lastAnswers[question] = answer
	return asked && last == answer
}

// skipRun skips the middle of a run, between two moments at which no poll was under way.
func skipRun(run []*Exchange) (skip Window, found bool) {
	if len(run) < fewestPolls {
		return skip, false
	}
	var (
		from, to int
		ended    Time
	)
	for i, poll := range run[:len(run)-keptPolls+1] {
		if i >= keptPolls && poll.At-ended >= pollGap {
			if to, skip.To = i, (ended+poll.At)/2; from == 0 {
				from, skip.From = to, skip.To
			}
		}
		ended = max(ended, poll.Ended)
	}
	for _, poll := range run[from:to] {
		poll.Uses++
	}
	return skip, to > from
}
