package gemini

import (
	"cmp"
	"encoding/json"
	"errors"

	"github.com/tabstep/tabstep/internal/agent/computer"
	"github.com/tabstep/tabstep/session"
)

// verbs has both vocabularies. Where they share a name, it means the same.
func verbs() computer.Verbs {
	return computer.Verbs{
		// Gemini 3.5 and later.
		"click":           computer.Mouse(session.Click),
		"double_click":    computer.Mouse(session.DoubleClick),
		"triple_click":    computer.Mouse(session.TripleClick),
		"middle_click":    computer.Mouse(session.MiddleClick),
		"right_click":     computer.Mouse(session.RightClick),
		"mouse_down":      computer.Mouse(session.MouseDown),
		"mouse_up":        computer.Mouse(session.MouseUp),
		"move":            computer.Mouse(session.MouseMove),
		"type":            computer.Type,
		"press_key":       computer.Press,
		"hotkey":          computer.Press,
		"key_down":        halfPress,
		"key_up":          halfPress,
		"scroll":          computer.Scroll,
		"wait":            computer.Wait(1),
		"take_screenshot": computer.Fixed(session.Screenshot, ""),

		// Earlier models.
		"click_at":         computer.Mouse(session.Click),
		"hover_at":         computer.Mouse(session.Hover),
		"type_text_at":     computer.Type,
		"key_combination":  computer.Press,
		"scroll_at":        computer.Scroll,
		"scroll_document":  computer.ScrollPage,
		"wait_5_seconds":   computer.Wait(5),
		"open_web_browser": computer.Fixed(session.Screenshot, ""),
		"search":           computer.Fixed(session.Navigate, "https://www.google.com/"),

		// Both.
		"drag_and_drop": computer.Drag,
		"navigate":      computer.WithText(session.Navigate),
		"go_back":       computer.Fixed(session.Navigate, "back"),
		"go_forward":    computer.Fixed(session.Navigate, "forward"),
	}
}

// halfPress is refused, because a key that stayed down would change the steps
// that the operator approves after it.
func halfPress(*computer.Pointer, computer.Args) ([]session.Action, error) {
	return nil, errors.New("a key cannot stay down between actions; use press_key or hotkey")
}

// arguments is the fields of all of those actions. Points and magnitude are in thousandths.
type arguments struct {
	X         *float64 `json:"x"`
	Y         *float64 `json:"y"`
	EndX      *float64 `json:"destination_x"`
	EndY      *float64 `json:"destination_y"`
	Text      string   `json:"text"`
	URL       string   `json:"url"`
	Enter     bool     `json:"press_enter"`
	Clear     *bool    `json:"clear_before_typing"`
	Key       string   `json:"key"`
	Direction string   `json:"direction"`
	Magnitude *float64 `json:"magnitude"`
	Seconds   *float64 `json:"seconds"`
	// Keys is a list, or one text with + between the keys.
	Keys json.RawMessage `json:"keys"`
}

const defaultMagnitude = 800.0

func proposals(pointer *computer.Pointer, call functionCall) []session.Proposal {
	a, err := computer.DecodeKnown[arguments](call.Args)
	args := computer.Args{
		End: []*float64{a.EndX, a.EndY}, Text: cmp.Or(a.Text, a.URL), Enter: a.Enter,
		Direction: a.Direction, Distance: cmp.Or(a.Magnitude, new(defaultMagnitude)), Seconds: a.Seconds,
		Replace: *cmp.Or(a.Clear, new(call.Name == "type_text_at")),
	}
	if a.X != nil || a.Y != nil || call.Name == "type_text_at" {
		args.Point = []*float64{a.X, a.Y}
	}
	if args.Keys = computer.KeyList(a.Keys); a.Key != "" {
		args.Keys = []string{a.Key}
	}
	return verbs().Propose(pointer, call.Name, args, err)
}
