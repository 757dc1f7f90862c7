package tui_test

import (
	"testing"

	"github.com/tabstep/tabstep/internal/ptytest"
	"github.com/tabstep/tabstep/session"
)

func TestRewindWarnsOfWritesAndStartsABranch(t *testing.T) {
	shop := &shop{posts: true}
	u := supervise(t, scene{shop: shop, terminal: ptytest.Options{Cols: 80, Rows: 24}})
	u.isAsked(1)
	u.Press("c")
	u.approves(4)
	u.WaitFor("WAITING FOR YOU", "Send?")
	u.Press("a")
	u.WaitFor("DONE")

	u.Press("kkk", "r")
	u.WaitFor("Rewind to before step 2", "1 write has already happened", "POST http://shop.test/orders (step 4)")
	u.Press("keep 张三", enter)
	u.WaitFor("LIVE", "PAUSED", "branch 2/2", "Rewound to before step 2: exact")
	u.Press("c")
	u.isAsked(6)
	if !u.agent.heard("keep 张三") || shop.orders.Load() != 1 {
		t.Errorf("the agent was told %q, and there are %d orders", u.agent.told, shop.orders.Load())
	}

	u.Press("B")
	u.WaitFor("◆ 1 · 5 steps", "╰─◆ 2 · 1 step from #2", "exact live")
	u.Press("k", enter)
	u.WaitFor("HISTORY", "branch 1/2", "✓5")
	u.Press("G")
	u.isAsked(6)
}

func TestADivergedRewindShowsBothPagesAndAsks(t *testing.T) {
	u := supervise(t, scene{shop: &shop{fickle: true}})
	u.approves(1)
	u.isAsked(2)
	u.Press("r", enter)
	u.WaitFor("The rebuilt page diverged", "after step 1", "recorded │ rebuilt")
	u.Press("f")
	u.WaitFor("─ difference")
	u.Press("n")
	u.WaitFor("The old page was kept")
	if branches := u.snapshot().Branches; len(branches) != 1 {
		t.Fatalf("%d branches after declining", len(branches))
	}

	u.Press(":2", enter, "r", enter)
	u.WaitFor("The rebuilt page diverged")
	u.Press("y")
	u.WaitFor("PAUSED", "branch 2/2")
	if fidelity := u.snapshot().Branches[1].Fidelity; fidelity != session.FidelityDiverged {
		t.Errorf("the new branch is %s", fidelity)
	}
}

func TestARefusedRewindKeepsTheHint(t *testing.T) {
	u := supervise(t, scene{})
	u.isAsked(1)
	u.Press("r", "a long hint", ptytest.Tab, "openai/other", enter)
	u.WaitFor("cannot switch", "a long hint")
}
