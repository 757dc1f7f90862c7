package chat

import (
	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

const role = `You carry out a task in a web browser, one action at a time. After each action you see its result and the page as it is then.
An operator may veto or change an action. Do not try a vetoed or blocked action again, and do not work around it.
If an action had no effect or failed, try another way. Say done only when the page shows that the task is finished. Use ask for what only the operator can tell you, and fail when the task cannot be done.`

func prompt(settings llm.Settings, form form, situation session.Situation, memory memory) []session.Part {
	view := form.view
	parts := []session.Part{
		{Role: llm.System, Text: llm.Paragraphs(role, llm.TrustRule, form.String(), llm.Section("The user's rules", settings.Rules))},
		{Role: llm.User, Text: llm.Paragraphs(
			llm.Brief(situation),
			llm.Instructions(situation.Path, situation.Instructions),
			llm.Section("Your checklist", memory.checklist),
			llm.History(situation.Path, 0, view.space),
			llm.Section("Earlier notices", llm.List(memory.Notices)),
			llm.Section("Notices", llm.List(situation.Notices)),
			llm.Section("The page now", llm.Untrusted(llm.Page(situation.Frame, view.tree))),
			caption(view),
		)},
	}
	if view.image != nil {
		parts = append(parts, llm.ImagePart(view.image))
	}
	return parts
}

func caption(view view) string {
	switch {
	case view.image == nil:
		return "Give the next action."
	case view.marked:
		return "The screenshot shows the page now, with each element boxed and labelled with its ref. Give the next action."
	}
	return "The screenshot shows the page now. Give the next action."
}
