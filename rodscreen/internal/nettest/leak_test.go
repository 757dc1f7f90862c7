package nettest

import (
	"os"
	"runtime"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/tabstep/tabstep/session"
)

// inUse counts this process's goroutines and descriptors.
func inUse(t *testing.T) (goroutines, descriptors int) {
	open, err := os.ReadDir("/dev/fd")
	check(t, err)
	return runtime.NumGoroutine(), len(open)
}

// It counts for the whole process, so it must not run beside other tests.
func TestSlowHundredRewindsLeakNoGoroutineOrDescriptor(t *testing.T) {
	const warmUp, slack = 6, 5
	s := serve(t)
	r := open(t, s.at("shop", "/feed.html?by=socket"), setup{})
	first := r.do(until("hello"), click("Buy"))
	var goroutines, descriptors int
	for n := range 100 {
		if r.rewind(first.ID); n%20 == 0 {
			r.do(click("Buy")) // which opens the page's socket anew
		}
		if n == warmUp {
			goroutines, descriptors = inUse(t)
		}
	}
	r.await("the pause", func(s session.Snapshot) bool { return s.State == session.StatePaused })
	// Nothing announces a goroutine's end.
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		nowRunning, nowOpen := inUse(t)
		if nowRunning <= goroutines+slack && nowOpen <= descriptors+slack {
			return
		}
		if time.Now().After(deadline) {
			var stacks strings.Builder
			check(t, pprof.Lookup("goroutine").WriteTo(&stacks, 1))
			t.Fatalf("%d goroutines became %d, and %d descriptors %d:\n%s", goroutines, nowRunning, descriptors, nowOpen, &stacks)
		}
	}
}
