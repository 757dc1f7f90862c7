package cli

import (
	"github.com/tabstep/tabstep/session"
)

// report prints a run's events until it has ended.
func (a *app) report(run *liveRun, asJSON bool) error {
	story := narrator{steps: len(run.earlier.Recording.Steps), branches: len(run.earlier.Recording.Branches)}
	for ended := false; ; {
		now, changed := run.Snapshot()
		if !story.started {
			now.Agent = run.agent
		}
		for _, event := range story.events(now, ended) {
			if event.Event == "end" && run.isUnbuiltFork(now) {
				if !asJSON {
					continue // the stored run's steps and checks are no outcome of this command
				}
				event = unbuiltForkEnd(now)
			}
			if err := a.printEvent(event, &now.Recording, asJSON); err != nil {
				return err
			}
			a.advise(event)
		}
		if ended {
			return nil
		}
		select {
		case <-changed:
		case <-run.done:
			ended = true
		}
	}
}

func (a *app) printEvent(e event, run *session.Recording, asJSON bool) error {
	if asJSON {
		return printJSON(a.Stdout, e)
	}
	var text document
	switch e.Event {
	case "start":
		// Not the task: it may spell out a password that is known as one only later.
		text.printf("run %s: %s on %s\n", run.ID, run.Agent, place(run.Run))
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
	return text.writeTo(a.Stdout)
}

// advise says on stderr why a run stands still, and what moves it on.
func (a *app) advise(e event) {
	switch {
	case e.Pending != nil:
		a.notef("%s is waiting for you: %s", describePending(*e.Pending), shorten(e.Pending.Summary, 300))
		a.notef("answer with `tabstep ctl approve %s --run %s` (or veto), or open `tabstep attach %[2]s`", e.Pending.ID, e.Run)
	case e.State == session.StatePaused || e.State == session.StateStopped:
		a.notef("%s", withDetail(string(e.State), e.Notice))
		a.notef("go on with `tabstep ctl resume --run %s` (or quit), or open `tabstep attach %[1]s`", e.Run)
	case e.Notice != "":
		a.notef("%s", e.Notice)
	}
}
