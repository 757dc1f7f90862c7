package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/session"
)

// testdata/format1 is what the first release wrote of a run in Chromium, as a data
// folder and as an archive with its tape. The run typed a secret, drew the ticket
// 11 from a server and failed its check; a fork also drew 22, and passed. That
// server is gone, so only the tape can give those numbers again.
func TestARunOfTheFirstReleaseOpensWholeAndForks(t *testing.T) {
	t.Parallel()
	fixture := must(filepath.Abs("testdata/format1"))
	for name, open := range map[string]func(*user){
		"database": func(u *user) { check(os.CopyFS(u.home, os.DirFS(filepath.Join(fixture, "home")))) },
		"archive":  func(u *user) { u.ok("import", filepath.Join(fixture, "run.tabstep")) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			open(u)
			before := u.show("last")
			equal(t, "the steps", statuses(before.Steps), "ok ok ok ok ok")
			equal(t, "the branch that was not live", fmt.Sprint(before.Branches[0]), fmt.Sprint(session.Branch{ID: 1}))
			equal(t, "its status as shown", u.show("last:1").Status, session.RunUnknown)
			last := before.Branches[1]
			equal(t, "the last live branch", fmt.Sprintf("%s %s %s %v", last.Status, last.Agent, last.Summary, last.Checks), "done script drawn [{text 11 22 true }]")
			u.ok("export", "last", "--tape", "-o", "again.tabstep")

			u.env = append(u.env, "PIN=only-a-fixture")
			fork := u.start("fork", "last", "--at", "5", "--approve", "none", "--secret", "PIN").exits(0)
			contains(t, fork.stderr.String(), `keeps from its run: --expect-text "11 22"`)
			contains(t, fork.stdout.String(), `check passed: text "11 22"`)
			after := u.show("last")
			equal(t, "the earlier branches", fmt.Sprint(after.Branches[:2]), fmt.Sprint(before.Branches))
			equal(t, "the secret shows", strings.Contains(u.ok("show", "last", "--json"), "only-a-fixture"), false)
		})
	}
}
