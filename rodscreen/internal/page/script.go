package page

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
)

//go:embed js
var pageScripts embed.FS

func script(name string) string {
	source, err := pageScripts.ReadFile("js/" + name + ".js")
	if err != nil {
		panic(err) // the names are constants
	}
	return string(source)
}

// ObjectGroup holds the page's objects that we refer to, until the next observation.
const ObjectGroup = "tabstep"

// Reader asks the renderers of a context about their documents and nodes. It changes nothing in them.
type Reader struct{ context *Context }

// SessionOf returns the session that renders a document.
func (r *Reader) SessionOf(document *dom.Document) chrome.Session {
	return r.context.Browser.Conn.Session(proto.TargetSessionID(document.Session)).WithTimeout(r.context.Browser.Options.PageTimeout)
}

// Realm is where a document's scripts run.
type Realm struct {
	chrome.Session
	context proto.RuntimeExecutionContextID // 0 is the session's outermost frame
}

// RealmOf returns false for a frame that has no scripting context.
func (r *Reader) RealmOf(document *dom.Document) (Realm, bool) {
	found := Realm{Session: r.SessionOf(document)}
	if document.Owner == nil || document.Owner.Doc.Source != document.Source {
		return found, true
	}
	r.context.mu.Lock()
	defer r.context.mu.Unlock()
	if target := r.context.targets[found.ID]; target != nil {
		found.context = target.realms[proto.PageFrameID(document.FrameID)]
	}
	return found, found.context != 0
}

// Watch calls a method of watch.js. Its value is absent where that is not installed.
func (r Realm) Watch(ctx context.Context, call string) *chrome.Pending {
	return r.Start(ctx, proto.RuntimeEvaluate{
		Expression: `globalThis[Symbol.for("tabstep.watch")]?.` + call,
		ContextID:  r.context, ReturnByValue: true, AwaitPromise: true, Silent: true,
	})
}

// Method returns a call to the object that one of our scripts keeps under
// Symbol.for("tabstep." + owner). Its value is absent where there is none.
func (r Realm) Method(owner, method string, arguments ...any) proto.RuntimeEvaluate {
	return proto.RuntimeEvaluate{
		Expression: fmt.Sprintf(`globalThis[Symbol.for("tabstep.%s")]?.%s(%s)`, owner, method, argumentList(arguments...)),
		ContextID:  r.context, ReturnByValue: true, AwaitPromise: true, Silent: true,
	}
}

// argumentList writes values as JavaScript, with commas between.
func argumentList(values ...any) string {
	encoded, _ := json.Marshal(append([]any{}, values...)) // they are texts, numbers and lists of those
	return string(encoded[1 : len(encoded)-1])
}

// ValueOf decodes what an evaluation returned by value. A throw is an error.
func ValueOf[T any](call *chrome.Pending) (T, error) {
	var answer struct {
		Result           struct{ Value T }
		ExceptionDetails *proto.RuntimeExceptionDetails
	}
	err := call.Wait(&answer)
	if answer.ExceptionDetails != nil {
		err = errors.New(DescribeException(answer.ExceptionDetails))
	}
	return answer.Result.Value, err
}

// objectOf returns the object that an evaluation gave, or "" for null.
func objectOf(call *chrome.Pending) (proto.RuntimeRemoteObjectID, error) {
	var answer proto.RuntimeEvaluateResult
	if err := call.Wait(&answer); err != nil {
		return "", err
	}
	if answer.ExceptionDetails != nil {
		return "", ScriptError(DescribeException(answer.ExceptionDetails))
	}
	return answer.Result.ObjectID, nil
}

// ScriptError is what a script threw.
type ScriptError string

func (e ScriptError) Error() string { return string(e) }

// Invocation runs one of the js folder's functions with an object as this.
type Invocation struct {
	Function  string                      `json:"functionDeclaration"`
	Object    proto.RuntimeRemoteObjectID `json:"objectId"`
	Arguments []argument                  `json:"arguments,omitempty"`
	ByValue   bool                        `json:"returnByValue"`
	Await     bool                        `json:"awaitPromise"`
	Group     string                      `json:"objectGroup"`
}

type argument struct {
	Value any `json:"value"`
}

func (Invocation) ProtoReq() string { return "Runtime.callFunctionOn" }

// Invoke returns the call of js/NAME.js with an object as this.
func Invoke(name string, object proto.RuntimeRemoteObjectID, values ...any) Invocation {
	call := Invocation{Function: script(name), Object: object, ByValue: true, Await: true, Group: ObjectGroup}
	for _, value := range values {
		call.Arguments = append(call.Arguments, argument{value})
	}
	return call
}

func (i Invocation) byReference() Invocation {
	i.ByValue = false
	return i
}

// Resolve returns a node as an object of its page.
func (r *Reader) Resolve(ctx context.Context, n *dom.Node) (proto.RuntimeRemoteObjectID, error) {
	resolved, err := proto.DOMResolveNode{BackendNodeID: BackendID(n), ObjectGroup: ObjectGroup}.Call(r.SessionOf(n.Doc).In(ctx))
	if err != nil {
		return "", err
	}
	return resolved.Object.ObjectID, nil
}

// BackendID returns the id by which DevTools knows a node.
func BackendID(n *dom.Node) proto.DOMBackendNodeID { return proto.DOMBackendNodeID(n.Key.Backend) }

// DescribeValue writes a value much as a console does.
func DescribeValue(value *proto.RuntimeRemoteObject) string {
	switch {
	case value.Type == proto.RuntimeRemoteObjectTypeString:
		return value.Value.Str()
	case value.Preview != nil && (value.Subtype == "" || value.Subtype == proto.RuntimeRemoteObjectSubtypeArray):
		return describePreview(value.Preview)
	case value.Description != "":
		return value.Description
	case value.Type == proto.RuntimeRemoteObjectTypeUndefined:
		return "undefined"
	}
	encoded, _ := json.Marshal(value.Value) // it came from JSON
	return string(encoded)
}

func describePreview(preview *proto.RuntimeObjectPreview) string {
	isArray := preview.Subtype == proto.RuntimeObjectPreviewSubtypeArray
	var parts []string
	for _, property := range preview.Properties {
		if isArray {
			parts = append(parts, property.Value)
		} else {
			parts = append(parts, property.Name+": "+property.Value)
		}
	}
	if preview.Overflow {
		parts = append(parts, "…")
	}
	if isArray {
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// DescribeException returns what was thrown, without its stack.
func DescribeException(details *proto.RuntimeExceptionDetails) string {
	text := ""
	if details.Exception != nil {
		text, _, _ = strings.Cut(DescribeValue(details.Exception), "\n    at ")
	}
	return cmp.Or(text, details.Text)
}

// Quote keeps the text exact, so that the session knows a secret in it.
func Quote(text string) string {
	return dom.Quote(dom.Shorten(text, 200))
}
