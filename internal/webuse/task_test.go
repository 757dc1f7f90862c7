package webuse

import (
	"strings"
	"testing"

	"github.com/tabstep/tabstep/session"
)

func TestACallerNamesItsTask(t *testing.T) {
	t.Parallel()
	c := newRig(t, approving(session.ApproveNone), Options{}).stdio()
	for _, task := range []string{"Order a kettle", "Now return it"} {
		c.call(`{"command":"observe","task":" ` + task + `"}`).ok()
		c.call(observe).ok()
		if snapshot, _ := c.run().Snapshot(); snapshot.Task != task {
			t.Errorf("the task is %q, want %q", snapshot.Task, task)
		}
	}
	c.call(`{"command":"observe","task":"` + strings.Repeat("x", maxTask+1) + `"}`).fails("name it in a line")
}
