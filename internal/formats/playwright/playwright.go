// Package playwright imports Playwright traces of versions 3 to 10: a zip, a
// folder, or one .trace file in such a folder.
package playwright

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/tabstep/tabstep/internal/formats/foreign"
	"github.com/tabstep/tabstep/internal/formats/intake"
	"github.com/tabstep/tabstep/session"
)

// maxRecords bounds the lines of all the files of one trace.
const maxRecords = 5_000_000

// Detect reports whether the input is a trace.
func Detect(input *intake.Input) bool { return len(traceFiles(input)) > 0 }

func traceFiles(input *intake.Input) []string {
	if input.Data != nil {
		first, _, _ := bytes.Cut(bytes.TrimPrefix(input.Data, []byte("\ufeff")), []byte("\n"))
		if opening := part[event](first); opening.Type == "context-options" || opening.Type == "before" && opening.CallID != "" {
			return []string{input.Name}
		}
		return nil
	}
	entries, _ := fs.ReadDir(input.FS, ".") // what cannot be listed is no trace
	var names []string
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".trace") && !strings.HasPrefix(name, ".") && !entry.IsDir() {
			names = append(names, name)
		}
	}
	return names
}

// Read returns the trace as a run, with the calls of all its contexts in order of time.
func Read(input *intake.Input) (*intake.Run, error) {
	recorded := &trace{pages: map[string]*page{}, passwords: map[string]bool{}}
	for _, name := range traceFiles(input) {
		if err := recorded.readFile(input.FS, name); err != nil {
			return nil, err
		}
	}
	moves := recorded.moves()
	if len(moves) == 0 {
		return nil, errors.New("the trace records no action on a page; start tracing before the page is used")
	}
	run := &stepper{trace: recorded, files: input.FS, frames: map[look]session.FrameID{}}
	steps := make([]*session.Step, len(moves))
	since := 0.0
	for i, current := range moves {
		until := recorded.settled(moves[i:])
		steps[i], since = run.step(current, max(since, current.acted), until), until
	}
	run.Run, run.Events = recorded.outline(input.Name, steps), stamped(recorded.events, steps)
	for _, request := range recorded.requests {
		request.Step = stepAt(steps, foreign.Time(float64(request.Answer.Request.At)))
		run.Requests = append(run.Requests, request)
	}
	return run.Finish()
}

func (t *trace) outline(name string, steps []*session.Step) session.Run {
	last := steps[len(steps)-1]
	run := session.Run{
		Task: cmp.Or(t.title, "Playwright trace "+name), Agent: "playwright", Backend: "import",
		Status: session.RunDone, Started: steps[0].Started, Ended: cmp.Or(last.Ended, last.Started),
	}
	if first := slices.IndexFunc(steps, func(step *session.Step) bool { return step.Action.Kind == session.Navigate }); first >= 0 {
		run.URL = steps[first].URL
	}
	switch {
	case len(t.failures) > 0:
		run.Status, run.Summary = session.RunFailed, plainError(t.failures[0])
	case last.Status == session.Failed:
		run.Status, run.Summary = session.RunFailed, last.Result
	case last.Status == session.Unknown:
		run.Status, run.Summary = session.RunInterrupted, last.Result
	}
	run.Summary, _, _ = strings.Cut(run.Summary, "\n")
	return run
}

// stamped orders the events and gives each the last step that had started.
func stamped(events []session.Event, steps []*session.Step) []session.Event {
	slices.SortStableFunc(events, func(a, b session.Event) int { return a.At.Compare(b.At) })
	for i := range events {
		events[i].Step = stepAt(steps, events[i].At)
	}
	return events
}

func stepAt(steps []*session.Step, moment time.Time) session.StepID {
	return session.StepID(sort.Search(len(steps), func(step int) bool { return steps[step].Started.After(moment) }))
}
