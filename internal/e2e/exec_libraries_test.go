package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tabstep/tabstep/internal/guest"
	"github.com/tabstep/tabstep/internal/testapps"
	"github.com/tabstep/tabstep/session"
)

// longHold outlasts the time-outs of all five libraries.
const longHold = 2 * time.Minute

func TestExecSupervisesPlaywrightForNode(t *testing.T) {
	t.Parallel()
	s := newShopper(t)
	s.install(testapps.Playwright)
	s.buysUnderSupervision(0, "node", s.copyProgram("../../examples/agent.mjs"))
}

func TestSlowExecSupervisesEachLibraryThroughALongHold(t *testing.T) {
	t.Parallel()
	node := func(library testapps.Package, program string) func(*shopper) []string {
		return func(s *shopper) []string {
			s.install(library)
			return []string{"node", s.copyProgram(program)}
		}
	}
	python := func(program string) func(*shopper) []string {
		return func(s *shopper) []string {
			s.env = append(s.env, "PYTHONPATH="+testapps.PythonAgents.Dir(s))
			return []string{"python3", s.copyProgram(program)}
		}
	}
	// Most of their time is the hold, so they all run at once, whatever -parallel says.
	var libraries sync.WaitGroup
	defer libraries.Wait()
	for name, prepare := range map[string]func(*shopper) []string{
		"PlaywrightNode":   node(testapps.Playwright, "../../examples/agent.mjs"),
		"PlaywrightPython": python("../../examples/agent.py"),
		"Puppeteer":        node(testapps.Puppeteer, "testdata/programs/puppeteer.mjs"),
		"Stagehand":        node(testapps.Stagehand, "testdata/programs/stagehand.mjs"),
		"BrowserUse":       python("testdata/programs/browser_use_agent.py"),
	} {
		libraries.Go(func() {
			t.Run(name, func(t *testing.T) {
				s := newShopper(t)
				s.buysUnderSupervision(longHold, prepare(s)...)
			})
		})
	}
}

func (s *shopper) buysUnderSupervision(hold time.Duration, command ...string) {
	const note, streetIndex = "No warranty, please", 9
	args := []string{"exec", "--json", "--approve", "writes", "--break", "text:Add warranty", "--expect-text", "Thank you", "--"}
	run := s.start(append(append(args, command...), s.shop.URL+"/", "Buy a kettle")...)
	run.answer(1, "POST", "approve")

	waiting := run.event("waiting", 2).Pending
	contains(s, waiting.Summary, `click button "Add warranty"`)
	equal(s, "writes before the veto", posts(s.shop.take()), "POST /cart")
	s.server.take()
	time.Sleep(hold) // the hold is what is tested
	s.ok("stop")
	s.ok("ctl", "veto", s.vetoableAfterResume(), "--note", note)
	equal(s, "requests since the hold began", len(s.shop.take()), 0)

	run.answerToTheEnd(func(pending *session.Pending) string {
		switch {
		case pending.Kind == session.PendingStep:
			return "continue"
		case strings.Contains(pending.Summary, "/cart/warranty"):
			return "veto"
		}
		return "approve"
	})
	run.exits(0)
	equal(s, "writes after the veto", posts(s.shop.take()), "POST /orders")
	contains(s, run.stderr.String(), note)

	recorded := s.show("last")
	equal(s, "the steps", headlines(withoutClearing(recorded.Steps)), `
ok navigate `+s.shop.URL+`/
ok type "kettle" in searchbox "Find a product"
ok click button "Search"
ok click link "Blue Kettle"
ok click button "Add to cart"
vetoed click button "Add warranty"
blocked click button "Add warranty"
ok click link "Checkout"
ok type "Ada Lovelace" in textbox "Full name"
ok type "12 Mill Lane" in textbox "Street address"
ok select "United Kingdom" in combobox "Country"
ok click button "Place order"`)
	street := withoutClearing(recorded.Steps)[streetIndex]
	streetStep := street.ID
	contains(s, street.Reason, "This is move 8.")
	equal(s, "the tokens of its model call", recorded.Step(guest.RewindPoint(&recorded, street.ID)).Usage.Tokens(), 110)
	equal(s, "the outcome", recorded.Status, session.RunDone)

	// With both servers down, a fork reaches its step and only then asks the model.
	s.server.take()
	s.shop.setDown(true)
	s.server.setDown(true)
	fork := s.start("fork", "last", "--at", fmt.Sprint(streetStep), "--json", "--approve", "all")
	if branch := fork.event("branch", 1).Branch; branch.Fidelity == session.FidelityDiverged {
		s.Fatalf("the fork diverged: %v\n%s", branch.Differences, fork)
	}
	contains(s, fork.stderr.String(), "page.request")
	fork.kill()
	equal(s, "requests of the fork", strings.Join(s.shop.take(), ", "), "")
	s.until("the killed run's processes are gone", func() bool { return len(s.browsers()) == 0 })

	s.server.take()
	s.shop.setDown(false)
	s.server.setDown(false)
	s.model.follow(purchase("7 Other Road"))
	fork = s.start("fork", "last:1", "--at", fmt.Sprint(streetStep), "--json", "--approve", "none").exits(0)
	recorded = s.show("last")
	equal(s, "the fork's steps", headlines(withoutClearing(recorded.Path(recorded.Tip(recorded.Branch)))[streetIndex:]), `
ok type "7 Other Road" in textbox "Street address"
ok select "United Kingdom" in combobox "Country"
ok click button "Place order"`)
	if requests := s.shop.take(); len(requests) == 0 || requests[0] != "POST /orders" || posts(requests) != "POST /orders" {
		s.Errorf("the fork sent %q, want only the order and what follows it: %s", requests, fork)
	}
	if calls := len(s.server.take()); calls < 3 || calls > 4 {
		s.Errorf("the fork made %d model calls, want one for each new step and perhaps one to end", calls)
	}
}

// vetoableAfterResume checks that nothing left during a stop, resumes, and returns the id of what waits then.
func (s *shopper) vetoableAfterResume() (id string) {
	s.reaches(session.StateStopped)
	equal(s, "model calls during the hold and the stop", len(s.server.take()), 0)
	s.ok("ctl", "resume")
	s.until("the step waits again", func() bool { return s.status().Pending != nil })
	return s.status().Pending.ID
}

// answerToTheEnd answers each question from now on with the verb that decide returns, until the process ends.
func (p *process) answerToTheEnd(decide func(*session.Pending) string) {
	answered := map[string]bool{}
	p.user.until("the run ends", func() bool {
		for _, waiting := range p.events("waiting") {
			if id := waiting.Pending.ID; !answered[id] {
				answered[id] = true
				p.user.start("ctl", decide(waiting.Pending), id).code() // an earlier question is closed already
			}
		}
		return len(p.events("end")) > 0
	})
}

// withoutClearing leaves out the step in which Stagehand empties a field before it fills it.
func withoutClearing(steps []*session.Step) []*session.Step {
	return slices.DeleteFunc(slices.Clone(steps), func(step *session.Step) bool { return step.Action.Kind == session.Type && step.Action.Value == "" })
}
