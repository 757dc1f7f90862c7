package cli

import (
	"strings"
	"testing"

	"github.com/tabstep/tabstep/recorder"
)

func TestSearchListsRunsAndSteps(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	for range 2 {
		s.ok(s.onFake(greeting, "--approve", "none")...)
	}
	last := s.stored("last").ID
	wantText(t, s.ok("search", "HELLO"), last, `step 1    action  type "hello"`)
	limited := s.start("search", "hello", "--json", "--limit", "1").exits(exitOK)
	for _, match := range fromJSON[[]recorder.Match](t, limited.stdout.String()) {
		if match.Run != last {
			t.Errorf("%+v is not of the newest run", match)
		}
	}
	wantText(t, limited.stderr.String(), "--limit 0")
	if none := s.ok("search", "goodbye", "--json"); strings.TrimSpace(none) != "[]" {
		t.Error(none)
	}
	wantText(t, s.start("search", " ").exits(exitUsage).stderr.String(), "nothing to search for")
}
