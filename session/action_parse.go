package session

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// ParseAction reads one JSON object as people and models write it: any letter
// case in names, numbers as strings, common aliases, and null or empty for
// absent. The action that it returns is valid; an error names the fix.
func ParseAction(data []byte) (Action, error) {
	fields, err := readFields(data)
	if err != nil {
		return Action{}, err
	}
	action := Action{Kind: kindNamed(fields.text("action"))}
	place := fields.place()
	action.Target, action.Selector, action.Name, action.Role = place.Target, place.Selector, place.Name, place.Role
	action.X, action.Y, action.Row, action.Frame = place.X, place.Y, place.Row, place.Frame
	action.Timeout = fields.number("timeout")
	action.Drop = strings.ToLower(strings.TrimSpace(fields.text("drop")))
	action.Answer = fields.text("answer")
	if action.Kind == Dialog && fields.has("value") && fields.has("text") {
		action.Answer = fields.text("text")
	}
	action.Value = fields.text("value", "text", "url", "key")
	action.Until = fields.text("until")
	action.Modifiers = fields.text("modifiers")
	action.Direction = strings.ToLower(fields.text("direction"))
	action.Repeat = int(fields.number("repeat"))
	action.Duration = fields.number("duration")
	action.Filter = strings.ToLower(fields.text("filter"))
	action.Depth = int(fields.number("depth"))
	action.Offset = int(fields.number("offset"))
	action.Paths = fields.list("paths")
	action.Tab = fields.text("tab", "tab_id")
	action.Reason = fields.text("reason")
	for _, edge := range fields.list("region") {
		action.Region = append(action.Region, int(fields.parseNumber("region", edge)))
	}
	if raw, found := fields.take("to"); found {
		if action.To, err = parsePlace(raw); err != nil {
			return Action{}, fmt.Errorf(`in "to": %w`, err)
		}
	}
	if err := fields.finish(); err != nil {
		return Action{}, err
	}
	if normalize := action.Kind.spec().normalize; normalize != nil {
		normalize(&action)
	}
	return action, action.Validate()
}

func parsePlace(data []byte) (*Place, error) {
	fields, err := readFields(data)
	if err != nil {
		return nil, err
	}
	place := fields.place()
	dx, dy := fields.number("dx"), fields.number("dy")
	if err := fields.finish(); err != nil || place.IsZero() {
		return nil, err
	}
	place.DX, place.DY = int(math.Round(dx)), int(math.Round(dy))
	return &place, nil
}

// valueWord returns the value as a keyword: trimmed, and in lower case.
func (a Action) valueWord() string { return strings.ToLower(strings.TrimSpace(a.Value)) }

func normalizeNavigate(a *Action) {
	a.Value = strings.TrimSpace(a.Value)
	if word := a.valueWord(); (Action{Kind: Navigate, Value: word}).IsHistory() {
		a.Value = word
	}
}

func normalizeDialog(a *Action) { a.Value = a.valueWord() }

func normalizeScroll(a *Action) {
	word := a.valueWord()
	a.Value = strings.TrimSpace(strings.TrimSuffix(word, "px"))
	if isDirection(word) && a.Direction == "" {
		a.Direction, a.Value = word, ""
	}
}

func normalizeWait(a *Action) {
	a.Value = strings.TrimSpace(strings.TrimSuffix(a.valueWord(), "s"))
	if a.Value == "" && a.Duration != 0 {
		a.Value, a.Duration = strconv.FormatFloat(a.Duration, 'f', -1, 64), 0
	}
}

func normalizeTab(a *Action) {
	if a.Tab == "" {
		a.Tab, a.Value = a.Value, ""
	}
}

func normalizeUpload(a *Action) {
	if len(a.Paths) == 0 && a.Value != "" {
		a.Paths, a.Value = []string{a.Value}, ""
	}
}

// fieldReader takes fields out of a JSON object and keeps the first problem.
type fieldReader struct {
	left map[string]json.RawMessage
	err  error
}

func readFields(data []byte) (*fieldReader, error) {
	var object map[string]json.RawMessage
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return nil, errors.New(`an action is a JSON object, such as {"action": "click", "target": "E0"}`)
	}
	if err := json.Unmarshal(data, &object); err != nil {
		return nil, fmt.Errorf("not valid JSON: %w", err)
	}
	fields := &fieldReader{left: map[string]json.RawMessage{}}
	for name, raw := range object {
		if text := string(raw); text == "null" || text == `""` || text == "[]" {
			continue
		}
		name = strings.ToLower(strings.TrimSpace(name))
		if fields.has(name) {
			return nil, fmt.Errorf("%q is given twice; keep one", name)
		}
		fields.left[name] = raw
	}
	return fields, nil
}

func (f *fieldReader) fail(format string, name, value string) {
	if f.err == nil {
		f.err = fmt.Errorf(format, name, value)
	}
}

func (f *fieldReader) has(name string) bool { return f.left[name] != nil }

func (f *fieldReader) take(name string) (json.RawMessage, bool) {
	raw, found := f.left[name]
	delete(f.left, name)
	return raw, found
}

// text reads a string, number or boolean under any of the names, which must agree.
func (f *fieldReader) text(names ...string) string {
	var text string
	for _, name := range names {
		raw, found := f.take(name)
		if !found {
			continue
		}
		value := f.scalar(name, raw)
		if text != "" && text != value {
			f.fail("%q is read as %q, and they differ; keep one", name, names[0])
		}
		text = value
	}
	return text
}

func (f *fieldReader) scalar(name string, raw json.RawMessage) string {
	var text string
	if json.Unmarshal(raw, &text) == nil {
		return text
	}
	if raw[0] == '{' || raw[0] == '[' {
		f.fail("%q must be a string or a number, not %s", name, string(raw))
	}
	return string(raw)
}

func (f *fieldReader) list(name string) []string {
	raw, found := f.take(name)
	if !found {
		return nil
	}
	var items []json.RawMessage
	if json.Unmarshal(raw, &items) != nil {
		items = []json.RawMessage{raw}
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = f.scalar(name, item)
	}
	return texts
}

func (f *fieldReader) number(name string) float64 {
	if !f.has(name) {
		return 0
	}
	return f.parseNumber(name, f.text(name))
}

func (f *fieldReader) parseNumber(name, text string) float64 {
	number, ok := finiteNumber(text)
	if !ok {
		f.fail("%q must be a number, not %q", name, text)
	}
	return number
}

func finiteNumber(text string) (float64, bool) {
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(number) || math.Abs(number) > 1e9 {
		return 0, false
	}
	return number, true
}

func (f *fieldReader) coordinate(name string) *int {
	if !f.has(name) {
		return nil
	}
	return new(int(math.Round(f.number(name))))
}

func (f *fieldReader) place() Place {
	return Place{
		Target:   refNamed(f.text("target", "ref")),
		Selector: strings.TrimSpace(f.text("selector")),
		Name:     f.text("name"),
		Role:     strings.ToLower(strings.TrimSpace(f.text("role"))),
		X:        f.coordinate("x"),
		Y:        f.coordinate("y"),
		Row:      f.text("row"),
		Frame:    strings.ToLower(strings.TrimSpace(f.text("frame"))),
	}
}

// refNamed reads "e7", "[E7]" and 7 as E7, and leaves anything else alone.
func refNamed(text string) string {
	digits := strings.TrimPrefix(strings.ToUpper(strings.Trim(text, " []")), "E")
	if number, err := strconv.ParseUint(digits, 10, 31); err == nil {
		return "E" + strconv.FormatUint(number, 10)
	}
	return strings.TrimSpace(text)
}

// finish refuses unknown fields: a misspelt one would silently change the action.
func (f *fieldReader) finish() error {
	if f.err != nil || len(f.left) == 0 {
		return f.err
	}
	return fmt.Errorf(`unknown field %q; the usual fields are action, target, selector, name, role, x, y, value and reason`,
		slices.Sorted(maps.Keys(f.left))[0])
}
