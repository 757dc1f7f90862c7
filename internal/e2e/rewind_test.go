package e2e

import (
	"fmt"
	"testing"

	"github.com/tabstep/tabstep/session"
)

func TestCtlRewindSendsNothingAndTakesTheOtherWay(t *testing.T) {
	t.Parallel()
	u, form := newUser(t), newSite(t, formPage)
	steps := formScript()
	script := u.file("form.jsonl", steps[0], steps[1], steps[2], `{"action": "press", "value": "Tab"}`, steps[3])
	run := u.start("run", "--url", form.URL, "--script", script, "--hold-writes=false", "--json")
	approve := func(nth int) { u.ok("ctl", "approve", run.event("waiting", nth).Pending.ID) }
	approve(1)
	approve(2)
	approve(3)
	run.event("waiting", 4)

	before := form.count()
	contains(t, u.ok("ctl", "rewind", "2"), "branch 2", "exact", "POST "+form.URL+"/submit has already happened")
	equal(t, "requests during the rewind", form.count()-before, 0)
	equal(t, "state", u.status().State, session.StatePaused)

	u.ok("ctl", "resume")
	u.ok("ctl", "edit", run.event("waiting", 5).Pending.ID, `{"action": "select", "selector": "#city", "value": "深圳"}`)
	approve(6)
	u.ok("ctl", "veto", run.event("waiting", 7).Pending.ID, "--note", "no need")
	run.exits(0)
	form.received(t, formBody, "name=%E5%BC%A0%E4%B8%89&city=%E6%B7%B1%E5%9C%B3")

	stored := u.show("last")
	equal(t, "steps", statuses(stored.Steps), "ok ok ok withdrawn ok ok vetoed ok")
	equal(t, "the new branch's first parent", stored.Step(5).Parent, 1)
	equal(t, "the printed branch", run.event("branch", 1).Branch.ForkStep, 2)
	for i, printed := range run.events("step") {
		equal(t, "a printed step", fmt.Sprint(printed.Step.ID, printed.Step.Status), fmt.Sprint(i+1, stored.Steps[i].Status))
	}
}

func TestAForkRebuildsARunWhoseSiteIsDown(t *testing.T) {
	t.Parallel()
	u, form := newUser(t), newSite(t, formPage)
	u.ok("run", "--url", form.URL, "--script", u.file("form.jsonl", formScript()...), "--approve", "none")
	form.Close()

	other := u.file("other.jsonl", `{"action": "select", "name": "City", "value": "深圳"}`, `{"action": "done"}`)
	fork := u.start("fork", "last", "--at", "3", "--script", other, "--approve", "none", "--json",
		"--expect-js", `document.querySelector("#name").value + city.value === "张三深圳"`).exits(0)
	contains(t, fork.stderr.String(), "/submit has already happened")
	equal(t, "printed steps", len(fork.events("step")), 2)

	stored := u.show("last")
	equal(t, "steps", statuses(stored.Steps), "ok ok ok ok ok ok")
	equal(t, "fidelity", stored.Branches[1].Fidelity, session.FidelityExact)
	equal(t, "the fork's first parent", stored.Step(5).Parent, 2)
	u.leavesNothing()
}

func TestAForkOfTheDemoGetsItsShopAndScriptBack(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.start("demo", "--approve", "none", "--max-steps", "6").exits(3)
	fork := u.start("fork", "last", "--at", "5", "--approve", "risky", "--hold-writes=false", "--json", "--expect-text", "$42")
	u.ok("ctl", "veto", fork.event("waiting", 1).Pending.ID)
	for nth := 2; len(fork.events("end")) == 0; nth++ {
		u.until("the fork asks or ends", func() bool { return len(fork.events("waiting")) >= nth || len(fork.events("end")) > 0 })
		if asked := fork.events("waiting"); len(asked) >= nth {
			u.ok("ctl", "approve", asked[nth-1].Pending.ID)
		}
	}
	fork.exits(0)
	stored := u.show("last")
	equal(t, "the new branch", statuses(stored.Steps[6:]), "vetoed ok ok ok ok ok ok")
	equal(t, "fidelity", stored.Branches[1].Fidelity, session.FidelityExact)
}
