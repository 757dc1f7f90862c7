package dialog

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
	"github.com/tabstep/tabstep/tui/internal/async"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/picture"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// takeOver lets the operator do a step: pick an element, click the picture or type an action.
type takeOver struct {
	query *widget.Field
	list  widget.ListCursor
	// spot is a point that was clicked where there is no element.
	spot *image.Point
	// clicked is the box of what the last click picked.
	clicked image.Rectangle
	// filling is the field that value is being typed for.
	filling *session.Element
	value   *widget.Field
	problem string
	// picked is the ref under the cursor, on the page pickedOn. pickLost is set
	// from when that element goes until the next key.
	picked   string
	pickedOn *session.Frame
	pickLost bool
	frame    async.Value[session.FrameID, *session.Frame]
}

// option is something that the operator can do now.
type option struct {
	action session.Action
	label  string
	// element is set if the option is one of the page's elements.
	element *session.Element
	box     image.Rectangle
}

// NewTakeOver lets the operator do a step on the live page.
func NewTakeOver(c *Context) Dialog {
	return &takeOver{query: c.NewField("Do", "filter, or: press Enter, scroll 400, {JSON}")}
}

func (t *takeOver) Load(c *Context) tea.Cmd {
	t.keepPick(c)
	return t.frame.Load(c.Ctx, c.Run.Frame, 0, c.Reader.Frame)
}

func (t *takeOver) SetProblem(reason string) { t.problem = reason }

func (t *takeOver) Title() string { return "Take over" }

func (t *takeOver) HasDraft() bool { return t.query.Value() != "" || t.filling != nil }

func (t *takeOver) Hints() []widget.Hint {
	if t.filling != nil {
		return []widget.Hint{{Key: "ctrl+s", Meaning: "type it"}, {Key: "esc", Meaning: "back"}}
	}
	return []widget.Hint{
		{Key: "ctrl+s", Meaning: "do it"}, {Key: "↑↓", Meaning: "pick"}, {Key: "enter", Meaning: "fill a field"},
		{Key: "esc", Meaning: "cancel"}, {Key: "click", Meaning: "pick, again to do it"},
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

// page returns the page that the picture shows, or nil while it loads.
func (t *takeOver) page(c *Context) *session.Frame {
	if c.Preview == nil && t.frame.Has(c.Run.Frame) {
		return t.frame.Value
	}
	return c.Preview
}

// keepPick keeps the cursor on the element that it was on, as the page changes.
func (t *takeOver) keepPick(c *Context) {
	page := t.page(c)
	if page == nil || t.filling != nil {
		return
	}
	options, _ := t.options(c)
	if page != t.pickedOn && t.picked != "" {
		index := slices.IndexFunc(options, func(o option) bool { return o.element != nil && o.element.Ref == t.picked })
		if t.list.Index = max(index, 0); index < 0 {
			t.problem, t.pickLost = "the element that was picked has left the page; pick again", true
		}
	}
	t.picked, t.pickedOn = "", page
	if t.list.Index < len(options) && options[t.list.Index].element != nil {
		t.picked = options[t.list.Index].element.Ref
	}
}

// options lists what matches the query. If nothing does, the error says why.
func (t *takeOver) options(c *Context) ([]option, error) {
	var options []option
	offer := func(action session.Action, box image.Rectangle) {
		options = append(options, option{action: action, label: (&session.Step{Action: action}).Headline(), box: box})
	}
	if t.spot != nil {
		offer(clickAt(*t.spot), picture.BoxAround(t.spot.X, t.spot.Y))
	}
	typed, err := typedAction(t.query.Value())
	if typed != nil {
		offer(*typed, picture.TargetOf(&session.Step{Action: *typed}))
	}
	if frame := t.page(c); frame != nil {
		if frame.Dialog != nil && t.query.Value() == "" {
			offer(session.Action{Kind: session.Dialog, Value: "dismiss"}, image.Rectangle{})
			offer(session.Action{Kind: session.Dialog, Value: "accept"}, image.Rectangle{})
		}
		for _, element := range frame.Elements {
			if format.MatchesAll(element.Ref+" "+element.String(), t.query.Value()) {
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
		action = clickAt(picture.Middle(element.Box.Rect()))
	}
	return option{action, element.String(), &element, element.Box.Rect()}
}

func takesText(element *session.Element) bool {
	return element != nil && (element.Password || slices.Contains([]string{"textbox", "searchbox", "combobox", "spinbutton", "listbox"}, element.Role))
}

func (t *takeOver) chosen(c *Context) option {
	if t.filling != nil {
		return elementOption(*t.filling)
	}
	options, _ := t.options(c)
	if len(options) == 0 {
		return option{}
	}
	return options[min(t.list.Index, len(options)-1)]
}

func (t *takeOver) Picture(c *Context) (picture.Spec, string) {
	return picture.Spec{First: picture.Subject{Source: c.Frames, Frame: c.Run.Frame, Target: t.chosen(c).box}}, "now"
}

func (t *takeOver) Lines(c *Context, width, height int) []string {
	if height == 0 {
		return make([]string, 6)
	}
	s := c.NewText(width, true)
	if t.filling != nil {
		s.Paragraph(c.Strong, format.Shorten("type in "+t.filling.String(), width))
		s.Add(t.value.Line(c.Theme, width))
		s.Item(c.Bad.Render("!"), c.Bad, t.problem)
		return s.Lines
	}
	s.Add(t.query.Line(c.Theme, width))
	s.Item(c.Bad.Render("!"), c.Bad, t.problem)
	options, err := t.options(c)
	if err != nil && t.problem == "" {
		s.Paragraph(c.Muted, err.Error())
	}
	return append(s.Lines, t.list.Rows(len(options), image.Pt(width, max(height-len(s.Lines), 1)), func(index int) (string, string) {
		option := options[index]
		if option.element == nil {
			return c.Accent.Render("▶ ") + safetext.Line(option.label), ""
		}
		return safetext.Line(option.label), c.Muted.Render(safetext.Line(option.element.Ref))
	}, c.Theme)...)
}

func (t *takeOver) Press(c *Context, key tea.KeyMsg) Command {
	lost := t.pickLost && t.filling == nil
	t.problem, t.pickLost = "", false
	options, _ := t.options(c)
	switch name := widget.KeyName(key); {
	case name == "ctrl+s" && lost:
		t.problem = "nothing was done, because the page changed; check the pick and press ctrl+s again"
	case name == "ctrl+s":
		return t.do(c)
	case name == "enter" && t.filling == nil && takesText(t.chosen(c).element):
		t.fill(c)
	case name == "enter":
		return Say{Text: "ctrl+s does it; enter never executes"}
	case name == "esc" && t.filling != nil:
		t.filling = nil
	case name == "esc":
		return Close{}
	case t.filling != nil:
		t.value.Press(key)
	case name == "down" || name == "tab":
		t.list.Move(1, len(options))
	case name == "up" || name == "shift+tab":
		t.list.Move(-1, len(options))
	default:
		t.query.Press(key)
		t.list, t.spot = widget.ListCursor{}, nil
	}
	return nil
}

func (t *takeOver) fill(c *Context) {
	t.filling, t.value = t.chosen(c).element, c.NewField("Text", "")
	if t.filling.Password {
		t.value.Input.EchoMode, t.value.Input.EchoCharacter = textinput.EchoPassword, '•'
	}
}

func (t *takeOver) do(c *Context) Command {
	chosen := t.chosen(c)
	switch {
	case t.filling != nil:
		chosen.action.Kind, chosen.action.Value = session.Type, t.value.Input.Value()
	case takesText(chosen.element):
		t.fill(c)
		return nil
	case chosen.action.Kind == "":
		_, err := t.options(c)
		t.problem = err.Error()
		return nil
	}
	command := session.Command{Verb: session.TakeOver, Action: &chosen.action}
	return Send{Command: command, Done: "t takes another step; c hands back to the agent"}
}

// Click picks what a cell of the picture shows, and does it if the last click picked the same.
func (t *takeOver) Click(c *Context, pixels image.Rectangle) Command {
	before := t.chosen(c).box
	again := t.clicked == before && t.filling == nil
	t.query.Input.Reset()
	t.list, t.spot, t.filling, t.problem = widget.ListCursor{}, nil, nil, ""
	options, _ := t.options(c)
	best, most := -1, 0
	for i, option := range options {
		// A cell is coarse: take the element that fills most of it, and of equals the innermost.
		if overlap := option.box.Intersect(pixels); !overlap.Empty() && overlap.Dx()*overlap.Dy() >= most {
			best, most = i, overlap.Dx()*overlap.Dy()
		}
	}
	if t.list.Index = max(best, 0); best < 0 {
		t.spot = new(picture.Middle(pixels))
	}
	if t.clicked = t.chosen(c).box; again && t.clicked == before {
		return t.do(c)
	}
	return nil
}
