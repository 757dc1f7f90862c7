package page

import (
	"context"
	"errors"
	"slices"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/dom"
)

// Query returns a selector's matches in every document and shadow root.
func (r *Reader) Query(ctx context.Context, page *dom.Page, selector string) ([]*dom.Node, error) {
	scopes := page.ClosedRootMembers()
	for _, document := range page.Documents {
		if document.Owner == nil || document.Owner.Rendered() {
			scopes = append(scopes, document.Root)
		}
	}
	var matches []*dom.Node
	for _, scope := range scopes {
		ids, err := r.queryRoot(ctx, scope, selector, page.IsPartial() && scope == page.Main.Root)
		if thrown := ScriptError(""); errors.As(err, &thrown) {
			return nil, Missf(`%s is not a valid CSS selector; to point by text, use "name"`, Quote(selector))
		} else if err != nil && scope == page.Main.Root {
			return nil, err
		}
		for _, id := range ids {
			if n := page.Node(dom.Key{Source: scope.Doc.Source, Backend: int(id)}); n != nil && !slices.Contains(matches, n) {
				matches = append(matches, n)
			}
		}
	}
	return matches, nil
}

// queryRoot searches the tree that holds scope. Deep serialisation gives the
// nodes' ids in the same answer.
func (r *Reader) queryRoot(ctx context.Context, scope *dom.Node, selector string, isLarge bool) ([]proto.DOMBackendNodeID, error) {
	object, err := r.Resolve(ctx, scope)
	if err != nil {
		return nil, err
	}
	request := struct {
		Invocation
		Serialization proto.RuntimeSerializationOptions `json:"serializationOptions"`
	}{Invoke("query", object, selector, isLarge).byReference(), proto.RuntimeSerializationOptions{Serialization: "deep", MaxDepth: new(1)}}
	request.Await = false
	var answer struct {
		Result struct {
			DeepSerializedValue struct {
				Value []struct{ Value proto.DOMBackendNode }
			}
		}
		ExceptionDetails *proto.RuntimeExceptionDetails
	}
	if err := r.SessionOf(scope.Doc).Start(ctx, request).Wait(&answer); answer.ExceptionDetails != nil {
		return nil, ScriptError(DescribeException(answer.ExceptionDetails))
	} else if err != nil {
		return nil, err
	}
	var ids []proto.DOMBackendNodeID
	for _, item := range answer.Result.DeepSerializedValue.Value {
		ids = append(ids, item.Value.BackendNodeID)
	}
	return ids, nil
}
