package tui

import (
	"encoding/json"
	"errors"
	"image"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
)

// takeOver lets the operator do a step: pick an element, click the picture or type an action.
type takeOver struct {
	query *field
	list  chooser
	// spot is a point that was clicked where there is no element.
	spot *image.Point
	// clicked is the box of what the last click picked.
	clicked image.Rectangle
	// filling is the field that value is being typed for.
	filling *session.Element
	value   *field
	problem string
}

// option is something that the operator can do now.
type option struct {
	action session.Action
	label  string
	// element is set if the option is one of the page's elements.
	element *session.Element
	box     image.Rectangle
}

func (v *viewer) openTakeOver() tea.Cmd {
	v.trail.follow(&v.snapshot)
	v.dialog = &takeOver{query: v.newField("Do", "filter, or: press Enter, scroll 400, {JSON}")}
	if !v.busy() {
		return nil
	}
	return v.order(session.Command{Verb: session.Pause}, "")
}

func (t *takeOver) title() string  { return "Take over" }
func (t *takeOver) hasDraft() bool { return t.query.text() != "" || t.filling != nil }

func (t *takeOver) hints() []keyHint {
	if t.filling != nil {
		return []keyHint{{key: "ctrl+s", meaning: "type it"}, {key: "esc", meaning: "back"}}
	}
	return []keyHint{
		{key: "ctrl+s", meaning: "do it"}, {key: "↑↓", meaning: "pick"}, {key: "enter", meaning: "fill a field"},
		{key: "esc", meaning: "cancel"}, {key: "click", meaning: "pick, again to do it"},
	}
}

// typedAction reads JSON, or a kind followed by its value. It returns nil for other text.
func typedAction(text string) (*session.Action, error) {
	if !strings.HasPrefix(text, "{") {
		kind, value, _ := strings.Cut(text, " ")
		if slices.Contains([]string{"back", "forward", "reload"}, text) {
			kind, value = string(session.Navigate), text
		}
		if !slices.Contains(session.Kinds(), session.Kind(kind)) {
			return nil, nil
		}
		encoded, err := json.Marshal(session.Action{Kind: session.Kind(kind), Value: strings.TrimSpace(value)})
		if err != nil {
			return nil, err
		}
		text = string(encoded)
	}
	action, err := session.ParseAction([]byte(text))
	if err != nil {
		return nil, err
	}
	return &action, nil
}

func clickAt(point image.Point) session.Action {
	return session.Action{Kind: session.Click, X: &point.X, Y: &point.Y}
}

// options lists what matches the query. The error is why it is no action, if nothing does.
func (t *takeOver) options(v *viewer) ([]option, error) {
	var options []option
	offer := func(action session.Action, box image.Rectangle) {
		options = append(options, option{action: action, label: (&session.Step{Action: action}).Headline(), box: box})
	}
	if t.spot != nil {
		offer(clickAt(*t.spot), spot(t.spot.X, t.spot.Y))
	}
	typed, err := typedAction(t.query.text())
	if typed != nil {
		offer(*typed, targetOf(&session.Step{Action: *typed}))
	}
	if frame := v.details.frame.value; frame != nil && frame.ID == v.snapshot.Frame {
		if frame.Dialog != nil && t.query.text() == "" {
			offer(session.Action{Kind: session.Dialog, Value: "dismiss"}, image.Rectangle{})
			offer(session.Action{Kind: session.Dialog, Value: "accept"}, image.Rectangle{})
		}
		for _, element := range frame.Elements {
			if matchesAll(element.Ref+" "+element.String(), t.query.text()) {
				options = append(options, elementOption(element))
			}
		}
	}
	switch {
	case len(options) > 0:
		return options, nil
	case err == nil:
		err = errors.New("no element in view matches")
	}
	return nil, err
}

func elementOption(element session.Element) option {
	action := session.Action{Kind: session.Click, Target: element.Ref}
	if element.Ref == "" {
		action = clickAt(middle(element.Box.Rect()))
	}
	return option{action, element.String(), &element, element.Box.Rect()}
}

// matchesAll reports whether text holds every word of query, in any letter case.
func matchesAll(text, query string) bool {
	text = strings.ToLower(text)
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(query)), func(word string) bool { return !strings.Contains(text, word) })
}

func takesText(element *session.Element) bool {
	return element != nil && (element.Password || slices.Contains([]string{"textbox", "searchbox", "combobox", "spinbutton", "listbox"}, element.Role))
}

func (t *takeOver) chosen(v *viewer) option {
	if t.filling != nil {
		return elementOption(*t.filling)
	}
	options, _ := t.options(v)
	if len(options) == 0 {
		return option{}
	}
	return options[min(t.list.index, len(options)-1)]
}

func (t *takeOver) picture(v *viewer) (shot, string) {
	return shot{first: subject{v.source, v.snapshot.Frame, t.chosen(v).box}}, "now"
}

func (t *takeOver) lines(v *viewer, width, height int) []string {
	if height == 0 {
		return make([]string, 6)
	}
	s := v.newSheet(width, true)
	if t.filling != nil {
		s.text(v.strong, shorten("type in "+t.filling.String(), width))
		s.add(t.value.line(v.theme, width))
		s.item(v.bad.on("!"), v.bad, t.problem)
		return s.lines
	}
	s.add(t.query.line(v.theme, width))
	s.item(v.bad.on("!"), v.bad, t.problem)
	options, err := t.options(v)
	if err != nil && t.problem == "" {
		s.text(v.muted, err.Error())
	}
	return append(s.lines, t.list.rows(len(options), image.Pt(width, max(height-len(s.lines), 1)), func(index int) (string, string) {
		option := options[index]
		if option.element == nil {
			return v.accent.on("▶ ") + safetext.Line(option.label), ""
		}
		return safetext.Line(option.label), v.muted.on(safetext.Line(option.element.Ref))
	}, v.theme)...)
}

func (t *takeOver) press(v *viewer, key tea.KeyMsg) tea.Cmd {
	t.problem = ""
	options, _ := t.options(v)
	switch name := keyName(key); {
	case name == "ctrl+s":
		return t.do(v)
	case name == "enter" && t.filling == nil && takesText(t.chosen(v).element):
		t.fill(v)
	case name == "enter":
		return v.say("ctrl+s does it; enter never executes")
	case name == "esc" && t.filling != nil:
		t.filling = nil
	case name == "esc":
		v.dialog = nil
	case t.filling != nil:
		t.value.press(key)
	case name == "down" || name == "tab":
		t.list.move(1, len(options))
	case name == "up" || name == "shift+tab":
		t.list.move(-1, len(options))
	default:
		t.query.press(key)
		t.list, t.spot = chooser{}, nil
	}
	return nil
}

func (t *takeOver) fill(v *viewer) {
	t.filling, t.value = t.chosen(v).element, v.newField("Text", "")
	if t.filling.Password {
		t.value.input.EchoMode, t.value.input.EchoCharacter = textinput.EchoPassword, '•'
	}
}

func (t *takeOver) do(v *viewer) tea.Cmd {
	chosen := t.chosen(v)
	switch {
	case t.filling != nil:
		chosen.action.Kind, chosen.action.Value = session.Type, t.value.input.Value()
	case takesText(chosen.element):
		t.fill(v)
		return nil
	case chosen.action.Kind == "":
		_, err := t.options(v)
		t.problem = err.Error()
		return nil
	}
	command := session.Command{Verb: session.TakeOver, Action: &chosen.action}
	return v.submit(command, &t.problem, "t takes another step; c hands back to the agent")
}

// click picks what a cell of the picture shows, and does it if that was picked by the last click.
func (t *takeOver) click(v *viewer, pixels image.Rectangle) tea.Cmd {
	before := t.chosen(v).box
	again := t.clicked == before && t.filling == nil
	t.query.input.Reset()
	t.list, t.spot, t.filling, t.problem = chooser{}, nil, nil, ""
	options, _ := t.options(v)
	best, most := -1, 0
	for i, option := range options {
		// A cell is coarse: take the element that fills most of it, and of equals the innermost.
		if overlap := option.box.Intersect(pixels); !overlap.Empty() && overlap.Dx()*overlap.Dy() >= most {
			best, most = i, overlap.Dx()*overlap.Dy()
		}
	}
	if t.list.index = max(best, 0); best < 0 {
		t.spot = new(middle(pixels))
	}
	if t.clicked = t.chosen(v).box; again && t.clicked == before {
		return t.do(v)
	}
	return nil
}
