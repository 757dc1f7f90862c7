package tui_test

import (
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/outcome"
	"github.com/tabstep/tabstep/session"
)

func TestARunWithNoAgentOffersNoKeyThatNeedsOne(t *testing.T) {
	u := supervise(t, scene{config: func(c *session.Config) { c.NoAgent, c.Run.Agent = true, outcome.OperatorAgent }})
	u.WaitFor("PAUSED", "t take over")
	if screen := u.Screen(); strings.Contains(screen, "c continue") || strings.Contains(screen, "i instruct") {
		t.Errorf("a key for an agent is offered:\n%s", screen)
	}
	u.reads("i", "has no agent")
	u.Press(ctrlC)
	u.WaitFor("STOPPED", "c continue")
}
