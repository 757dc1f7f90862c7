package cli

import (
	"github.com/tabstep/tabstep/internal/launch"
	"github.com/tabstep/tabstep/internal/outcome"
	"github.com/tabstep/tabstep/session"
)

// reporter prints a live run as plain lines or JSON.
type reporter struct{ console }

// report prints a run's events until it has ended.
func (r reporter) report(run *launch.Run, asJSON bool) error {
	stream := eventStream{steps: len(run.Earlier.Recording.Steps), branches: len(run.Earlier.Recording.Branches)}
	for ended := false; ; {
		now, changed := run.Snapshot()
		if !stream.started {
			now.Agent = run.AgentName
		}
		for _, event := range stream.events(now, ended) {
			if event.Event == "end" && run.IsUnbuiltFork(now) {
				if !asJSON {
					continue // the stored run's steps and checks are no outcome of this command
				}
				event = unbuiltForkEnd(now)
			}
			if err := r.printEvent(event, &now.Recording, asJSON); err != nil {
				return err
			}
			// A run with no agent is paused after every step, and has nothing to resume.
			if run.AgentName != outcome.OperatorAgent || event.State != session.StatePaused {
				r.advise(event)
			}
		}
		if ended {
			return nil
		}
		select {
		case <-changed:
		case <-run.Ended():
			ended = true
		}
	}
}

func (r reporter) printEvent(e event, run *session.Recording, asJSON bool) error {
	if asJSON {
		return printJSON(r.Stdout, e)
	}
	var text document
	switch e.Event {
	case "start":
		// Not the task: it may spell out a password that is known as one only later.
		text.printf("run %s: %s on %s\n", run.ID, run.Agent, startPage(run.Run))
	case "step":
		describeStep(&text, e.Step)
	case "branch":
		describeBranch(&text, *e.Branch)
	case "end":
		ended := *run
		if ended.Status == session.RunFailed {
			ended.Summary = "" // it follows on stderr, as the command's error
		}
		describeEnd(&text, &ended)
	}
	return text.writeTo(r.Stdout)
}

// advise says on stderr why a run is waiting, and how to go on.
func (r reporter) advise(e event) {
	switch {
	case e.Pending != nil && e.Pending.Kind == session.PendingQuestion:
		r.notef("the agent asks: %s", shorten(e.Pending.Summary, 1000))
		how := "TEXT --run " + e.Run + "` (or --secret, to read it from standard input)"
		if e.Pending.YesOrNo {
			how = "yes --run " + e.Run + "` (or no)"
		}
		r.notef("answer with `tabstep ctl answer %s %s, or open `tabstep attach %s`", e.Pending.ID, how, e.Run)
	case e.Pending != nil:
		r.notef("%s is waiting for you: %s", describePending(*e.Pending), shorten(e.Pending.Summary, 300))
		r.notef("answer with `tabstep ctl approve %s --run %s` (or veto), or open `tabstep attach %[2]s`", e.Pending.ID, e.Run)
	case e.State == session.StatePaused || e.State == session.StateStopped:
		r.notef("%s", withDetail(string(e.State), e.Notice))
		r.notef("go on with `tabstep ctl resume --run %s` (or quit), or open `tabstep attach %[1]s`", e.Run)
	case e.Notice != "":
		r.notef("%s", e.Notice)
	}
}
