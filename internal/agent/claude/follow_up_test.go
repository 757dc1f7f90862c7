package claude

import (
	"fmt"
	"testing"

	"github.com/tabstep/tabstep/internal/agent/modeltest"
	"github.com/tabstep/tabstep/session"
)

func TestAFollowUpTaskReachesClaudeInAValidConversation(t *testing.T) {
	server := modeltest.NewMessages(t, func(asked) answer {
		return answer{Thinking: "I ponder.", Text: "Finished."}
	})
	lingering := config(newAgent(t, server.URL, Options{}), session.ApproveNone)
	lingering.Linger = true
	run := modeltest.Start(t, lingering)
	run.Until("the first task is done", func(now session.Snapshot) bool { return now.State == session.StateDone })
	run.Do(session.Command{Verb: session.Say, Text: "Now count the buttons"})
	run.Until("the second is done", func(now session.Snapshot) bool { return now.Branch == 2 && now.Status == session.RunDone })
	modeltest.Contains(t, fmt.Sprintf("%+v", server.Requests()[1]), "Now count the buttons", "has ended as done")
}
