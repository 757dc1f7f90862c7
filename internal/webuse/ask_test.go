package webuse

import (
	"testing"

	"github.com/tabstep/tabstep/session"
)

func TestTheCallerCanAskGiveUpAndBeGivenAnotherTask(t *testing.T) {
	c := supervised(t, Options{})
	asked := c.begin(`{"command":"act","action":{"action":"ask","value":"Which code?"}}`)
	c.send(session.Command{Verb: session.Answer, ID: c.question().ID, Text: "zq-4817", Secret: true})
	(<-asked).ok("The operator answered: {{ANSWER_1}}").lacks("zq-4817")

	c.call(`{"command":"act","action":{"action":"fail","value":"It is sold out"}}`).ok("needs a human", "It is sold out")
	c.send(session.Command{Verb: session.Say, Text: "try the red one"})
	c.await("the caller's turn", func(now *session.Snapshot) bool { return now.State == session.StateThinking })
	c.settle(c.call(observe)).ok("takes actions again", "The operator says: try the red one").lacks("rewound")
	c.call(`{"command":"act","action":{"action":"done"}}`).ok()
	if now, _ := c.run().Snapshot(); now.Branches[0].Status != session.RunNeedsHuman || now.Branches[1].Status != session.RunDone {
		t.Errorf("the branches are %+v", now.Branches)
	}
}
