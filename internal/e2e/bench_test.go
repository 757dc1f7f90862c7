package e2e

import "testing"

// From starting the process to the first sixel image in the terminal.
func BenchmarkDemoToFirstFrame(b *testing.B) {
	u := newUser(b)
	for b.Loop() {
		term := u.inTerminal("demo")
		term.WaitUntil("the page is drawn", func() bool { return len(term.Images()) > 0 })
		b.StopTimer()
		u.ok("ctl", "quit")
		term.Wait()
		b.StartTimer()
	}
}
