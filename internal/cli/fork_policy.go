package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/session"
)

// inheritPolicy keeps a fork within its run's allow and deny lists, unless the
// command line says otherwise.
func (a *app) inheritPolicy(ctx context.Context, s *settings, run session.Run) error {
	if clearsDeny := s.given("deny") && len(s.Deny) == 0; !clearsDeny {
		s.Deny = slices.Compact(slices.Sorted(slices.Values(slices.Concat(run.Deny, s.Deny))))
	}
	if run.Allow == nil || s.given("allow") || s.Allow != nil && slices.Equal(s.Allow, run.Allow) {
		return nil
	}
	// A list also grants: its hosts may be local, and may be given secrets. So
	// one from another's file, or one that the user's settings lack, needs a yes.
	runs, err := a.runs(ctx)
	if err != nil {
		return err
	}
	const fix = "run %s %s; say what its fork may reach, as in: tabstep fork %[1]s --at STEP --allow %[3]q"
	switch hosts := strings.Join(run.Allow, ","); {
	case slices.ContainsFunc(runs, func(listed session.ListedRun) bool { return listed.ID == run.ID && !listed.Imported.IsZero() }):
		return usagef(fix, run.ID, "was imported with an allow list, which is not taken on trust", hosts)
	case s.Allow != nil:
		return usagef(fix, run.ID, "had another allow list than your settings have", hosts)
	}
	s.Allow = run.Allow
	return nil
}
