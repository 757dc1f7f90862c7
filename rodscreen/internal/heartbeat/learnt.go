package heartbeat

import (
	"regexp"
	"strings"
	"sync"
)

// maxLearnt bounds the heartbeats that are learnt.
const maxLearnt = 100

var numbers = regexp.MustCompile(`\d+`)

// Set knows the common heartbeats, and learns a page's own: the short messages
// that its timers send before anyone has acted. The zero value is ready, and it
// is safe for concurrent use.
type Set struct {
	mu     sync.Mutex
	closed bool
	learnt map[string]bool
}

// StopLearning is called when the first step begins, after which a timer may be sending the step's work.
func (s *Set) StopLearning() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
}

// Include reports whether a message on the socket at url is a heartbeat.
// byTimer says that a timer sent it which no step had started.
func (s *Set) Include(url string, payload []byte, byTimer bool) bool {
	if Is(payload) {
		return true
	} else if !byTimer || len(payload) > maxBytes {
		return false
	}
	address, _, _ := strings.Cut(url, "?")
	shape := address + " " + numbers.ReplaceAllString(string(payload), "0")
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.learnt == nil {
		s.learnt = map[string]bool{}
	}
	if !s.closed && len(s.learnt) < maxLearnt {
		s.learnt[shape] = true
	}
	return s.learnt[shape]
}
