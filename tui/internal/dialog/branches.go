package dialog

import (
	"fmt"
	"image"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/picture"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// branchTree lists the branches, each under the one that it left.
type branchTree struct {
	nodes []branchNode
	list  widget.ListCursor
}

type branchNode struct {
	session.Branch
	// prefix is the tree lines to its left.
	prefix string
	// first is its own first step, if it has any.
	first, last *session.Step
	steps       int
}

// NewBranches shows the tree of branches, with the one in view selected.
func NewBranches(c *Context) Dialog {
	nodes := branchNodes(&c.Run.Recording)
	index := slices.IndexFunc(nodes, func(node branchNode) bool { return node.ID == c.Run.Cursor.Branch })
	return &branchTree{nodes, widget.ListCursor{Index: max(index, 0)}}
}

func branchNodes(recording *session.Recording) []branchNode {
	all := make([]branchNode, max(len(recording.Branches), 1)+1)
	all[1].ID = 1
	children := map[session.BranchID][]session.BranchID{}
	for i, branch := range recording.Branches {
		all[i+1].Branch = branch
		parent := max(branch.Continues, 1)
		if fork := recording.Step(branch.ForkStep); fork != nil {
			parent = min(max(fork.Branch, 1), session.BranchID(i))
		}
		if i > 0 {
			children[parent] = append(children[parent], session.BranchID(i+1))
		}
	}
	for _, step := range recording.Steps {
		node := &all[widget.Clamp(int(step.Branch), 1, len(all)-1)]
		if node.last, node.steps = step, node.steps+1; node.first == nil {
			node.first = step
		}
	}
	var nodes []branchNode
	var walk func(id session.BranchID, prefix, indent string)
	walk = func(id session.BranchID, prefix, indent string) {
		all[id].prefix = prefix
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

func (b *branchTree) Title() string { return "Branches" }

func (b *branchTree) HasDraft() bool { return false }

func (b *branchTree) Hints() []widget.Hint {
	return []widget.Hint{{Key: "enter", Meaning: "view"}, {Key: "j/k", Meaning: "pick"}, {Key: "esc", Meaning: "back"}}
}

func (b *branchTree) Picture(c *Context) (picture.Spec, string) {
	node := b.nodes[b.list.Index]
	frame := node.Opening
	if node.last != nil {
		frame = max(node.last.Before, node.last.After)
	}
	return picture.Spec{First: c.Frames.Subject(frame)}, fmt.Sprintf("end of branch %d", node.ID)
}

func (b *branchTree) Lines(c *Context, width, height int) []string {
	if height == 0 {
		return make([]string, min(len(b.nodes), 10))
	}
	return b.list.Rows(len(b.nodes), image.Pt(width, height), func(index int) (string, string) {
		node := b.nodes[index]
		left := c.Muted.Render(node.prefix) + c.Accent.Render("◆ ") + c.Strong.Render(fmt.Sprint(node.ID)) + c.Faint.Render(" · ") + format.Plural(node.steps, "step")
		if node.ForkStep != 0 {
			left += c.Muted.Render(fmt.Sprintf(" from #%d", node.ForkStep))
		}
		if node.Continues != 0 {
			left += c.Muted.Render(fmt.Sprintf(" after %d", node.Continues))
		}
		if node.ID > 1 && node.first != nil {
			left += " " + c.StepLine(node.first, width, false)
		}
		status := c.Run.OnBranch(node.ID).Status
		_, color := c.RunLook(status)
		return left, format.Join(" ", c.FidelityStyle(node.Fidelity).Render(format.Words(node.Fidelity)), color.Render(format.Words(status)))
	}, c.Theme)
}

func (b *branchTree) Press(_ *Context, key tea.KeyMsg) Command {
	switch widget.KeyName(key) {
	case "j", "down":
		b.list.Move(1, len(b.nodes))
	case "k", "up":
		b.list.Move(-1, len(b.nodes))
	case "enter":
		node := b.nodes[b.list.Index]
		show := Show{Branch: node.ID}
		if node.ID > 1 && node.first != nil {
			show.Step = &node.first.ID
		}
		return show
	case "esc", "B", "q":
		return Close{}
	}
	return nil
}
