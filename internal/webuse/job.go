package webuse

import (
	"slices"
	"sync"
	"time"

	"github.com/tabstep/tabstep/session"
)

// job is one action of the caller, from its call to the report of its outcome.
type job struct {
	id     string
	action session.Action
	run    Run
	// basis is what the caller knew when it chose the action.
	basis knowledge
	// report turns the finished step into the answer.
	report reporter
	// withdrawn closes when the action is taken back.
	withdrawn chan struct{}

	mu     sync.Mutex
	why    string // why it was taken back
	handed bool   // the session got it, and will make a step of it
	owner  string // the MCP session that last asked about it
	lease  *time.Timer
}

// step returns the job's step, or nil if it has none yet.
func (j *job) step(snapshot *session.Snapshot) *session.Step {
	for _, step := range slices.Backward(snapshot.Steps[min(j.basis.steps, len(snapshot.Steps)):]) {
		if step.Call == j.id {
			return step
		}
	}
	return nil
}

// take reports, at most once, that the session should get the action now.
func (j *job) take() bool {
	if _, handed := j.withdrawal(); handed {
		return false
	}
	snapshot, _ := j.run.Snapshot()
	j.withdrawIfOutdated(&snapshot)
	j.mu.Lock()
	defer j.mu.Unlock()
	j.handed = j.why == ""
	return j.handed
}

// withdrawIfOutdated takes back an action chosen for a page that is no more.
func (j *job) withdrawIfOutdated(snapshot *session.Snapshot) {
	onlyLooks := j.action.Kind.Passive() && j.action.Kind != session.Done
	switch {
	case snapshot.State == session.StateStopped:
		j.withdraw("the operator stopped the run")
	case snapshot.State == session.StateDone:
		j.withdraw("the run is done")
	case !onlyLooks && j.basis.outdatedBy(snapshot):
		j.withdraw("the operator changed the page after you last saw it; decide again")
	}
}

// withdraw takes the action back, unless it has started. The first reason stays.
func (j *job) withdraw(why string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.why == "" {
		j.why = why
		close(j.withdrawn)
	}
}

// withdrawal returns why the job was taken back, or "", and whether the
// session has it all the same.
func (j *job) withdrawal() (why string, handed bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.why, j.handed
}

// claim notes that a client is waiting for the job.
func (j *job) claim(client string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.owner = client
	if j.lease != nil {
		j.lease.Stop()
	}
}

func (j *job) ownedBy(client string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.owner == client
}

// expireAfter withdraws the job unless it is claimed in time.
func (j *job) expireAfter(lease time.Duration) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lease = time.AfterFunc(lease, func() { j.withdraw("nobody waited for it for " + lease.String()) })
}
