package chat

import (
	"fmt"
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
	actions []usage
}

type field struct{ name, schema, meaning string }

type usage struct {
	kind    session.Kind
	meaning string
}

const (
	optionalText    = `{"type":["string","null"]}`
	optionalInteger = `{"type":["integer","null"]}`
)

func newForm(settings llm.Settings, view view, frame *session.Frame) form {
	f := form{view: view, actions: actionsFor(settings, view, frame)}
	kinds := make([]string, len(f.actions))
	for i, action := range f.actions {
		kinds[i] = strconv.Quote(string(action.kind))
	}
	place := f.placeFields()
	f.fields = append([]field{
		{"reason", `{"type":"string"}`, "one or two sentences: what you see, and why this action comes next"},
		{"checklist", optionalText, `your plan, one item a line, "[x] " before what is done and "[ ] " before the rest, ` +
			"with any fact that you will need later; null keeps the last one"},
		{"action", `{"type":"string","enum":[` + strings.Join(kinds, ",") + `]}`, "one of the actions below"},
	}, place...)
	f.fields = append(f.fields,
		field{"value", optionalText, "the text, key, option, URL, number or answer that the action needs"},
		field{"direction", optionalText, "for scroll: up, down, left or right"},
		field{"offset", optionalInteger, "for reading on, where a result says so"},
		field{"to", `{"anyOf":[` + objectSchema(place) + `,{"type":"null"}]}`, "for left_click_drag: an object that points at where to drop"},
	)
	if frame.Dialog != nil {
		f.fields = append(f.fields, field{"answer", optionalText, "for dialog: the text to give a prompt"})
	}
	return f
}

func (f form) hasRefs() bool { return f.view.tree || f.view.marked }

func (f form) placeFields() []field {
	var fields []field
	if f.hasRefs() {
		fields = append(fields, field{"target", optionalText, "the element's ref on the current page: E and a number. Never make one up"})
	}
	if f.view.image == nil {
		return fields
	}
	unit := fmt.Sprintf("in pixels of the screenshot, which is %dx%d", f.view.space.Model.X, f.view.space.Model.Y)
	if f.view.normalized {
		unit = "on a scale of 0 to 1000 across the screenshot"
	}
	if f.hasRefs() {
		unit += "; only for what has no ref, and never together with target"
	}
	return append(fields,
		field{"x", optionalInteger, "a point's distance from the left, " + unit},
		field{"y", optionalInteger, "its distance from the top, likewise"})
}

func actionsFor(settings llm.Settings, view view, frame *session.Frame) []usage {
	actions := []usage{
		{session.Click, "click an element"},
		{session.Type, "replace an element's text with value; with no element, type at the focus"},
		{session.Select, "pick the option value in a drop-down"},
		{session.Press, "press the key in value, such as Enter or ctrl+a"},
		{session.Scroll, "scroll in direction by value pixels; point at a pane to scroll that one"},
		{session.Wait, "wait value seconds"},
		{session.Navigate, "go to the URL in value, or back, forward or reload"},
		{session.DoubleClick, "double-click an element"},
		{session.RightClick, "right-click an element"},
		{session.Hover, "move the pointer onto an element"},
		{session.Drag, "drag an element and drop it"},
		{session.PageText, "read the page's whole text"},
		{session.NewTab, "open an empty tab"},
	}
	offer := func(offered bool, more ...usage) {
		if offered {
			actions = append(actions, more...)
		}
	}
	offer(view.tree || view.marked,
		usage{session.Find, "find elements anywhere on the page by the words in value"},
		usage{session.ReadPage, "list more of the page's elements"})
	offer(len(frame.Tabs) > 1,
		usage{session.SwitchTab, "switch to the tab whose id is value"},
		usage{session.CloseTab, "close the tab whose id is value"})
	offer(frame.Dialog != nil, usage{session.Dialog, "answer the open dialog, with accept or dismiss as value; do this first"})
	offer(settings.Upload, usage{session.Upload, "give a file input the file named in value"})
	offer(settings.JavaScript, usage{session.JavaScript, "evaluate the JavaScript expression in value"})
	return append(actions, usage{session.Done, "end the task; value is your answer, or why the task cannot be done"})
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
		actions = append(actions, string(action.kind)+": "+action.meaning)
	}
	return llm.Paragraphs(
		"Answer with exactly one JSON object and nothing else. Use null for a field that the action does not need.",
		llm.Section("Fields", llm.List(fields)), llm.Section("Actions", llm.List(actions)))
}
