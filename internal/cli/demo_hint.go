package cli

import (
	"fmt"

	"github.com/tabstep/tabstep/assets"
	"github.com/tabstep/tabstep/session"
)

// demoHint teaches the key that is worth pressing next.
func demoHint(now session.Snapshot) string {
	var mistake, waiting *session.Step
	for _, step := range now.Path(now.Tip(now.Branch)) {
		if step.Action.Name == assets.DemoMistakeName && step.Status.Succeeded() {
			mistake = step
		} else if step.Status == session.Waiting {
			waiting = step
		}
	}
	atMistake := waiting != nil && waiting.Action.Name == assets.DemoMistakeName
	switch {
	case now.State == session.StateStopped:
		return "Stopped: nothing leaves the browser. Press c to go on, or q to quit."
	case now.State == session.StateRewinding:
		return "Rebuilding the page from the tape. The shop receives no request."
	case len(now.Queue) > 0 && now.Queue[0].Kind == session.PendingRequest:
		return "The page's request is held before it leaves: a sends it, v drops it."
	case len(now.Queue) > 0 && now.Queue[0].Kind == session.PendingQuestion:
		return "The agent has a question. Press a to answer it, or v to decline."
	case mistake != nil:
		return fmt.Sprintf("The warranty broke the $50 limit. Rewind: select step %d with k, then press r.", mistake.ID)
	case atMistake && now.Branch > 1:
		return "The same mistake again. This time take the other way: press v to veto it."
	case atMistake:
		return "A mistake! Press v to veto it, or a to let it happen and try a rewind."
	case now.State == session.StatePaused && now.Rewind != nil:
		return "Rewound, and nothing was sent twice. Press c to go on."
	case now.State == session.StatePaused:
		return "Paused. Press c to go on."
	case now.State == session.StateDone:
		return "Done. j and k browse the steps, r rewinds to one, q quits."
	}
	return "Check the outlined target, then press a to approve it. v vetoes."
}
