package session_test

import (
	"slices"
	"testing"

	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// recorded runs turns to their end in a new library, and reopens the run for a fork.
func recorded(t *testing.T, config session.Config, turns ...string) (*recorder.Recorder, *session.Past) {
	library, err := recorder.Open(t.TempDir())
	check(t, err)
	t.Cleanup(func() { check(t, library.Close()) })
	first, err := library.Create(t.Context(), "run")
	check(t, err)
	config.Recorder, config.Run.ID = first, "run"
	check(t, <-unattended(t, config, turns...).result)
	check(t, first.Close())
	again, past, err := library.Reopen(t.Context(), "run")
	check(t, err)
	t.Cleanup(func() { check(t, again.Close()) })
	return again, past
}

func TestARunKeepsItsListsForAFork(t *testing.T) {
	policy := session.Policy{Allow: []string{"synthetic.invalid", "intranet.test"}, Deny: []string{"ads.test"}}
	stored, past := recorded(t, session.Config{Policy: policy, Secrets: []session.Secret{{Name: "HOST", Value: "intranet"}}}, typeHello, done)
	was := past.Recording.Run
	if !slices.Equal(was.Allow, []string{"synthetic.invalid", "{{HOST}}.test"}) || !slices.Equal(was.Deny, policy.Deny) {
		t.Fatalf("the run kept %q and %q", was.Allow, was.Deny)
	}

	policy = session.Policy{Allow: was.Allow, Deny: []string{"more.test"}}
	r := start(t, session.Config{Recorder: stored, Past: past, ForkAt: 2, Policy: policy, Agent: agentOf(t, typeHello, typeBye)})
	r.pending()
	if now := r.now(); !slices.Equal(now.Allow, was.Allow) || !slices.Equal(now.Deny, policy.Deny) {
		t.Errorf("the fork keeps %q and %q", now.Allow, now.Deny)
	}
	check(t, r.screen.admit(t.Context(), session.Request{Method: "GET", URL: "https://intranet.test/"}))
	if r.screen.admit(t.Context(), session.Request{Method: "GET", URL: "https://other.test/"}) == nil {
		t.Error("a host off the list was admitted")
	}
}

func TestAnEmptyAllowListIsNotStoredAsNone(t *testing.T) {
	for _, allow := range [][]string{nil, {}} {
		_, past := recorded(t, session.Config{Policy: session.Policy{Allow: allow}}, done)
		if got := past.Recording.Allow; len(got) != 0 || (got == nil) != (allow == nil) {
			t.Errorf("%#v was stored as %#v", allow, got)
		}
	}
}
