package session

import (
	"cmp"
	"encoding/json"
	"fmt"
)

// guardState watches the latest steps for an agent that is stuck.
type guardState struct {
	Guards
	last, beforeLast guardStep
	repeats, stalls  int
	// alternations counts the latest steps that each equal the one two before.
	alternations int
}

type guardStep struct {
	action string
	page   uint64 // the fingerprint afterwards
	// missed is set if the action failed or was refused.
	missed, changed bool
}

// guardVerdict is empty while the agent makes progress.
type guardVerdict struct {
	symptom string
	// tripped is set if the agent was told and went on all the same.
	tripped bool
}

func newGuards(settings Guards) *guardState {
	return &guardState{Guards: Guards{
		Repeats: cmp.Or(settings.Repeats, 3), Stalls: cmp.Or(settings.Stalls, 5),
		Cycles: cmp.Or(settings.Cycles, 2), NoChange: cmp.Or(settings.NoChange, 0.0001),
	}}
}

func (g *guardState) reset() { *g = guardState{Guards: g.Guards} }

// signature is equal for actions that do the same, whatever their reasons.
func (a Action) signature() string {
	a.Reason = ""
	encoded, _ := json.Marshal(a) // an Action holds nothing that cannot be encoded
	return string(encoded)
}

func (g *guardState) note(step guardStep) guardVerdict {
	switch {
	case step.changed:
		g.repeats, g.stalls = 0, 0
	case step.action == g.last.action:
		g.repeats++
	default:
		g.repeats = 1
	}
	// A miss says why it missed, so a row of different ones is no sign of being stuck.
	if !step.changed && !step.missed {
		g.stalls++
	}
	g.alternations++
	if step.action != g.beforeLast.action || step.page != g.beforeLast.page || step.action == g.last.action {
		g.alternations = 0
	}
	g.beforeLast, g.last = g.last, step

	rounds := 1 + g.alternations/2
	switch {
	case g.Repeats > 0 && g.repeats >= g.Repeats:
		return guardVerdict{fmt.Sprintf("the same action has changed nothing %d times in a row", g.repeats), g.repeats > g.Repeats}
	case g.Cycles > 0 && g.alternations > 0 && rounds >= g.Cycles:
		return guardVerdict{fmt.Sprintf("the same two actions have gone round %d times", rounds), rounds > g.Cycles}
	case g.Stalls > 0 && g.stalls >= g.Stalls && !step.missed:
		return guardVerdict{fmt.Sprintf("%d actions in a row have changed nothing", g.stalls), g.stalls > g.Stalls}
	}
	return guardVerdict{}
}

// advice is what follows a step's result.
func (v guardVerdict) advice() string {
	if v.symptom == "" {
		return ""
	}
	return " You seem to be stuck: " + v.symptom + ". Try another way."
}
