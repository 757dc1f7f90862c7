package session_test

import (
	"context"
	"testing"
	"time"

	"github.com/tabstep/tabstep/session"
)

// windowScreen has a window in which the test acts as the person.
type windowScreen struct {
	*watchedScreen
	gestures chan session.Gesture
}

func (s windowScreen) Gestures(context.Context) <-chan session.Gesture { return s.gestures }

func TestAPasswordTypedIntoTheAddressBarIsMasked(t *testing.T) {
	screen := windowScreen{newScreen(), make(chan session.Gesture, 1)}
	r := start(t, session.Config{Screen: screen, Agent: agentOf(t), NoAgent: true, ByHand: true})
	screen.gestures <- session.Gesture{Happened: time.Now(), Describe: func(context.Context) (session.Action, *session.Target, error) {
		return session.Action{Kind: session.Navigate, Value: "http://ada:hunter2@router.test/"}, nil, nil
	}}
	step := r.until("the step", func(s session.Snapshot) bool { return len(s.Steps) == 1 }).Steps[0]
	wantText(t, step.Action.Value, "ada:{{URL_PASSWORD_1}}@")
	wantText(t, step.Result, "ada:{{URL_PASSWORD_1}}@")
}
