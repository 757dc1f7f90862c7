// Package broadcast wakes every goroutine that waits for some state to change.
// Unlike a [sync.Cond], the wait is a channel, so it fits in a select.
package broadcast

import "sync"

// Signal announces changes. The zero value is ready, and it is safe for
// concurrent use; its lock is never held while another is taken.
//
// To miss no change, call Next before reading the state, or under the lock
// that guards it, and call Notify after writing it.
type Signal struct {
	mu   sync.Mutex
	next chan struct{} // nil while nobody waits
}

// Next returns a channel that the next Notify closes.
func (s *Signal) Next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

// Notify closes every channel that Next has returned so far.
func (s *Signal) Notify() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}
