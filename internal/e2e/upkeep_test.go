package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/tabstep/tabstep/session"
)

func TestEvalReportsAPassAndAFailureAndRecordsBoth(t *testing.T) {
	t.Parallel()
	u, form := newUser(t), newSite(t, formPage)
	u.file("form.jsonl", formScript()...)
	u.file("claim.jsonl", `{"action": "done"}`)
	task := func(name, script string) string {
		return fmt.Sprintf("[[task]]\nname = %q\nurl = %q\nscript = %q\nexpect_text = 'Thank you'", name, form.URL, script)
	}
	suite := u.file("suite.toml", task("signs-up", "form.jsonl"), task("only-claims", "claim.jsonl"))
	printed := u.start("eval", suite, "--json", "--junit", "report.xml").exits(3).stdout.String()
	form.received(t, formBody)

	report := decode[struct {
		Attempts, Passed int
		Tasks            []struct{ Runs []struct{ Run string } }
	}](t, printed)
	equal(t, "attempts and passes", [2]int{report.Attempts, report.Passed}, [2]int{2, 1})
	equal(t, "the first attempt", u.show(report.Tasks[0].Runs[0].Run).Status, session.RunDone)
	equal(t, "the second attempt", u.show(report.Tasks[1].Runs[0].Run).Status, session.RunNeedsHuman)
	contains(t, string(must(os.ReadFile(filepath.Join(u.dir, "report.xml")))), "only-claims", "<failure")
	u.leavesNothing()
}

func TestRmAndPruneDeleteEndedRunsAndKeepALiveOne(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	listed := func() (ids []string) {
		for _, run := range decode[[]session.Run](t, u.ok("ls", "--json")) {
			ids = append(ids, run.ID)
		}
		return ids
	}
	ended := func() string {
		return u.start(u.typing(2, "--approve", "none", "--json")...).exits(0).event("start", 1).Run
	}
	removed, old := ended(), ended()
	live := u.start(u.typing(3, "--json")...).event("waiting", 1).Run

	u.ok("rm", removed)
	refusal := u.start("rm", live)
	if refusal.code() == 0 {
		t.Errorf("a live run was deleted: %s", refusal)
	}
	u.ok("prune", "--older-than", "1h")
	equal(t, "runs after rm", fmt.Sprint(listed()), fmt.Sprint([]string{live, old}))

	u.ok("prune", "--older-than", "1ms")
	equal(t, "runs after prune", fmt.Sprint(listed()), fmt.Sprint([]string{live}))
	equal(t, "run folders", len(must(os.ReadDir(filepath.Join(u.home, "runs")))), 1)
	u.databaseIsSound()
}

func TestManPrintsAPageWithEveryCommand(t *testing.T) {
	t.Parallel()
	contains(t, newUser(t).ok("man"), ".TH ", ".SH NAME", "tabstep run", "tabstep fork", "tabstep prune", `\-\-approve`)
}
