package tui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/session"
)

// send gives the run a command, and calls then on the model with the outcome.
func (v *viewer) send(command session.Command, then func(error) tea.Cmd) tea.Cmd {
	pulls := v.pulls
	return func() tea.Msg {
		err := v.brake.send(v.ctx, pulls, command)
		return later(func() tea.Cmd { return then(err) })
	}
}

// order sends a command, and says done or why not.
func (v *viewer) order(command session.Command, done string) tea.Cmd {
	return v.send(command, func(err error) tea.Cmd {
		if err == nil && done == "" {
			return nil
		}
		return v.update(report{done, err})
	})
}

// deliberately sends the command of the key just pressed, unless that turns out to be held down.
func (v *viewer) deliberately(command session.Command) tea.Cmd {
	intent := v.arming.intend()
	return after(repeatGap, later(func() tea.Cmd {
		if !v.arming.settle(intent) {
			return nil
		}
		return v.order(command, "")
	}))
}

func (v *viewer) answer(verb session.Verb, always bool) tea.Cmd {
	if v.arming.waiting {
		return nil
	}
	return v.deliberately(session.Command{Verb: verb, ID: v.question().ID, Always: always})
}

func (v *viewer) approve() tea.Cmd       { return v.answer(session.Approve, false) }
func (v *viewer) approveAlways() tea.Cmd { return v.answer(session.Approve, true) }
func (v *viewer) vetoAlways() tea.Cmd    { return v.answer(session.Veto, true) }

// carryOn leaves a pause without loosening the approval mode: after a rewind,
// the step that went wrong must not run again unasked.
func (v *viewer) carryOn() tea.Cmd {
	switch {
	case v.halted():
		return v.deliberately(session.Command{Verb: session.Resume})
	case v.question() == nil:
		return v.deliberately(session.Command{Verb: session.Continue})
	}
	return v.answer(session.Continue, false)
}

// pauseOrPlay never resumes a live run: someone alarmed may press it twice.
func (v *viewer) pauseOrPlay() tea.Cmd {
	switch {
	case !v.snapshot.Live:
		v.togglePlaying()
		return nil
	case v.halted():
		return v.say("The run is " + words(v.snapshot.State) + "; c continues")
	}
	v.arming.waiting = false
	return v.order(session.Command{Verb: session.Pause}, "")
}

func (v *viewer) nextQuestion() {
	queue, next := v.snapshot.Queue, 0
	if question := v.question(); question != nil {
		next = slices.Index(queue, *question) + 1
	}
	v.chosen = queue[next%len(queue)].ID
	v.trail.follow(&v.snapshot)
	v.card.pane = actionPane
}

func (v *viewer) detach() tea.Cmd {
	v.result.Detached = true
	return tea.Quit
}

func (v *viewer) quit() tea.Cmd {
	switch {
	case !v.snapshot.Live:
		return tea.Quit
	case v.finished() && !v.options.Detachable:
		return v.endRun()
	}
	v.dialog = quitDialog{v.options.Detachable}
	return nil
}

func (v *viewer) endRun() tea.Cmd {
	return tea.Batch(v.say("Ending the run…"), v.send(session.Command{Verb: session.Quit}, func(err error) tea.Cmd {
		if err != nil {
			return v.complain(err.Error())
		}
		return tea.Quit
	}))
}
