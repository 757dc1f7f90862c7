package chat

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

// form is the JSON object that the model fills in. The prompt and the schema
// are both written from it, since many servers ignore the schema.
type form struct {
	view    view
	fields  []field
	actions []session.Kind
}

type field struct{ name, schema, meaning string }

const (
	optionalText    = `{"type":["string","null"]}`
	optionalInteger = `{"type":["integer","null"]}`
)

func newForm(settings llm.Settings, view view, frame *session.Frame) form {
	f := form{view: view, actions: actionsFor(settings, view, frame)}
	kinds := make([]string, len(f.actions))
	for i, action := range f.actions {
		kinds[i] = strconv.Quote(string(action))
	}
	placeSchema, placeMeaning := f.place()
	f.fields = []field{
		{"reason", `{"type":"string"}`, "one or two sentences: what you see, and why this action comes next"},
		{"checklist", optionalText, `your plan, one item a line, "[x] " before what is done and "[ ] " before the rest, ` +
			"with any fact that you will need later; null keeps the last one"},
		{"action", `{"type":"string","enum":[` + strings.Join(kinds, ",") + `]}`, "one of the actions below"},
		{"target", placeSchema, placeMeaning},
		{"value", optionalText, "the text, key, option, URL, number or answer that the action needs"},
		{"direction", `{"anyOf":[{"type":"string","enum":["up","down","left","right"]},{"type":"null"}]}`, "for scroll: up, down, left or right"},
		{"offset", optionalInteger, "for reading on, where a result says so"},
		{"to", placeSchema, "for left_click_drag: where to drop, written like target"},
	}
	if frame.Dialog != nil {
		f.fields = append(f.fields, field{"answer", optionalText, "for dialog: the text to give a prompt"})
	}
	return f
}

// place returns the schema and the meaning of a field that points at something.
// A ref and a point are alternatives of one field, because a strict schema has
// no other way to rule out both together, or x without y.
func (f form) place() (schema, meaning string) {
	var schemas, meanings []string
	if f.view.tree || f.view.marked {
		schemas = append(schemas, `{"type":"string","pattern":"^E[0-9]+$"}`)
		meanings = append(meanings, "the element's ref on the current page, which is E and a number (never make one up)")
	}
	if size := f.view.space.Model; f.view.image != nil {
		const coordinate = `{"type":"integer","minimum":0,"maximum":%d}`
		schemas = append(schemas, objectSchema([]field{
			{name: "x", schema: fmt.Sprintf(coordinate, size.X)}, {name: "y", schema: fmt.Sprintf(coordinate, size.Y)},
		}))
		unit := fmt.Sprintf("in pixels of the screenshot, which is %dx%d", size.X, size.Y)
		if f.view.normalized {
			unit = "on a scale of 0 to 1000 across the screenshot"
		}
		meanings = append(meanings, `a point {"x": …, "y": …}, measured from the top left `+unit)
	}
	return `{"anyOf":[` + strings.Join(schemas, ",") + `,{"type":"null"}]}`, strings.Join(meanings, "; or, for what has no ref, ")
}

// actionsFor returns the kinds that have a description, less those that cannot work on this page or in this run.
func actionsFor(settings llm.Settings, view view, frame *session.Frame) []session.Kind {
	hasRefs, hasTabs := view.tree || view.marked, len(frame.Tabs) > 1
	unusable := map[session.Kind]bool{
		session.Find: !hasRefs, session.ReadPage: !hasRefs, session.SwitchTab: !hasTabs, session.CloseTab: !hasTabs,
		session.Dialog: frame.Dialog == nil, session.Upload: !settings.Upload, session.JavaScript: !settings.JavaScript,
	}
	return slices.DeleteFunc(session.Kinds(), func(kind session.Kind) bool { return kind.Description() == "" || unusable[kind] })
}

// schema is written by hand to keep the order of the fields: a model that
// states its reason first chooses better.
func (f form) schema() []byte { return []byte(objectSchema(f.fields)) }

func objectSchema(fields []field) string {
	var properties, names []string
	for _, field := range fields {
		names = append(names, strconv.Quote(field.name))
		properties = append(properties, strconv.Quote(field.name)+":"+field.schema)
	}
	return `{"type":"object","properties":{` + strings.Join(properties, ",") + `},"required":[` +
		strings.Join(names, ",") + `],"additionalProperties":false}`
}

func (f form) String() string {
	var fields, actions []string
	for _, field := range f.fields {
		fields = append(fields, field.name+": "+field.meaning)
	}
	for _, action := range f.actions {
		actions = append(actions, string(action)+": "+action.Description())
	}
	return llm.Paragraphs(
		"Answer with exactly one JSON object and nothing else. Use null for a field that the action does not need.",
		llm.Section("Fields", llm.List(fields)), llm.Section("Actions", llm.List(actions)))
}
