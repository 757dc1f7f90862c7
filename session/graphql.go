package session

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
)

// maxGraphQLTokens bounds the parser's work. A longer document counts as a write.
const maxGraphQLTokens = 50_000

// parseGraphQL returns nil unless text is a document with an operation.
func parseGraphQL(text string) *ast.QueryDocument {
	document, err := parser.ParseQueryWithTokenLimit(&ast.Source{Input: text}, maxGraphQLTokens)
	if err != nil || len(document.Operations) == 0 {
		return nil
	}
	return document
}

func onlyQueries(document *ast.QueryDocument) bool {
	return document != nil && !slices.ContainsFunc(document.Operations, func(op *ast.OperationDefinition) bool { return op.Operation != ast.Query })
}

// isGraphQLQuery is strict, since a wrong yes lets a write out unasked: every
// document must be spelt out and hold nothing but queries and fragments.
func (r Request) isGraphQLQuery() bool {
	if r.mediaType() == "application/graphql" {
		return onlyQueries(parseGraphQL(string(r.Body)))
	}
	var batch []json.RawMessage
	if json.Unmarshal(r.Body, &batch) != nil {
		batch = []json.RawMessage{r.Body}
	}
	return len(batch) > 0 && json.Valid(r.Body) && !slices.ContainsFunc(batch, func(call json.RawMessage) bool { return !isQueryCall(call) })
}

// isQueryCall looks at every member, since servers differ on which of two with one name counts.
func isQueryCall(call json.RawMessage) bool {
	queries := 0
	for name, value := range jsonMembers(call) {
		var document string
		switch {
		case name == "variables" || name == "operationName" || name == "extensions":
		case name == "query" && json.Unmarshal(value, &document) == nil && onlyQueries(parseGraphQL(document)):
			queries++
		default:
			return false
		}
	}
	return queries > 0
}

// hasMutation reports whether a URL's query carries a mutation, which some servers accept with GET.
func hasMutation(query url.Values) bool {
	return slices.ContainsFunc(query["query"], func(text string) bool {
		document := parseGraphQL(text)
		return document != nil && slices.ContainsFunc(document.Operations, func(op *ast.OperationDefinition) bool { return op.Operation == ast.Mutation })
	})
}

// describeGraphQL names a document's operations, as "mutation Save (savePage)".
// shape tells apart any two documents that differ in more than their arguments' values.
func describeGraphQL(document *ast.QueryDocument) (words, shape string) {
	var operations []string
	var outline strings.Builder
	for _, op := range document.Operations {
		var roots []string
		for _, selection := range op.SelectionSet {
			if field, isField := selection.(*ast.Field); isField {
				roots = append(roots, field.Name)
			}
		}
		operation := joinNonEmpty(" ", string(op.Operation), op.Name)
		if len(roots) > 0 {
			operation += " (" + strings.Join(roots, ", ") + ")"
		}
		operations = append(operations, operation)
		outline.WriteString(operation)
		outlineSelections(&outline, op.SelectionSet)
	}
	for _, fragment := range document.Fragments {
		outline.WriteString("fragment " + fragment.Name)
		outlineSelections(&outline, fragment.SelectionSet)
	}
	return strings.Join(operations, " and "), outline.String()
}

func outlineSelections(outline *strings.Builder, selections ast.SelectionSet) {
	outline.WriteString("{")
	for _, selection := range selections {
		switch selection := selection.(type) {
		case *ast.Field:
			outline.WriteString(selection.Name)
			for _, argument := range selection.Arguments {
				outline.WriteString(" " + argument.Name + ":")
			}
			outlineSelections(outline, selection.SelectionSet)
		case *ast.InlineFragment:
			outlineSelections(outline, selection.SelectionSet)
		case *ast.FragmentSpread:
			outline.WriteString("..." + selection.Name + " ")
		}
	}
	outline.WriteString("}")
}
