package webuse

import (
	"sync"
	"time"

	"github.com/tabstep/tabstep/internal/outside"
	"github.com/tabstep/tabstep/session"
)

// job is one action of the caller, from its call to the report of its outcome.
type job struct {
	*outside.Offer
	// basis is what the caller had been told when it chose the action.
	basis position
	// report turns the finished step into the answer.
	report reporter

	mu    sync.Mutex
	owner string // the MCP session that last asked about it
	lease *time.Timer
}

// withdrawIfOutdated takes back an action that was chosen for a page that has since changed.
func (j *job) withdrawIfOutdated(snapshot *session.Snapshot) {
	onlyLooks := j.Action.Kind.Passive() && j.Action.Kind != session.Done && j.Action.Kind != session.Fail
	switch {
	case snapshot.State == session.StateStopped:
		j.Withdraw("the operator stopped the run")
	case snapshot.State == session.StateDone:
		j.Withdraw("the run is done")
	case !onlyLooks && j.basis.outdatedBy(snapshot):
		j.Withdraw("the operator changed the page after you last saw it; decide again")
	}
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
	j.lease = time.AfterFunc(lease, func() { j.Withdraw("nobody waited for it for " + lease.String()) })
}
