package session

import (
	"slices"
	"strings"
)

// Kind names what an [Action] does.
type Kind string

// The kinds of action. docs/actions.md lists the fields of each.
const (
	Click       Kind = "click"
	DoubleClick Kind = "double_click"
	TripleClick Kind = "triple_click"
	RightClick  Kind = "right_click"
	MiddleClick Kind = "middle_click"
	Hover       Kind = "hover"
	Drag        Kind = "left_click_drag"
	MouseDown   Kind = "left_mouse_down"
	MouseUp     Kind = "left_mouse_up"
	MouseMove   Kind = "mouse_move"
	Scroll      Kind = "scroll"
	ScrollTo    Kind = "scroll_to"
	Type        Kind = "type"
	Select      Kind = "select"
	FormInput   Kind = "form_input"
	Press       Kind = "press"
	HoldKey     Kind = "hold_key"
	Wait        Kind = "wait"
	Navigate    Kind = "navigate"
	Screenshot  Kind = "screenshot"
	Zoom        Kind = "zoom"
	ReadPage    Kind = "read_page"
	Find        Kind = "find"
	PageText    Kind = "get_page_text"
	ReadConsole Kind = "read_console"
	ReadNetwork Kind = "read_network"
	Upload      Kind = "file_upload"
	JavaScript  Kind = "javascript_exec"
	NewTab      Kind = "new_tab"
	ListTabs    Kind = "list_tabs"
	SwitchTab   Kind = "switch_tab"
	CloseTab    Kind = "close_tab"
	Dialog      Kind = "dialog"
	Done        Kind = "done"
	Ask         Kind = "ask"
	Fail        Kind = "fail"
)

// trait is a fact about a kind of action that the session acts on.
type trait uint

const (
	needsElement trait = 1 << iota
	// passive kinds leave the page alone.
	passive
	// reads is for kinds whose result is content, not a report of what followed.
	reads
	// harmless kinds reach the page, but cannot press or change their target.
	harmless
	clicks
	// entersText is for kinds whose value goes into a field, and so may be a secret.
	entersText
	// offScreen kinds are carried out by the session; no Screen sees them.
	offScreen
)

// actionSpec is all that is known of a kind, apart from how a screen carries it out.
type actionSpec struct {
	kind    Kind
	aliases []string
	traits  trait
	// risk, if set, is why such a step always waits under ApproveRisky.
	risk string

	// These may be nil. normalize tidies a parsed action, lacks names what an
	// invalid one needs, and words gives what follows the kind in a headline.
	normalize func(*Action)
	lacks     func(Action) string
	words     func(a Action, where string) []string

	// forModels is what [Kind.Description] returns.
	forModels string
	// section, fields and notes make the kind's row in docs/actions.md.
	section, fields, notes string
}

// The sections of docs/actions.md.
const (
	mouseSection    = "Mouse"
	keyboardSection = "Keyboard and forms"
	pageSection     = "Pages, tabs and dialogs"
	lookingSection  = "Looking"
	taskSection     = "The task"
)

const (
	clickFields = "element, `modifiers`"
	clickNotes  = "`modifiers` is such as `ctrl+shift`."
	buttonNotes = "Without one, where the mouse is."
	logNotes    = "Up to 200 lines since the last read"
)

// actionTable has a row for every kind, the common ones first. It is never changed.
var actionTable = []actionSpec{
	{kind: Click, aliases: []string{"left_click"}, traits: needsElement | clicks,
		forModels: "click an element",
		section:   mouseSection, fields: clickFields, notes: clickNotes},
	{kind: Type, aliases: []string{"fill"}, traits: entersText, lacks: lacksText, words: textWords,
		forModels: "replace an element's text with value; with no element, type at the focus",
		section:   keyboardSection, fields: "`value`, optional element",
		notes: "With an element it replaces the content, or picks a drop-down's option. Without one it types at the focus. " +
			"`\\n` is Enter in a one-line field and a line break in others. See [Typing](#typing)."},
	{kind: Select, traits: needsElement | entersText, lacks: needsValue("the option's label or value"), words: textWords,
		forModels: "pick the option value in a drop-down",
		section:   keyboardSection, fields: "element, `value`",
		notes: "A native `<select>`, by label or by value; `a, b` for a multiple choice. Clicking it open and then clicking an option works too."},
	{kind: Press, aliases: []string{"key"}, lacks: lacksKey, words: keyWords,
		forModels: "press the key in value, such as Enter or ctrl+a",
		section:   keyboardSection, fields: "`value`, `repeat`, optional element",
		notes: "`+` joins a chord and a space separates presses: `ctrl+a Delete`."},
	{kind: Scroll, traits: harmless, normalize: normalizeScroll, lacks: lacksDistance, words: keyWords,
		forModels: "scroll in direction by value pixels; point at a pane to scroll that one",
		section:   mouseSection, fields: "`value` in pixels, `direction`, optional element",
		notes: "Down by 80% of the viewport by default; a negative value reverses it. With an element the wheel turns there, so a pane scrolls. " +
			"Without one the page scrolls, or a dialog over it, or else the largest pane."},
	{kind: Wait, traits: passive, normalize: normalizeWait, lacks: lacksSeconds, words: waitWords,
		forModels: "wait value seconds",
		section:   pageSection, fields: "`value` in seconds, or `until`",
		notes: "Default 1 s. With `until`, waits for that text, and `value` is the time-out (default 10 s)."},
	{kind: Navigate, aliases: []string{"goto"}, normalize: normalizeNavigate, lacks: needsValue("a URL, or back, forward or reload,"),
		forModels: "go to the URL in value, or back, forward or reload",
		section:   pageSection, fields: "`value`: a URL, `back`, `forward` or `reload`"},
	{kind: Done, traits: passive | offScreen,
		forModels: "end the task once it is really done; value is your answer",
		section:   taskSection, fields: "`value`", notes: "Ends the task, with the answer."},
	{kind: Ask, traits: passive | offScreen, lacks: needsValue("the question"),
		forModels: "ask the operator the question in value, when only a person can tell, such as a one-time code or a choice between accounts",
		section:   taskSection, fields: "`value`",
		notes: "Waits for the operator, whose answer is the result. With `--approve none` the run ends as `needs_human`."},
	{kind: Fail, traits: passive | offScreen,
		forModels: "give up; value says why the task cannot be done",
		section:   taskSection, fields: "`value`", notes: "Gives up, with the reason. The run ends as `needs_human`, and no check is run."},
	{kind: Dialog, normalize: normalizeDialog, lacks: lacksVerdict,
		forModels: "answer the open dialog, with accept or dismiss as value; do this first",
		section:   pageSection, fields: "`value`: `accept` or `dismiss`; `answer` for a prompt",
		notes: "`alert`, `confirm`, `prompt` and `beforeunload`. Actions on the page fail until it is answered."},

	{kind: DoubleClick, traits: needsElement | clicks, forModels: "double-click an element",
		section: mouseSection, fields: clickFields, notes: clickNotes},
	{kind: TripleClick, traits: needsElement | clicks,
		section: mouseSection, fields: clickFields, notes: clickNotes},
	{kind: RightClick, traits: needsElement | clicks, forModels: "right-click an element",
		section: mouseSection, fields: clickFields, notes: clickNotes},
	{kind: MiddleClick, traits: needsElement | clicks,
		section: mouseSection, fields: clickFields, notes: clickNotes},
	{kind: Hover, traits: needsElement | harmless, forModels: "move the pointer onto an element",
		section: mouseSection, fields: "element"},
	{kind: Drag, aliases: []string{"drag"}, traits: needsElement, lacks: lacksDrop,
		forModels: "drag an element and drop it",
		section:   mouseSection, fields: "element, `to`, `drop`",
		notes: "`to` is an object that points in the same ways, and its `dx` and `dy` move the end by so many pixels. " +
			"`drop` is `before` or `after` that element, as in a sortable list. Both ends must be in view. HTML drag-and-drop works."},
	{kind: MouseDown, aliases: []string{"mouse_down"},
		section: mouseSection, fields: "optional element", notes: buttonNotes},
	{kind: MouseUp, aliases: []string{"mouse_up"},
		section: mouseSection, fields: "optional element", notes: buttonNotes},
	{kind: MouseMove, traits: needsElement | harmless,
		section: mouseSection, fields: "element"},
	{kind: ScrollTo, traits: needsElement | harmless,
		section: mouseSection, fields: "element", notes: "Centres it."},

	{kind: FormInput, traits: needsElement | entersText, words: textWords,
		section: keyboardSection, fields: "element, `value`",
		notes: "Any control: text, an option, `true` or `false`, a slider's number, `2031-02-03`, `13:45`, `#ff8800`."},
	{kind: HoldKey, lacks: lacksHeldKey, words: keyWords,
		section: keyboardSection, fields: "`value`, `duration` in seconds", notes: "One key-down and one key-up, with no auto-repeat."},

	{kind: Screenshot, traits: passive | reads,
		section: lookingSection, notes: "A new frame"},
	{kind: Zoom, traits: passive | reads, lacks: lacksRegion,
		section: lookingSection, fields: "`region`: `[x0, y0, x1, y1]`", notes: "That part, enlarged"},
	{kind: ReadPage, traits: passive | reads, lacks: lacksFilter,
		forModels: "list more of the page's elements",
		section:   lookingSection, fields: "`filter` (`interactive` or `all`), `depth`, `offset`, optional element",
		notes: "The tree. `all` includes what is out of view."},
	{kind: Find, traits: passive | reads, lacks: needsValue("what to look for"),
		forModels: "find elements anywhere on the page by the words in value",
		section:   lookingSection, fields: "`value`: a few words", notes: "Up to 20 elements with refs, best first. It matches words, not meaning."},
	{kind: PageText, aliases: []string{"page_text"}, traits: passive | reads,
		forModels: "read the page's whole text",
		section:   lookingSection, fields: "`offset`, optional element", notes: "The rendered text, main content first; of a PDF, its text page by page"},
	{kind: ReadConsole, traits: passive | reads, section: lookingSection, notes: logNotes},
	{kind: ReadNetwork, traits: passive | reads, section: lookingSection, notes: logNotes},

	{kind: Upload, aliases: []string{"upload"}, risk: "uploads a file", normalize: normalizeUpload, lacks: lacksPaths, words: uploadWords,
		forModels: "give a file input the file named in value",
		section:   keyboardSection, fields: "`paths`, optional element",
		notes: "Needs `--upload-dir`. The element is a file input or a button that opens a chooser; without one, the open chooser."},
	{kind: JavaScript, aliases: []string{"javascript"}, traits: reads, risk: "runs JavaScript", lacks: needsValue("an expression"),
		forModels: "evaluate the JavaScript expression in value",
		section:   pageSection, fields: "`value`", notes: "Needs `--javascript`. Gives the last expression's value, and awaits a promise."},

	{kind: NewTab, forModels: "open an empty tab",
		section: pageSection, fields: "optional `value`: a URL",
		notes: "A tab that an action opens becomes active, except after a middle or ctrl click."},
	{kind: ListTabs, traits: passive | reads, section: lookingSection, notes: "The open tabs"},
	{kind: SwitchTab, normalize: normalizeTab, lacks: lacksTab, forModels: "switch to the tab whose id is value",
		section: pageSection, fields: "`tab`"},
	{kind: CloseTab, normalize: normalizeTab, forModels: "close the tab whose id is value",
		section: pageSection, fields: "optional `tab`", notes: "When the active tab closes, its opener becomes active."},
}

// spec returns the kind's row, which is empty for an unknown kind.
func (k Kind) spec() actionSpec {
	if row := slices.IndexFunc(actionTable, func(spec actionSpec) bool { return spec.kind == k }); row >= 0 {
		return actionTable[row]
	}
	return actionSpec{}
}

func (k Kind) has(t trait) bool { return k.spec().traits&t != 0 }

// kindNamed reads a kind's name or alias, in any letter case.
func kindNamed(name string) Kind {
	name = strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(strings.TrimSpace(name)))
	for _, spec := range actionTable {
		if slices.Contains(spec.aliases, name) {
			return spec.kind
		}
	}
	return Kind(name)
}

// Kinds returns every kind, the common ones first.
func Kinds() []Kind {
	kinds := make([]Kind, len(actionTable))
	for i, spec := range actionTable {
		kinds[i] = spec.kind
	}
	return kinds
}

// Passive reports whether the kind leaves the page alone: looking, wait, ask,
// done and fail. Such a step never waits for approval.
func (k Kind) Passive() bool { return k.has(passive) }

func (k Kind) endsTask() bool { return k == Done || k == Fail }

// Description tells a model in a few words what the kind does. It is empty for
// a kind that a general model is better off without, such as a rare variant.
func (k Kind) Description() string { return k.spec().forModels }
