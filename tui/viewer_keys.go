package tui

import (
	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/session"
)

type viewerBinding = binding[*viewer]

// act adapts a method that needs no key.
func act[Model any](method func(Model) tea.Cmd) func(Model, string) tea.Cmd {
	return func(model Model, _ string) tea.Cmd { return method(model) }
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
	// These stay in the footer between steps, so that it does not jump about.
	aboutStep := func(v *viewer) bool {
		return v.atLiveEdge() && !v.halted() && !v.finished() && !v.asksAboutNetwork()
	}
	network := func(v *viewer) bool { return v.asksAboutNetwork() && v.snapshot.State != session.StateStopped }
	return []viewerBinding{
		{keys: "a", help: "Approve the step, send the request or allow the site",
			footer: (*viewer).approveWord, refusal: (*viewer).whyNotApprove, do: act((*viewer).approve)},
		{keys: "v", help: "Veto, with an optional note for the agent",
			footer: (*viewer).vetoWord, refusal: (*viewer).whyNoQuestion, do: act((*viewer).openVeto)},
		{keys: "A", help: "Always allow this endpoint or site",
			footer: when("always", network), refusal: (*viewer).whyNotAlways, do: act((*viewer).approveAlways)},
		{keys: "V", help: "Always refuse this endpoint or site",
			footer: when("never", network), refusal: (*viewer).whyNotAlways, do: act((*viewer).vetoAlways)},
		{keys: "e", help: "Edit the action, and run yours in its place",
			footer: when("edit", aboutStep), refusal: (*viewer).whyNoWaitingStep, do: act((*viewer).openEditor)},
		{keys: "R", help: "Ask the agent again, with a hint or another model",
			refusal: (*viewer).whyNoWaitingStep, do: act((*viewer).openAskAgain)},
		{keys: "w", help: "Show the next thing that waits",
			footer:  when("next waiting", func(v *viewer) bool { return v.atLiveEdge() && len(v.snapshot.Queue) > 1 }),
			refusal: (*viewer).whyNothingWaits, do: set((*viewer).nextQuestion)},
	}
}

func steerKeys() []viewerBinding {
	going := func(v *viewer) bool { return v.atLiveEdge() && !v.finished() }
	return []viewerBinding{
		{keys: "c", help: "Continue until something risky or a breakpoint; leave a pause or a stop",
			footer:  when("continue", func(v *viewer) bool { return going(v) && (v.halted() || !v.asksAboutNetwork()) }),
			refusal: (*viewer).whyNotContinue, do: act((*viewer).carryOn)},
		{keys: "i", help: "Instruct the agent",
			footer: when("instruct", going), refusal: (*viewer).whyNotLive, do: act((*viewer).openInstruct)},
		{keys: "r", help: "Rewind to before the selected step; in a replay, fork there",
			footer: (*viewer).rewindWord, refusal: (*viewer).whyNotRewind, do: act((*viewer).openRewind)},
		{keys: "space", help: "Pause at the next step boundary; in a replay, play or pause",
			footer: (*viewer).spaceWord, do: act((*viewer).pauseOrPlay)},
		{keys: "t", help: "Take over: pick an element, click the picture or type an action",
			footer: when("take over", going), refusal: (*viewer).whyNotTakeOver, do: act((*viewer).openTakeOver)},
		{keys: "b", help: "Set or clear a breakpoint", refusal: (*viewer).whyNotLive, do: act((*viewer).openBreakpoints)},
	}
}

func browseKeys() []viewerBinding {
	reading := func(v *viewer) bool { return !v.atLiveEdge() }
	move := func(by int) func(*viewer, string) tea.Cmd {
		return func(v *viewer, key string) tea.Cmd {
			v.move(by, key == "j" || key == "k" || key == "down" || key == "up")
			return nil
		}
	}
	towards := func(method func(*viewer, int) tea.Cmd, forward string) func(*viewer, string) tea.Cmd {
		return func(v *viewer, key string) tea.Cmd {
			if key == forward {
				return method(v, 1)
			}
			return method(v, -1)
		}
	}
	return []viewerBinding{
		{keys: "j down l right", shown: "j ↓ l →", help: "Next step. Browsing never executes", footer: when("next", reading), do: move(1)},
		{keys: "k up h left", shown: "k ↑ h ←", help: "Previous step", footer: (*viewer).backWord, do: move(-1)},
		{keys: "g home", help: "The page before the first step", do: set(func(v *viewer) { v.goTo(0) })},
		{keys: "G end", help: "The last step, and follow a live run", do: set((*viewer).goToEnd)},
		{keys: ":", help: "Go to a step by its number", do: act((*viewer).openJump)},
		{keys: "p P", help: "Next or previous problem", footer: when("problem", reading), do: towards((*viewer).nextProblem, "p")},
		{keys: "/", help: "Search actions, reasons, results, notes and page text", footer: when("search", reading), do: act((*viewer).openSearch)},
		{keys: "n N", help: "Next or previous match", refusal: (*viewer).whyNoSearch, do: towards((*viewer).nextMatch, "n")},
		{keys: "> <", help: "Play faster or slower", refusal: (*viewer).whyNotReplay, do: towards((*viewer).changeSpeed, ">")},
		{keys: "B", help: "The tree of branches",
			footer: when("branches", func(v *viewer) bool { return len(v.snapshot.Branches) > 1 }), do: act((*viewer).openBranches)},
		{keys: "] [", help: "Next or previous branch", do: towards((*viewer).nextBranch, "]")},
		{keys: "x", help: "Compare a rebuilt page with its recording", refusal: (*viewer).whyNoComparison, do: act((*viewer).openComparison)},
		{keys: "#", help: "Write a note on the selected step", refusal: (*viewer).whyNoStep, do: act((*viewer).openNote)},
	}
}

func pictureKeys() []viewerBinding {
	return []viewerBinding{
		{keys: "f", help: "Before, after, difference", footer: always[*viewer]("before/after"),
			refusal: (*viewer).whyOneSided, do: set((*viewer).flip)},
		{keys: "m", help: "Marks, as the model saw them", do: set(func(v *viewer) { v.view.marks = !v.view.marks })},
		{keys: "+ =", shown: "+", help: "Zoom in on the target", do: set(func(v *viewer) { v.zoom(1) })},
		{keys: "-", help: "Zoom out", do: set(func(v *viewer) { v.zoom(-1) })},
		{keys: "H J K L shift+left shift+down shift+up shift+right", shown: "H J K L", help: "Pan; so do shift and the arrows",
			refusal: (*viewer).whyNotPan, do: (*viewer).pan},
		{keys: "z", help: "Give the picture the whole window", do: set(func(v *viewer) { v.toggleFocus(onPicture) })},
		{keys: "o", help: "Open the image outside the terminal", refusal: (*viewer).whyNoImage, do: act((*viewer).openOutside)},
	}
}

func cardKeys() []viewerBinding {
	turn := func(by int) func(*viewer, string) tea.Cmd {
		return set(func(v *viewer) { v.card.pane = (v.card.pane + pane(by) + paneCount) % paneCount })
	}
	scroll := func(direction int) func(*viewer, string) tea.Cmd {
		return set(func(v *viewer) { v.card.top += direction * max(v.card.height-1, 1) })
	}
	return []viewerBinding{
		{keys: "tab", help: "Next pane", footer: always[*viewer]("panes"), do: turn(1)},
		{keys: "shift+tab", help: "Previous pane", do: turn(-1)},
		{keys: "1 2 3 4 5 6 7", shown: "1…7", help: "Action, Result, Page, Net, Console, Model, Run",
			do: func(v *viewer, key string) tea.Cmd {
				v.card.pane = pane(key[0] - '1')
				return nil
			}},
		{keys: "enter", help: "Inspect: give the pane the whole window, where ↓ ↑ j k scroll",
			footer: always[*viewer]("inspect"), do: set(func(v *viewer) { v.toggleFocus(onCard) })},
		{keys: "pgdown ctrl+d", help: "Scroll down", do: scroll(1)},
		{keys: "pgup ctrl+u", help: "Scroll up", do: scroll(-1)},
		{keys: "y", help: "Copy the pane's text (OSC 52)", do: act((*viewer).copyPane)},
		{keys: "Y", help: "Copy the page's address", do: act((*viewer).copyAddress)},
	}
}

func anywhereKeys() []viewerBinding {
	return []viewerBinding{
		// The console reads this key itself, ahead of the model.
		{shown: "ctrl+c", help: "Emergency stop, in every pane, dialog and text field. Quits a replay"},
		{keys: "esc", help: "Back: out of a dialog, a zoom, or history", footer: (*viewer).escapeWord, do: set((*viewer).back)},
		{keys: "ctrl+z", help: "Suspend", do: act(func(v *viewer) tea.Cmd { return v.suspend() })},
		{keys: "ctrl+l", help: "Draw the screen again", do: set((*viewer).redraw)},
		{keys: "d", help: "Detach, and leave the run waiting",
			footer:  when("detach", func(v *viewer) bool { return v.whyNotDetach() == "" }),
			refusal: (*viewer).whyNotDetach, do: act((*viewer).detach)},
		{keys: "?", help: "Help", footer: always[*viewer]("help"), do: set(func(v *viewer) { v.help = &helpPage{groups: v.keymap.help()} })},
		{keys: "q", help: "Quit; asks first while the task is not done", footer: always[*viewer]("quit"), do: act((*viewer).quit)},
	}
}
