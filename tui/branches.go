package tui

import (
	"fmt"
	"image"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/session"
)

// branchTree lists the branches, each under the one that it left.
type branchTree struct {
	nodes []branchNode
	list  chooser
}

type branchNode struct {
	session.Branch
	// twig is the drawing that leads to it.
	twig string
	// first is its own first step, if it has any.
	first, last *session.Step
	steps       int
}

func (v *viewer) openBranches() tea.Cmd {
	nodes := branchNodes(&v.snapshot.Recording)
	index := slices.IndexFunc(nodes, func(node branchNode) bool { return node.ID == v.trail.branch })
	v.dialog, v.player.playing = &branchTree{nodes, chooser{index: max(index, 0)}}, false
	return nil
}

func branchNodes(recording *session.Recording) []branchNode {
	all := make([]branchNode, max(len(recording.Branches), 1)+1)
	all[1].ID = 1
	children := map[session.BranchID][]session.BranchID{}
	for i, branch := range recording.Branches {
		all[i+1].Branch = branch
		parent := session.BranchID(1)
		if fork := recording.Step(branch.ForkStep); fork != nil {
			parent = min(max(fork.Branch, 1), session.BranchID(i))
		}
		if i > 0 {
			children[parent] = append(children[parent], session.BranchID(i+1))
		}
	}
	for _, step := range recording.Steps {
		node := &all[clamp(int(step.Branch), 1, len(all)-1)]
		if node.last, node.steps = step, node.steps+1; node.first == nil {
			node.first = step
		}
	}
	var nodes []branchNode
	var walk func(id session.BranchID, twig, indent string)
	walk = func(id session.BranchID, twig, indent string) {
		all[id].twig = twig
		nodes = append(nodes, all[id])
		for i, child := range children[id] {
			if i == len(children[id])-1 {
				walk(child, indent+"╰─", indent+"  ")
			} else {
				walk(child, indent+"├─", indent+"│ ")
			}
		}
	}
	walk(1, "", "")
	return nodes
}

func (b *branchTree) title() string  { return "Branches" }
func (b *branchTree) hasDraft() bool { return false }

func (b *branchTree) hints() []keyHint {
	return []keyHint{{key: "enter", meaning: "view"}, {key: "j/k", meaning: "pick"}, {key: "esc", meaning: "back"}}
}

func (b *branchTree) picture(v *viewer) (shot, string) {
	node := b.nodes[b.list.index]
	frame := node.Opening
	if node.last != nil {
		frame = max(node.last.Before, node.last.After)
	}
	return shot{first: v.subject(frame)}, fmt.Sprintf("end of branch %d", node.ID)
}

func (b *branchTree) lines(v *viewer, width, height int) []string {
	if height == 0 {
		return make([]string, min(len(b.nodes), 10))
	}
	return b.list.rows(len(b.nodes), image.Pt(width, height), func(index int) (string, string) {
		node := b.nodes[index]
		left := v.muted.on(node.twig) + v.accent.on("◆ ") + v.strong.on(fmt.Sprint(node.ID)) + v.faint.on(" · ") + plural(node.steps, "step")
		if node.ForkStep != 0 {
			left += v.muted.on(fmt.Sprintf(" from #%d", node.ForkStep))
		}
		if node.ForkStep != 0 && node.first != nil {
			left += " " + v.stepLine(node.first, width, false)
		}
		live := unless(!v.snapshot.Live || node.ID != v.snapshot.Branch, "live")
		return left, joined(" ", v.fidelityInk(node.Fidelity).on(words(node.Fidelity)), v.accent.on(live))
	}, v.theme)
}

func (b *branchTree) press(v *viewer, key tea.KeyMsg) tea.Cmd {
	switch keyName(key) {
	case "j", "down":
		b.list.move(1, len(b.nodes))
	case "k", "up":
		b.list.move(-1, len(b.nodes))
	case "enter":
		node := b.nodes[b.list.index]
		v.dialog = nil
		v.trail.switchTo(&v.snapshot, node.ID)
		if node.ForkStep != 0 && node.first != nil {
			v.trail.show(&v.snapshot, node.first.ID)
		}
	case "esc", "B", "q":
		v.dialog = nil
	}
	return nil
}
