package tui

import (
	"cmp"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/dialog"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/picture"
	"github.com/tabstep/tabstep/tui/internal/runview"
)

// The handlers of the viewer's keys that take more than a line. Each joins parts of the viewer.

func approve(v *viewer) tea.Cmd {
	if v.run.AgentAsks() && !v.run.Question().YesOrNo {
		v.openDialog(dialog.NewAnswer(v.dialogContext()))
		return nil
	}
	return v.sender.answer(v.run.Question(), session.Approve, false)
}

// continueRun leaves a pause without loosening the approval mode: after a rewind,
// the step that went wrong must not run again unasked.
func continueRun(v *viewer) tea.Cmd {
	switch {
	case v.run.Halted():
		return v.sender.sendUnlessHeld(session.Command{Verb: session.Resume})
	case v.run.Question() == nil:
		return v.sender.sendUnlessHeld(session.Command{Verb: session.Continue})
	}
	return v.sender.answer(v.run.Question(), session.Continue, false)
}

// pauseOrPlay never resumes a live run: someone alarmed may press it twice.
func pauseOrPlay(v *viewer) tea.Cmd {
	switch {
	case !v.run.Live:
		v.player.toggle(&v.run.Cursor)
		return nil
	case v.run.Halted():
		return v.say("The run is " + format.Words(v.run.State) + "; c continues")
	}
	v.sender.arming.cancel()
	return v.sender.sendOrReport(session.Command{Verb: session.Pause})
}

func detach(v *viewer) tea.Cmd {
	v.result.Detached = true
	return tea.Quit
}

func quit(v *viewer) tea.Cmd {
	switch {
	case !v.run.Live:
		return tea.Quit
	case v.run.Finished() && !v.options.Detachable:
		return endRun(v)
	}
	v.dialogs.open = dialog.NewQuit(v.options.Detachable)
	return nil
}

func endRun(v *viewer) tea.Cmd {
	return tea.Batch(v.say("Ending the run…"), v.sender.send(session.Command{Verb: session.Quit}, func(err error) tea.Cmd {
		if err != nil {
			return v.showError(err.Error())
		}
		return tea.Quit
	}))
}

// moveBy goes to a neighbouring step, or scrolls the pane that is being inspected.
func moveBy(v *viewer, by int, scrolls bool) {
	if scrolls && v.focus == onCard {
		v.card.top += by
		return
	}
	goTo(v, v.run.Cursor.Position+by)
}

func goTo(v *viewer, position int) {
	v.player.playing = false
	v.run.Cursor.MoveTo(position)
}

func goToEnd(v *viewer) {
	if v.run.Live {
		v.run.Cursor.Follow()
		return
	}
	goTo(v, len(v.run.Cursor.Steps))
}

func back(v *viewer) {
	v.sender.arming.cancel()
	v.search.cancel()
	switch {
	case v.focus != onBoth:
		v.focus = onBoth
	case v.picture.zoom.Level > 0:
		v.picture.zoom = picture.Zoom{}
	case v.run.Live:
		v.picture.side = natural
		v.run.Cursor.Follow()
	default:
		v.player.playing = false
	}
}

func nextProblem(v *viewer, direction int) tea.Cmd {
	for _, position := range v.run.Cursor.PositionsFrom(direction) {
		endedBadly := position == len(v.run.Cursor.Steps) && !slices.Contains([]session.RunStatus{session.RunDone, session.RunLive, session.RunLeft, session.RunUnknown}, v.run.Outcome().Status)
		if v.run.Cursor.Flags[position]&(runview.Vetoed|runview.Problem|runview.Failed) != 0 || endedBadly {
			goTo(v, position)
			return nil
		}
	}
	return v.say("No step of this branch was vetoed, failed, had no effect or met an error")
}

func nextBranch(v *viewer, direction int) tea.Cmd {
	count := len(v.run.Branches)
	if count < 2 {
		return v.say("There is one branch; a rewind starts another")
	}
	v.run.Cursor.SwitchTo(session.BranchID((int(v.run.Cursor.Branch)-1+direction+count)%count + 1))
	return nil
}

func changeSpeed(v *viewer, by int) tea.Cmd {
	v.player.changeSpeed(by)
	return v.say("Speed " + v.player.speedLabel())
}

// nextQuestion goes through this run's queue, and from its end to another run that waits.
func nextQuestion(v *viewer) tea.Cmd {
	queue, shown := v.run.Queue, v.run.Question()
	if next := nextRun(v); next != "" && (len(queue) == 0 || shown != nil && shown.ID == queue[len(queue)-1].ID) {
		v.result.Next = next
		return detach(v)
	}
	v.run.NextQuestion()
	v.card.showFirst()
	return nil
}

// nextRun returns the waiting run that comes after this one in the inbox, or "" if the operator cannot go to one.
func nextRun(v *viewer) string {
	waiting := v.inbox.waiting()
	if len(waiting) == 0 || whyNotDetach(v) != "" {
		return ""
	}
	// A question that the operator has only just been asked is not one that they are skipping.
	skipping := len(v.run.Queue) > 0 && v.run.Queue[0].Since.Before(v.opened)
	later := slices.IndexFunc(waiting, func(id string) bool { return v.inbox.compare(id, v.run.ID) > 0 })
	if skipping && later >= 0 {
		return waiting[later]
	}
	return waiting[0]
}

func openVeto(v *viewer) {
	v.sender.arming.cancel() // v just after a is a change of mind
	v.openDialog(dialog.NewVeto(v.dialogContext()))
}

func openTakeOver(v *viewer) tea.Cmd {
	v.run.Cursor.Follow()
	v.openDialog(dialog.NewTakeOver(v.dialogContext()))
	if !v.run.Busy() {
		return nil
	}
	return v.sender.sendOrReport(session.Command{Verb: session.Pause})
}

// askAgain asks for the waiting step of a live run, and for the selected step of a replay.
func askAgain(v *viewer) {
	if v.run.Live {
		v.openDialog(dialog.NewAskAgain(v.dialogContext()))
	} else {
		v.openDialog(dialog.NewReask(v.dialogContext(), whyNotRewind(v) == ""))
	}
}

// showWatch marks the steps that changed a watched value.
func showWatch(v *viewer, watched dialog.Watched) tea.Cmd {
	v.run.Cursor.Watch(watched.Expression, watched.Values)
	v.card.revision++
	return v.say("= marks the steps that changed it")
}

func openSearch(v *viewer) { v.openDialog(dialog.NewSearch(v.dialogContext(), v.search.query)) }

func openComparison(v *viewer) { v.openDialog(dialog.NewDivergence(v.run.Comparison(), nil)) }

// obey carries out what a dialog asked for.
func obey(v *viewer, command dialog.Command) tea.Cmd {
	switch command := command.(type) {
	case nil:
		return nil
	case dialog.Say:
		return v.say(command.Text)
	case dialog.EditOutside:
		return v.editOutside(command.Text, command.Suffix, command.Edited)
	case dialog.Start:
		return command.Work
	case dialog.Send:
		return v.dialogs.submit(command)
	case dialog.Rewind:
		v.card.showFirst()
		v.picture.reset()
		v.focus = onBoth
		v.run.Cursor.Follow()
		return v.dialogs.rewind(command.Command)
	}
	v.dialogs.open = nil
	switch command := command.(type) {
	case dialog.Fork:
		v.result = Result{ForkAt: command.Step, Hint: command.Hint, Model: command.Model, BaseURL: command.BaseURL}
		if !v.run.OnLiveBranch() {
			v.result.Branch = v.run.Cursor.Branch
		}
		return tea.Quit
	case dialog.Show:
		if command.Branch != 0 {
			v.run.Cursor.SwitchTo(command.Branch)
		}
		if command.Step != nil {
			v.run.Cursor.Show(*command.Step)
		}
	case dialog.Search:
		if v.search.query = cmp.Or(command.Query, v.search.query); v.search.query != "" {
			return v.search.next(1)
		}
	case dialog.EndRun:
		return endRun(v)
	case dialog.Detach:
		return detach(v)
	}
	return nil
}
