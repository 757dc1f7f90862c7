package broadcast

import "testing"

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func TestNotifyWakesEarlierWaitersOnly(t *testing.T) {
	var signal Signal
	signal.Notify()
	first, second := signal.Next(), signal.Next()
	if closed(first) || closed(second) {
		t.Fatal("a change before the wait ended it")
	}
	signal.Notify()
	if !closed(first) || !closed(second) {
		t.Error("a waiter missed the change")
	}
	if closed(signal.Next()) {
		t.Error("a later waiter was woken by the earlier change")
	}
}
