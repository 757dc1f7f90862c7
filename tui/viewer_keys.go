package tui

import (
	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/dialog"
)

type viewerBinding = binding[*viewer]

// act adapts a handler that needs no key.
func act[Model any](handle func(Model) tea.Cmd) func(Model, string) tea.Cmd {
	return func(model Model, _ string) tea.Cmd { return handle(model) }
}

// set adapts a change that starts no command.
func set[Model any](change func(Model)) func(Model, string) tea.Cmd {
	return func(model Model, _ string) tea.Cmd {
		change(model)
		return nil
	}
}

// when gives a footer word that shows only while a condition holds.
func when(word string, condition func(*viewer) bool) func(*viewer) string {
	return func(v *viewer) string {
		if condition(v) {
			return word
		}
		return ""
	}
}

// opens gives the handler of a key that opens a dialog.
func opens(create func(*dialog.Context) dialog.Dialog) func(*viewer, string) tea.Cmd {
	return set(func(v *viewer) { v.openDialog(create(v.dialogContext())) })
}

// newEditor edits what waits: a held body, or else the step's action.
func newEditor(c *dialog.Context) dialog.Dialog {
	if c.Run.Question().Write != nil {
		return dialog.NewBodyEditor(c)
	}
	return dialog.NewEditor(c)
}

// answer gives the handler of a key that answers the question.
func answer(verb session.Verb, always bool) func(*viewer, string) tea.Cmd {
	return act(func(v *viewer) tea.Cmd { return v.sender.answer(v.run.Question(), verb, always) })
}

func viewerKeys() keymap[*viewer] {
	return keymap[*viewer]{
		{"Decide", decideKeys()},
		{"Steer", steerKeys()},
		{"Browse", browseKeys()},
		{"Picture", pictureKeys()},
		{"Card", cardKeys()},
		{"Anywhere", anywhereKeys()},
	}
}

func decideKeys() []viewerBinding {
	network := func(v *viewer) bool { return v.run.AsksAboutNetwork() && v.run.State != session.StateStopped }
	return []viewerBinding{
		{keys: "a", help: "Approve the step, send the request, allow the site or answer the agent",
			footer: approveWord, refusal: whyNotApprove, do: act(approve)},
		{keys: "v", help: "Veto, with an optional note for the agent",
			footer: vetoWord, refusal: whyNoQuestion, do: set(openVeto)},
		{keys: "A", help: "Always allow this endpoint or site",
			footer: when("always", network), refusal: whyNotAlways, do: answer(session.Approve, true)},
		{keys: "V", help: "Always refuse this endpoint or site",
			footer: when("never", network), refusal: whyNotAlways, do: answer(session.Veto, true)},
		{keys: "e", help: "Edit the action or the held body, and run or send yours in its place",
			footer: editWord, refusal: whyNotEdit, do: opens(newEditor)},
		{keys: "D", help: "List the answers given with A and V, and forget one",
			footer: when("rules", func(v *viewer) bool { return len(v.run.Rules) > 0 }), refusal: whyNoRules, do: opens(dialog.NewRules)},
		{keys: "R", help: "Ask the agent again, with a hint or another model; in a replay, compare a model's answers for the selected step",
			refusal: whyNotAskAgain, do: set(askAgain)},
		{keys: "w", help: "Show the next thing that waits, in this run or, when attached, in another",
			footer:  when("next waiting", func(v *viewer) bool { return v.run.AtLiveEdge() && len(v.run.Queue) > 1 || nextRun(v) != "" }),
			refusal: whyNoNextQuestion, do: act(nextQuestion)},
	}
}

func steerKeys() []viewerBinding {
	// With no agent, there is only a stop to leave.
	going := func(v *viewer) bool {
		return v.run.AtLiveEdge() && !v.run.Finished() && (hasAgent(v) || v.run.State == session.StateStopped)
	}
	return []viewerBinding{
		// The console reads this key itself, ahead of the model.
		{shown: "ctrl+c", help: "Emergency stop, in every pane, dialog and text field. Quits a replay"},
		{keys: "c", help: "Continue until something risky or a breakpoint; leave a pause or a stop",
			footer:  when("continue", func(v *viewer) bool { return going(v) && (v.run.Halted() || !needsOwnAnswer(v)) }),
			refusal: whyNotContinue, do: act(continueRun)},
		{keys: "i", help: "Instruct the agent; after the end, give it the next task",
			footer: instructWord, refusal: whyNotInstruct, do: opens(dialog.NewInstruct)},
		{keys: "r", help: "Rewind to before the selected step; in a replay, fork there",
			footer: rewindWord, refusal: whyNotRewind, do: opens(dialog.NewRewind)},
		{keys: "C", help: "After a rewind, give the page the newest values of cookies that a server has since replaced",
			footer: when("newest cookies", func(v *viewer) bool { return whyNoNewerCookies(v) == "" }), refusal: whyNoNewerCookies,
			do: act(func(v *viewer) tea.Cmd { return v.sender.sendOrReport(session.Command{Verb: session.NewestCookies}) })},
		{keys: "space", help: "Pause at the next step boundary; in a replay, play or pause",
			footer: spaceWord, do: act(pauseOrPlay)},
		{keys: "t", help: "Take over: pick an element, click the picture or type an action",
			footer: when("take over", func(v *viewer) bool { return v.run.AtLiveEdge() && whyNotTakeOver(v) == "" }), refusal: whyNotTakeOver, do: act(openTakeOver)},
		{keys: "b", help: "Set or clear a breakpoint", refusal: whyNotLive, do: opens(dialog.NewBreakpoints)},
	}
}

func browseKeys() []viewerBinding {
	reading := func(v *viewer) bool { return !v.run.AtLiveEdge() }
	move := func(by int) func(*viewer, string) tea.Cmd {
		return func(v *viewer, key string) tea.Cmd {
			moveBy(v, by, key == "j" || key == "k" || key == "down" || key == "up")
			return nil
		}
	}
	towards := func(handle func(*viewer, int) tea.Cmd, forward string) func(*viewer, string) tea.Cmd {
		return func(v *viewer, key string) tea.Cmd {
			if key == forward {
				return handle(v, 1)
			}
			return handle(v, -1)
		}
	}
	return []viewerBinding{
		{keys: "j down l right", shown: "j ↓ l →", help: "Next step. Browsing never executes", footer: when("next", reading), do: move(1)},
		{keys: "k up h left", shown: "k ↑ h ←", help: "Previous step", footer: backWord, do: move(-1)},
		{keys: "g home", help: "The page before the first step", do: set(func(v *viewer) { goTo(v, 0) })},
		{keys: "G end", help: "The last step, and follow a live run", do: set(goToEnd)},
		{keys: ":", help: "Go to a step by its number", do: opens(dialog.NewJump)},
		{keys: "p P", help: "Next or previous problem", footer: when("problem", reading), do: towards(nextProblem, "p")},
		{keys: "/", help: "Search actions, reasons, results, notes, page text and prompts, on all branches", footer: when("search", reading), do: set(openSearch)},
		{keys: "n N", help: "Next or previous match", refusal: whyNoSearch, do: towards(func(v *viewer, by int) tea.Cmd { return v.search.next(by) }, "n")},
		{keys: "> <", help: "Play faster or slower", refusal: whyNotReplay, do: towards(changeSpeed, ">")},
		{keys: "B", help: "The tree of branches",
			footer: when("branches", func(v *viewer) bool { return len(v.run.Branches) > 1 }), do: opens(dialog.NewBranches)},
		{keys: "] [", help: "Next or previous branch", do: towards(nextBranch, "]")},
		{keys: "x", help: "Compare a rebuilt page with its recording", refusal: whyNoComparison, do: set(openComparison)},
		{keys: "E", help: "Console: evaluate JavaScript in the page before the selected step, or watch a value", refusal: whyNoConsole, do: opens(dialog.NewConsole)},
		{keys: "#", help: "Write a note on the selected step", refusal: whyNoStep, do: opens(dialog.NewNote)},
	}
}

func pictureKeys() []viewerBinding {
	return []viewerBinding{
		{keys: "f", help: "Before, after, difference", footer: always[*viewer]("before/after"),
			refusal: whyOneSided, do: set(func(v *viewer) { v.picture.flip() })},
		{keys: "m", help: "Marks, as the model saw them", do: set(func(v *viewer) { v.picture.marks = !v.picture.marks })},
		{keys: "+ =", shown: "+", help: "Zoom in on the target", do: set(func(v *viewer) { v.picture.zoomBy(1) })},
		{keys: "-", help: "Zoom out", do: set(func(v *viewer) { v.picture.zoomBy(-1) })},
		{keys: "H J K L shift+left shift+down shift+up shift+right", shown: "H J K L", help: "Pan; so do shift and the arrows",
			refusal: whyNotPan, do: func(v *viewer, key string) tea.Cmd { return v.picture.pan(key) }},
		{keys: "z", help: "Give the picture the whole window", do: set(func(v *viewer) { v.focus.toggle(onPicture) })},
		{keys: "o", help: "Open the image outside the terminal", refusal: (*viewer).whyNoImage, do: act((*viewer).openOutside)},
	}
}

func cardKeys() []viewerBinding {
	turn := func(by int) func(*viewer, string) tea.Cmd {
		return set(func(v *viewer) { v.card.turn(v.paneContext(), by) })
	}
	scroll := func(direction int) func(*viewer, string) tea.Cmd {
		return set(func(v *viewer) { v.card.scrollPage(direction) })
	}
	return []viewerBinding{
		{keys: "tab", help: "Next pane", footer: always[*viewer]("panes"), do: turn(1)},
		{keys: "shift+tab", help: "Previous pane", do: turn(-1)},
		{keys: "1 2 3 4 5 6 7 8 9", shown: "1…9", help: "The pane with that number",
			do: func(v *viewer, key string) tea.Cmd {
				v.card.show(v.paneContext(), int(key[0]-'1'))
				return nil
			}},
		{keys: "enter", help: "Inspect: give the pane the whole window, where ↓ ↑ j k scroll",
			footer: always[*viewer]("inspect"), do: set(func(v *viewer) { v.focus.toggle(onCard) })},
		{keys: "pgdown ctrl+d", help: "Scroll down", do: scroll(1)},
		{keys: "pgup ctrl+u", help: "Scroll up", do: scroll(-1)},
		{keys: "y", help: "Copy the pane's text (OSC 52)", do: act(func(v *viewer) tea.Cmd { return v.card.copy(v.paneContext()) })},
		{keys: "Y", help: "Copy the page's address", do: act(func(v *viewer) tea.Cmd { return v.picture.copyAddress() })},
	}
}

func anywhereKeys() []viewerBinding {
	return []viewerBinding{
		{keys: "esc", help: "Back: out of a dialog, a zoom, or history", footer: escapeWord, do: set(back)},
		{keys: "ctrl+z", help: "Suspend", do: act(func(v *viewer) tea.Cmd { return v.suspend() })},
		{keys: "ctrl+l", help: "Draw the screen again", do: set((*viewer).redraw)},
		{keys: "d", help: "Detach, and leave the run waiting",
			footer:  when("detach", func(v *viewer) bool { return whyNotDetach(v) == "" }),
			refusal: whyNotDetach, do: act(detach)},
		{keys: "?", help: "Help", footer: always[*viewer]("help"), do: set(func(v *viewer) { v.help = &helpPage{groups: v.keymap.help()} })},
		{keys: "q", help: "Quit; asks first while the task is not done", footer: always[*viewer]("quit"), do: act(quit)},
	}
}
