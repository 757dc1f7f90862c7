package recognize

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/program/devtools"
	"github.com/tabstep/tabstep/session"
)

// playwrightCall matches the wrapper in which Playwright writes a function and
// its arguments: evaluate(isFunction, returnByValue, "FUNCTION", [ARGUMENTS], handles).
var playwrightCall = regexp.MustCompile(`(?s)^\(utilityScript, \.\.\.handles\) => utilityScript\.evaluate\((\w+), \w+, (.*), handles\)`)

// takesInjected matches a function of Playwright's own.
var takesInjected = regexp.MustCompile(`^\(*(async )?\(?\[?injected`)

var startsAsFunction = regexp.MustCompile(`^\s*(async\b\s*)?(\(?function\b[^(]*\(|(\([^()]*\)|\w+)\s*=>)`)

// playwrightValue is a value as Playwright writes it: a list is ["a", ITEM…] and an object ["o", KEY, VALUE…].
type playwrightValue struct{ plain json.RawMessage }

func (v playwrightValue) items() (items []playwrightValue) {
	for _, item := range devtools.Decode[[]json.RawMessage](v.plain) {
		items = append(items, playwrightValue{item})
	}
	return items
}

// find returns the first value under key, at any depth.
func (v playwrightValue) find(key string) (found playwrightValue) {
	items := v.items()
	for i := 1; i+1 < len(items) && items[0].text() == "o"; i += 2 {
		if items[i].text() == key {
			return items[i+1]
		}
	}
	for _, item := range items {
		if found = item.find(key); found.plain != nil {
			break
		}
	}
	return found
}

// sources writes each item as JavaScript.
func (v playwrightValue) sources() (sources []string) {
	for _, item := range v.items() {
		sources = append(sources, item.source())
	}
	return sources
}

func (v playwrightValue) source() string {
	if parts := v.sources(); len(parts) > 0 && parts[0] == `"o"` {
		var fields []string
		for i := 1; i+1 < len(parts); i += 2 {
			fields = append(fields, parts[i]+": "+parts[i+1])
		}
		return "{" + strings.Join(fields, ", ") + "}"
	} else if len(parts) > 0 {
		return "[" + strings.Join(parts[1:], ", ") + "]"
	}
	special := devtools.Decode[struct {
		Word   string `json:"v"` // undefined, null, NaN and the like
		Handle *int   `json:"h"`
	}](v.plain)
	if special.Handle != nil {
		return handleArgument
	}
	return cmp.Or(special.Word, string(v.plain))
}

func (v playwrightValue) text() string { return devtools.Decode[string](v.plain) }

func (r *Recognizer) playwright(s *script) (Reading, bool) {
	s = inNewerForm(s)
	wrapped := playwrightCall.FindStringSubmatch(s.Source)
	if wrapped == nil {
		// What else it sends sets up its helpers, or reads a value through them.
		return Reading{}, strings.Contains(s.Source, "module.exports.") || strings.Contains(s.Source, "utilityScript")
	}
	call := devtools.Decode[[]json.RawMessage](json.RawMessage("[" + wrapped[2] + "]"))
	if len(call) != 2 {
		return Reading{}, false
	}
	function := devtools.Decode[string](call[0])
	reading := Reading{}
	if takesInjected.MatchString(function) {
		// The first argument is the utility script, and the second the injected one.
		reading = r.playwrightAction(function, playwrightValue{call[1]}, s.element(2))
	} else if !s.isolated && !strings.Contains(function, "__playwright") || strings.Contains(function, setsContent) {
		// Python's client leaves it to the page to find out whether the source is a function.
		if wrapped[1] == "true" || wrapped[1] == "undefined" && startsAsFunction.MatchString(function) {
			arguments := playwrightValue{call[1]}.sources()
			function = asCall(function, slices.DeleteFunc(arguments, func(source string) bool { return source == "undefined" }))
		}
		reading = userScript(function)
	}
	reading.Throws = true
	return reading, true
}

func (r *Recognizer) playwrightAction(function string, arguments playwrightValue, node Element) Reading {
	calls := func(method string) bool { return strings.Contains(function, "injected."+method+"(") }
	switch {
	case calls("setupHitTargetInterceptor"):
		pointer := act(session.Click, "", node)
		switch kind := arguments.find("actionType").text(); {
		case string(arguments.find("trial").plain) == "true":
			return Reading{}
		case kind == "hover":
			pointer.Action.Kind = session.Hover
		case kind == "drag":
			pointer.Input, pointer.Action.Kind = DragEvent, session.MouseUp
		case r.dragging:
			pointer.Action.Kind = session.Drag
		}
		pointer.Progress, r.dragging = interceptorProgress, false
		return pointer
	case calls("fill"):
		return fill(arguments.find("value").text(), node, playwrightProgress)
	case calls("selectOptions"):
		selection := act(session.Select, playwrightOptions(arguments.find("optionsToSelect")), node)
		selection.Progress = playwrightProgress
		return selection
	case calls("focusNode"):
		return focus(node, `{"result":{"type":"string","value":"done"}}`)
	case calls("setInputFiles"):
		return act(session.JavaScript, "element.files = ["+arguments.find("name").text()+"]", node)
	case strings.Contains(function+string(arguments.find("callbackText").plain), "injectedScript.dispatchEvent("):
		return act(session.JavaScript, "element.dispatchEvent("+string(arguments.find("type").plain)+")", Element{})
	case calls("checkElementStates"):
		states := string(arguments.find("elementStates").plain)
		r.dragging = strings.Contains(states, `"stable"`) && !strings.Contains(states, `"enabled"`)
	}
	return Reading{}
}

func playwrightOptions(options playwrightValue) string {
	var names []string
	for i, option := range options.items() {
		if i == 0 {
			continue // the mark of a list
		}
		name := cmp.Or(option.find("valueOrLabel").text(), option.find("label").text(), option.find("value").text())
		names = append(names, cmp.Or(name, "option "+string(option.find("index").plain)))
	}
	return cmp.Or(strings.Join(names, ", "), "no option")
}

// interceptorProgress reads a handle as success, and a text as what covers the element.
func interceptorProgress(result json.RawMessage) (Progress, string) {
	answer := devtools.Decode[scriptResult](result).Result
	if answer.ObjectID != "" {
		return InputFollows, ""
	}
	if cover := devtools.Decode[string](answer.Value); cover != "error:notconnected" {
		return NotReady, "it is covered by " + cover
	}
	return NotReady, "it is no longer on the page"
}

func playwrightProgress(result json.RawMessage) (Progress, string) {
	value := playwrightValue{devtools.Decode[scriptResult](result).Result.Value}
	if state := value.find("missingState").text(); state != "" {
		return NotReady, "it is not " + state
	}
	if problem, found := strings.CutPrefix(value.text(), "error:"); found {
		return NotReady, "Playwright reports " + problem
	}
	if value.text() == "needsinput" {
		return InputFollows, ""
	}
	return Complete, ""
}
