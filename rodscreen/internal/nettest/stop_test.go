package nettest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

func senders() []string {
	return []string{"POST /tick/fetch", "POST /tick/beacon", "FRAME tick", "POST /tick/worker", "POST /tick/frame", "POST /tick/service-worker"}
}

// hearEverySender returns once each kind of sender has been heard anew.
func (s *site) hearEverySender() {
	s.t.Helper()
	for _, sender := range senders() {
		s.await(s.count(sender)+1, sender)
	}
}

func (r *run) stop() {
	r.t.Helper()
	check(r.t, r.Stop())
	r.await("the stop", func(s session.Snapshot) bool { return s.State == session.StateStopped })
}

// frameAfter waits for a frame later than that one. A session takes one of a page that it has stopped.
func (r *run) frameAfter(earlier session.FrameID) *session.Frame {
	r.t.Helper()
	return r.frame(r.await("a new frame", func(s session.Snapshot) bool { return s.Frame > earlier }).Frame)
}

// sentAt reads the time that a sender of senders.html put in its message.
func sentAt(line string) time.Time {
	var millis int64
	_, _ = fmt.Sscan(line[strings.LastIndex(line, " ")+1:], &millis)
	return time.UnixMilli(millis)
}

func TestNothingLeavesAfterStopReturns(t *testing.T) {
	t.Parallel()
	s := serve(t)
	r := open(t, s.at("shop", "/senders.html"), setup{})
	for trial := range 20 {
		s.hearEverySender()
		running, _ := r.Snapshot()
		check(t, r.Stop())
		stopped := time.Now()
		before := s.quiet()
		r.frameAfter(running.Frame)
		if trial == 0 {
			// This stop lasts until the same page, in another browser, has sent from every sender.
			control := serve(t)
			running := open(t, control.at("shop", "/senders.html"), setup{})
			control.hearEverySender()
			running.quit()
		}
		if after := s.quiet(); after != before {
			t.Fatalf("trial %d: the server went on hearing %q", trial, s.log()[before:])
		}
		for _, line := range s.log() {
			if sentAt(line).After(stopped) {
				t.Fatalf("trial %d: %q was made after the stop", trial, line)
			}
		}
		r.send(session.Command{Verb: session.Resume})
	}
	s.hearEverySender()
	s.heardExactly(1, "GET /socket/")
	r.do(look)
	r.shows("0 errors")
}

func TestStopPausesABusyPageAndLeavesItReadable(t *testing.T) {
	t.Parallel()
	s := serve(t)
	r := open(t, s.at("shop", "/busy.html"), setup{})
	r.begin(click("Spin"))
	for range 2 {
		s.await(s.count("FRAME")+2, "FRAME")
		before, _ := r.Snapshot()
		r.stop()
		heard := s.quiet()
		if frame := r.frameAfter(before.Frame); frame.Problem != "" || len(frame.Elements) == 0 {
			t.Errorf("the stopped page cannot be read: %+v", frame)
		}
		s.heardExactly(heard, "")
		r.send(session.Command{Verb: session.Resume})
	}
	s.await(s.count("FRAME")+2, "FRAME")
}

func TestStopInTheMiddleOfInputReleasesWhatIsHeld(t *testing.T) {
	t.Parallel()
	s := serve(t)
	r := open(t, s.at("shop", "/busy.html"), setup{})
	step := r.begin(`{"action":"hold_key","value":"x","duration":20}`)
	s.await(1, "FRAME keydown x")
	r.stop()
	if status := r.finished(step).Status; status != session.Unknown {
		t.Errorf("the step is %s", status)
	}
	r.send(session.Command{Verb: session.Resume})
	s.heardExactly(1, "FRAME keyup x")

	r.do(`{"action":"left_mouse_down","name":"Buy"}`)
	r.stop()
	r.send(session.Command{Verb: session.Resume})
	s.heardExactly(1, "FRAME mouseup")
	s.heardExactly(0, "FRAME buy")

	const length = 4000
	r.begin(typeIn("Note", strings.Repeat("y", length)))
	s.await(1, "FRAME input")
	r.stop()
	r.do(look)
	typed := s.quiet()
	if r.do(look); typed > length || typed != s.quiet() {
		t.Errorf("typing went on after the stop: %d events", typed)
	}
}

func TestStopDoesNotWaitForAServerThatHasStoppedReading(t *testing.T) {
	t.Parallel()
	s, deaf := serve(t), serve(t)
	deaf.Config.Handler = http.HandlerFunc(func(_ http.ResponseWriter, _ *http.Request) {
		deaf.hear("UPLOAD")
		<-t.Context().Done()
	})
	r := open(t, s.at("shop", "/busy.html?upload="+deaf.at("shop", "/")), setup{})
	r.begin(click("Upload"))
	deaf.await(1, "UPLOAD")
	deaf.quiet()
	r.stop()
}

func TestAWriteApprovedJustBeforeAStopWaitsForResume(t *testing.T) {
	t.Parallel()
	s := serve(t)
	r := open(t, s.at("shop", "/order.html"), setup{Config: session.Config{HoldWrites: true}})
	step := r.begin(click("Order as JSON"))
	held := r.pending(session.PendingRequest)
	r.screen.Freeze()
	r.send(session.Command{Verb: session.Approve, ID: held.ID})
	r.await("the answer", func(s session.Snapshot) bool { return len(s.Queue) == 0 })
	// Another browser has the time to start and to send its own order.
	control := serve(t)
	open(t, control.at("shop", "/order.html"), setup{}).do(click("Order as JSON"))
	control.heardExactly(1, "POST")
	s.heardExactly(0, "POST")
	check(t, r.screen.Thaw(t.Context()))
	r.finished(step)
	s.heardExactly(1, "POST")
}

func TestQuittingReleasesNoHeldOrUnloadRequest(t *testing.T) {
	t.Parallel()
	s := serve(t)
	r := open(t, s.at("shop", "/order.html"), setup{Config: session.Config{HoldWrites: true}})
	r.begin(click("Order as JSON"))
	r.pending(session.PendingRequest)
	r.stop()
	r.quit()
	s.heardExactly(0, "POST")
}

// BenchmarkStopToSilence reports the time from the call of Stop to its return or to
// the last thing that the server hears, whichever is later, with six
// kinds of sender running.
func BenchmarkStopToSilence(b *testing.B) {
	s := serve(b)
	r := open(b, s.at("shop", "/senders.html"), setup{})
	var total, worst time.Duration
	for b.Loop() {
		s.hearEverySender()
		pressed := time.Now()
		check(b, r.Stop())
		took := time.Since(pressed)
		time.Sleep(100 * time.Millisecond) // how long the server listens
		s.quiet()
		s.mu.Lock()
		took = max(took, s.last.Sub(pressed))
		s.mu.Unlock()
		total, worst = total+took, max(worst, took)
		r.send(session.Command{Verb: session.Resume})
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(total.Seconds()*1000/float64(b.N), "mean-ms")
	b.ReportMetric(worst.Seconds()*1000, "worst-ms")
}

func TestAFormPostThatOutlivesAStopArrivesBeforeTheNextStep(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.HandleFunc("GET /form", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `<!doctype html><form method="post"><button>Save</button></form>`)
	})
	s.HandleFunc("POST /form", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `<!doctype html><script src="/slow.js"></script><a href="/next">Next</a>`)
	})
	s.HandleFunc("/slow.js", func(http.ResponseWriter, *http.Request) { time.Sleep(500 * time.Millisecond) })
	r := open(t, s.at("shop", "/form"), setup{session.Config{HoldWrites: true}, rodscreen.Options{PageTimeout: 2 * patience}})
	save := r.begin(click("Save"))
	held := r.pending(session.PendingRequest)
	r.stop()
	r.finished(save)
	r.send(session.Command{Verb: session.Resume})
	r.send(session.Command{Verb: session.Approve, ID: held.ID})
	r.await("the agent's turn", func(s session.Snapshot) bool { return s.State == session.StateThinking })
	r.shows("Next")
	// A rewind that tried to read the page while it waits would outlast the test's patience.
	if comparison := r.rewind(r.do(click("Next")).ID); comparison.Fidelity == session.FidelityDiverged {
		t.Errorf("the rewind diverged: %q", comparison.Differences)
	}
	r.shows("Next")
	s.heardExactly(1, "POST /form")
}
