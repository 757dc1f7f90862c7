package session_test

import (
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/tabstep/tabstep/session"
)

// Time stands still in the bubble, so no timer can wake a loop that has missed the resume.
func TestAResumeWhileTheStoppedPageIsLookedAtIsNotLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var slow atomic.Bool
		screen, answered := newScreen(), make(chan struct{})
		screen.seen = func(*session.Frame) {
			if slow.Swap(false) {
				<-answered
			}
		}
		r := start(t, session.Config{Screen: screen, Agent: agentOf(t, typeHello, typeBye)})
		r.pending()
		r.send(session.Command{Verb: session.Pause})
		r.approve()
		r.in(session.StatePaused)
		synctest.Wait()

		slow.Store(true)
		r.stop()
		synctest.Wait()
		if slow.Load() {
			t.Fatal("the loop did not look at the stopped page")
		}
		r.send(session.Command{Verb: session.Resume})
		close(answered)
		synctest.Wait()
		if now := r.now(); now.State != session.StateWaiting || statuses(now) != "ok waiting" {
			t.Errorf("the run is %s, with steps %s", now.State, statuses(now))
		}
	})
}
