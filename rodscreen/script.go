package rodscreen

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
)

//go:embed js
var pageScripts embed.FS

func pageScript(name string) string {
	source, err := pageScripts.ReadFile("js/" + name + ".js")
	if err != nil {
		panic(err) // the names are constants
	}
	return string(source)
}

// objectGroup holds the page's objects that we refer to, until the next observation.
const objectGroup = "tabstep"

// peerOf returns the session that renders a document.
func (w *world) peerOf(document *dom.Document) chrome.Session {
	return w.screen.conn.Session(proto.TargetSessionID(document.Session)).WithTimeout(w.screen.options.PageTimeout)
}

// realm is where a document's scripts run.
type realm struct {
	chrome.Session
	context proto.RuntimeExecutionContextID // 0 is the session's outermost frame
}

// realmOf returns false for a frame that has no scripting context.
func (w *world) realmOf(document *dom.Document) (realm, bool) {
	found := realm{Session: w.peerOf(document)}
	if document.Owner == nil || document.Owner.Doc.Source != document.Source {
		return found, true
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if p := w.peers[found.ID]; p != nil {
		found.context = p.contexts[proto.PageFrameID(document.FrameID)]
	}
	return found, found.context != 0
}

// watch calls a method of watch.js. Its value is absent where that is not installed.
func (r realm) watch(ctx context.Context, call string) *chrome.Pending {
	return r.Start(ctx, proto.RuntimeEvaluate{
		Expression: `globalThis[Symbol.for("tabstep.watch")]?.` + call,
		ContextID:  r.context, ReturnByValue: true, AwaitPromise: true, Silent: true,
	})
}

// valueOf decodes what an evaluation returned by value. A throw is an error.
func valueOf[T any](call *chrome.Pending) (T, error) {
	var answer struct {
		Result           struct{ Value T }
		ExceptionDetails *proto.RuntimeExceptionDetails
	}
	err := call.Wait(&answer)
	if answer.ExceptionDetails != nil {
		err = errors.New(describeException(answer.ExceptionDetails))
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
		return "", scriptError(describeException(answer.ExceptionDetails))
	}
	return answer.Result.ObjectID, nil
}

// scriptError is what a script threw.
type scriptError string

func (e scriptError) Error() string { return string(e) }

// invocation runs one of the js folder's functions with an object as this.
type invocation struct {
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

func (invocation) ProtoReq() string { return "Runtime.callFunctionOn" }

func invoke(script string, object proto.RuntimeRemoteObjectID, values ...any) invocation {
	call := invocation{Function: pageScript(script), Object: object, ByValue: true, Await: true, Group: objectGroup}
	for _, value := range values {
		call.Arguments = append(call.Arguments, argument{value})
	}
	return call
}

func (i invocation) byReference() invocation {
	i.ByValue = false
	return i
}

// resolve returns a node as an object of its page.
func (w *world) resolve(ctx context.Context, n *dom.Node) (proto.RuntimeRemoteObjectID, error) {
	resolved, err := proto.DOMResolveNode{BackendNodeID: backendID(n), ObjectGroup: objectGroup}.Call(w.peerOf(n.Doc).In(ctx))
	if err != nil {
		return "", err
	}
	return resolved.Object.ObjectID, nil
}

func backendID(n *dom.Node) proto.DOMBackendNodeID { return proto.DOMBackendNodeID(n.Key.Backend) }

// describeValue writes a value much as a console does.
func describeValue(value *proto.RuntimeRemoteObject) string {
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

func describeException(details *proto.RuntimeExceptionDetails) string {
	text := ""
	if details.Exception != nil {
		text, _, _ = strings.Cut(describeValue(details.Exception), "\n    at ")
	}
	return cmp.Or(text, details.Text)
}

// quote keeps the text exact, so that the session knows a secret in it.
func quote(text string) string {
	return dom.Quote(dom.Shorten(text, 200))
}
