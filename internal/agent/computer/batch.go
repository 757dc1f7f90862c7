package computer

import (
	"context"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

// The names of the steps of a batch that stand for no call of the model's.
const (
	// EndCall is a done, or the failed step for an unusable reply.
	EndCall = "#end"
	// DismissCall dismisses a dialog that the model ignored.
	DismissCall = "#dismiss"
)

// MaxReasonLength is how much of a model's text becomes a step's reason, in characters.
const MaxReasonLength = 2000

// Batch names the steps of one turn, so that the next turn finds their results
// on the path, whatever the operator did in between.
type Batch struct {
	prefix string
	seen   int
}

// Batch returns the turn's batch. prefix is the agent's own, such as "claude:".
func (h Header) Batch(prefix string) Batch { return Batch{prefix + h.ID + ":", h.Seen} }

// Call returns the [session.Proposal.Call] for a name.
func (b Batch) Call(name string) string { return b.prefix + name }

// Has reports whether the step belongs to the batch.
func (b Batch) Has(step *session.Step) bool { return strings.HasPrefix(step.Call, b.prefix) }

// Steps returns the index on the path of each of the batch's steps, by name.
// others is the index of the first later step that someone else took, or len(path).
func (b Batch) Steps(path []*session.Step) (own map[string]int, others int) {
	own, others = map[string]int{}, len(path)
	for i := b.seen; i < len(path); i++ {
		if name, ours := strings.CutPrefix(path[i].Call, b.prefix); ours {
			own[name] = i
		} else {
			others = min(others, i)
		}
	}
	return own, others
}

// Unusable returns the one failed step that stands for a reply which cannot be used.
func (b Batch) Unusable(problem string) []session.Proposal {
	return []session.Proposal{{Action: session.Action{Kind: llm.NoAction}, Call: b.Call(EndCall), Problem: problem}}
}

// DismissIgnoredDialog puts a dismissal before proposals that would act on the
// page without answering its open dialog.
func (b Batch) DismissIgnoredDialog(frame *session.Frame, proposals []session.Proposal) []session.Proposal {
	if frame.Dialog == nil || !ignoresDialog(proposals) {
		return proposals
	}
	dismiss := session.Action{Kind: session.Dialog, Value: "dismiss", Reason: "The model went on without answering the dialog."}
	return slices.Insert(proposals, 0, session.Proposal{Action: dismiss, Call: b.Call(DismissCall)})
}

func ignoresDialog(proposals []session.Proposal) bool {
	for _, proposal := range proposals {
		kind := proposal.Action.Kind
		if proposal.Problem != "" || kind == session.Dialog {
			return false
		}
		if !kind.Passive() || kind == session.Done {
			return true
		}
	}
	return false
}

// EditNote tells the model what the operator ran in place of its action. The
// call itself stays in the conversation unchanged, since vendors sign it.
func EditNote(step *session.Step, space llm.Space) string {
	return "The operator changed this " + string(step.Proposed.Kind) + " action, and ran " +
		llm.ActionJSON(step.Action, space) + " in its place."
}

// AnswerFollows is the result of a question. The answer itself follows the
// results, because a model is told not to trust those.
const AnswerFollows = "The operator's answer follows."

// AddedStepNotes tells the model what became of the step named [EndCall] or [DismissCall].
func AddedStepNotes(ctx context.Context, reader session.Reader, name string, step *session.Step, space llm.Space) ([]string, error) {
	switch {
	case step.Proposed != nil:
		return []string{EditNote(step, space), llm.Untrusted(llm.Result(step))}, nil
	case name == DismissCall && step.Status.Succeeded():
		before, err := reader.Frame(ctx, step.Before)
		if err != nil || before.Dialog == nil {
			return nil, err
		}
		return []string{llm.Untrusted(llm.Dialog(before.Dialog) + " was dismissed.")}, nil
	case name == DismissCall:
		return []string{"The open dialog was not dismissed: " + llm.Result(step)}, nil
	case !step.Status.Succeeded():
		return []string{llm.Result(step)}, nil
	}
	return nil, nil
}
