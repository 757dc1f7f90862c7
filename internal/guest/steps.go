package guest

import (
	"crypto/rand"
	"strings"

	"github.com/tabstep/tabstep/session"
)

// AgentName is the agent of a recorded run of a program.
const AgentName = "exec"

// RerunWarning says what a fork or a rewind of such a run cannot keep from happening.
const RerunWarning = "what the program does outside the browser happens again, and so do the requests that it sends itself (page.request too), since tabstep cannot see them"

// NewStepCall returns a step's Call: the id of the model call that it follows, and a name of its own.
func NewStepCall(cause string) string { return cause + "." + rand.Text()[:8] }

// CauseOf returns the id of the model call that a step followed, or "".
func CauseOf(step *session.Step) string {
	cause, _, _ := strings.Cut(step.Call, ".")
	return cause
}

// RewindPoint returns the step that a rewind to step really goes back to. For a
// program, that is the first one that followed the same model call: it cannot be
// made to decide anew anywhere else.
func RewindPoint(recording *session.Recording, id session.StepID) session.StepID {
	target := recording.Step(id)
	if recording.Agent != AgentName || target == nil || CauseOf(target) == "" {
		return id
	}
	for _, step := range recording.Path(id) {
		if CauseOf(step) == CauseOf(target) {
			return step.ID
		}
	}
	return id
}
