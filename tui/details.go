package tui

import (
	"cmp"
	"context"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/session"
)

// details are the bulky parts of a step, loaded only for the pane that shows them.
type details struct {
	frame  fetched[session.FrameID, *session.Frame]
	turn   fetched[session.TurnID, *session.Turn]
	events fetched[session.StepID, []session.Event]
	// stale is set when the run has changed, and so may have more events.
	stale bool
}

// fetched holds the last thing loaded, and loads one at a time.
type fetched[ID comparable, Value any] struct {
	id           ID
	value        Value
	err          error
	loaded, busy bool
}

func (f *fetched[ID, Value]) has(id ID) bool { return f.loaded && f.id == id }

func (f *fetched[ID, Value]) load(v *viewer, id ID, again bool, read func(context.Context, ID) (Value, error)) tea.Cmd {
	if f.busy || f.has(id) && !again {
		return nil
	}
	f.busy = true
	return func() tea.Msg {
		value, err := read(v.ctx, id)
		return later(func() tea.Cmd {
			*f = fetched[ID, Value]{id: id, value: value, err: err, loaded: true}
			v.revision++
			return nil
		})
	}
}

// ready reports whether the value can be shown, and otherwise writes why not.
func (f *fetched[ID, Value]) ready(id ID, sheet *sheet) bool {
	if f.has(id) && f.err != nil {
		sheet.text(sheet.bad, f.err.Error())
	}
	return f.has(id) && f.err == nil
}

func (v *viewer) loadDetails() tea.Cmd {
	details := &v.details
	_, takingOver := v.dialog.(*takeOver)
	switch pane := v.card.pane; {
	case takingOver:
		return details.frame.load(v, v.snapshot.Frame, false, v.controller.Frame)
	case pane == pagePane && v.pageFrame() != 0:
		return details.frame.load(v, v.pageFrame(), false, v.controller.Frame)
	case pane == modelPane && v.turnID() != 0:
		return details.turn.load(v, v.turnID(), false, v.controller.Turn)
	case (pane == netPane || pane == consolePane) && !details.events.busy:
		again := details.stale
		details.stale = false
		return details.events.load(v, v.eventStep(), again, v.controller.Events)
	}
	return nil
}

// pageFrame is the frame that the picture shows.
func (v *viewer) pageFrame() session.FrameID {
	shot, _ := v.shotAt(v.trail.position)
	return cmp.Or(shot.second.frame, shot.first.frame)
}

func (v *viewer) turnID() session.TurnID {
	if step := v.trail.step(); step != nil {
		return step.Turn
	}
	return 0
}

// eventStep is the step whose events are shown. For one that has yet to run, it
// is the last that ran: what led to this page.
func (v *viewer) eventStep() session.StepID {
	step := v.trail.step()
	if step == nil || step.Status != session.Waiting {
		return v.trail.stepID()
	}
	for step != nil && step.Started.IsZero() {
		step = v.snapshot.Step(step.Parent)
	}
	if step == nil {
		return 0
	}
	return step.ID
}
