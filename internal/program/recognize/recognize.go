// Package recognize reads a browser library's DevTools calls as actions. None of
// what it looks for is a library's API, so tests pin it to the real libraries.
// A library that it does not know is still read from its raw input.
package recognize

import (
	"cmp"
	"encoding/json"
	"image"
	"strconv"
	"strings"

	"github.com/tabstep/tabstep/internal/program/devtools"
	"github.com/tabstep/tabstep/session"
)

// Role says how a call is supervised.
type Role int

// The roles.
const (
	// Pass is a read, a setting or a library's own script. It is sent at once.
	Pass Role = iota
	// Script is a script of the program's own, which may or may not change the page.
	Script
	// Act begins an action, or goes on with the one that is running.
	Act
	// Lead comes before the input that shows what the action is, as a focus comes
	// before keys. The client waits for its answer, so it is answered with Ack,
	// and sent only with the action that follows.
	Lead
	// Tail ends an action and begins none, as the release of a key.
	Tail
)

// Input is the kind of a raw input event.
type Input int

// The kinds of input.
const (
	NoInput Input = iota
	MouseMove
	MousePress
	MouseRelease
	Wheel
	DragEvent
	KeyDown
	KeyUp
	Modifier // the press of Shift, Control, Alt or Meta
	Text     // Input.insertText
	Focus
	Clear // a script that empties a field before keys
)

// Element names a node on the call's session, in one of the protocol's three ways.
type Element struct {
	ObjectID      string `json:"objectId,omitempty"`
	NodeID        int    `json:"nodeId,omitempty"`
	BackendNodeID int    `json:"backendNodeId,omitempty"`
}

// Reading is what one call means.
type Reading struct {
	Role  Role
	Input Input
	// Action has no place: Element or Point says where, or else it is the focus.
	Action  session.Action
	Element Element
	Point   *image.Point
	// Clicks is the click count of a mouse press or release.
	Clicks int
	// Text is what the call types.
	Text string
	// KnownText is set if Action.Value is all that a type action will type.
	KnownText bool
	// Ack is the result with which a Lead is answered.
	Ack json.RawMessage
	// Throws is set if a refusal must look like an exception of the call's
	// script. Playwright takes a protocol error for a reason to try again.
	Throws bool
	// Progress reads the browser's answer to an action's first call, if that is a script.
	Progress func(result json.RawMessage) (Progress, string)
}

// Progress says what follows an action's first call.
type Progress int

// The kinds of progress.
const (
	Complete Progress = iota
	InputFollows
	// NotReady means that the library did nothing and will try again. It comes with the reason.
	NotReady
)

// script is a Runtime.evaluate or Runtime.callFunctionOn.
type script struct {
	Source       string `json:"functionDeclaration"`
	Expression   string `json:"expression"`
	ObjectID     string `json:"objectId"`
	Context      int    `json:"contextId"`
	CallContext  int    `json:"executionContextId"`
	AwaitPromise bool   `json:"awaitPromise"`
	Arguments    []struct {
		ObjectID string          `json:"objectId"`
		Value    json.RawMessage `json:"value"`
	} `json:"arguments"`

	isolated bool
}

// context returns the id of the execution context. An object's id is ISOLATE.CONTEXT.NUMBER.
func (s *script) context() int {
	var ofObject int
	if parts := strings.Split(s.ObjectID, "."); len(parts) == 3 {
		ofObject, _ = strconv.Atoi(parts[1])
	}
	return cmp.Or(s.Context, s.CallContext, ofObject)
}

func (s *script) element(argument int) Element {
	if argument < len(s.Arguments) {
		return Element{ObjectID: s.Arguments[argument].ObjectID}
	}
	return Element{}
}

// text returns an argument that is a text or a number, or a list of texts joined by commas.
func (s *script) text(argument int) string {
	if argument >= len(s.Arguments) {
		return ""
	}
	value := s.Arguments[argument].Value
	var list []string
	var text string
	if json.Unmarshal(value, &list) == nil {
		return strings.Join(list, ", ")
	} else if json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}

// Recognizer reads the calls of one connection, in order.
type Recognizer struct {
	Library Library
	// Isolated reports whether an execution context is an isolated world.
	Isolated func(session string, context int) bool

	// dragging is set when Playwright has checked an element as it does only before a drag or a hover.
	dragging bool
}

// Read says what a call means.
func (r *Recognizer) Read(call devtools.Message) Reading {
	if call.Method != "Runtime.evaluate" && call.Method != "Runtime.callFunctionOn" {
		return r.readProtocol(call)
	}
	s := devtools.Decode[script](call.Params)
	s.Source = cmp.Or(s.Source, s.Expression)
	s.isolated = r.Isolated(call.Session, s.context())
	for _, read := range []func(*script) (Reading, bool){r.playwright, puppeteer, stagehand, r.browserUse} {
		if reading, known := read(&s); known {
			return reading
		}
	}
	if s.isolated {
		return Reading{}
	}
	return s.asUsers(s.Source)
}

// setsContent is in the script of a library's setContent, which counts as the program's own.
const setsContent = "document.write("

func userScript(source string) Reading {
	return Reading{Role: Script, Action: session.Action{Kind: session.JavaScript, Value: cmp.Or(strings.TrimSpace(source), "undefined")}}
}

// asCall writes a function with its arguments, so that the step shows them and an exported script does the same.
func asCall(function string, arguments []string) string {
	return "(" + strings.TrimSpace(function) + ")(" + strings.Join(arguments, ", ") + ")"
}

// handleArgument stands for an argument that is an object of the page.
const handleArgument = "element"

// asUsers reads the script, whose source is given without a library's additions, as the program's own.
func (s *script) asUsers(source string) Reading {
	if s.Expression != "" {
		return userScript(source)
	}
	var arguments []string
	for _, argument := range s.Arguments {
		if argument.ObjectID != "" {
			arguments = append(arguments, handleArgument)
		} else {
			arguments = append(arguments, cmp.Or(string(argument.Value), "undefined"))
		}
	}
	return userScript(asCall(source, arguments))
}

func act(kind session.Kind, value string, element Element) Reading {
	return Reading{Role: Act, Action: session.Action{Kind: kind, Value: value}, Element: element}
}

// fill is a script that replaces a field's content with a text that it names.
func fill(value string, element Element, progress func(json.RawMessage) (Progress, string)) Reading {
	reading := act(session.Type, value, element)
	reading.Input, reading.KnownText, reading.Progress = Clear, true, progress
	return reading
}

func focus(element Element, ack string) Reading {
	reading := act(session.JavaScript, "element.focus()", element)
	reading.Role, reading.Input, reading.Ack = Lead, Focus, json.RawMessage(ack)
	return reading
}

const undefinedResult = `{"result":{"type":"undefined"}}`

// scriptResult is the browser's answer to a script.
type scriptResult struct {
	Result struct {
		ObjectID string          `json:"objectId"`
		Value    json.RawMessage `json:"value"`
	} `json:"result"`
}

// Refusal returns the answer that makes the library give up on a call, with text as its error.
func (r Reading) Refusal(text string) devtools.Message {
	if !r.Throws {
		return devtools.Failure(text)
	}
	thrown := devtools.Fields{"type": "object", "subtype": "error", "className": "Error", "description": "Error: " + text}
	return devtools.Success(devtools.Fields{
		"result":           thrown,
		"exceptionDetails": devtools.Fields{"exceptionId": 1, "text": "Uncaught", "lineNumber": 0, "columnNumber": 0, "exception": thrown},
	})
}
