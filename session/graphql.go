package session

import (
	"encoding/json"
	"mime"
	"regexp"
)

// isGraphQLQuery is strict, since a wrong yes lets a write out unasked: every
// document must be spelt out and hold nothing but queries and fragments.
func (r Request) isGraphQLQuery() bool {
	if mediaType, _, _ := mime.ParseMediaType(r.ContentType); mediaType == "application/graphql" {
		return onlyQueries(string(r.Body))
	}
	var batch []map[string]json.RawMessage
	if json.Unmarshal(r.Body, &batch) != nil {
		batch = make([]map[string]json.RawMessage, 1)
		if json.Unmarshal(r.Body, &batch[0]) != nil {
			return false
		}
	}
	for _, call := range batch {
		var document string
		if json.Unmarshal(call["query"], &document) != nil || !onlyQueries(document) {
			return false
		}
		for field := range call {
			if field != "query" && field != "variables" && field != "operationName" && field != "extensions" {
				return false
			}
		}
	}
	return len(batch) > 0
}

var graphQLToken = regexp.MustCompile(`(?s)""".*?"""|"(?:[^"\\]|\\.)*"|#[^\r\n]*|\w+|[^\s,]`)

func onlyQueries(document string) bool {
	depth, definitions, inDefinition := 0, 0, false
	for _, token := range graphQLToken.FindAllString(document, -1) {
		if token[0] == '#' {
			continue
		}
		if !inDefinition && token != "query" && token != "fragment" && token != "{" {
			return false
		}
		inDefinition = true
		switch token {
		case "{", "(":
			depth++
		case "}", ")":
			depth--
			if depth == 0 && token == "}" {
				inDefinition = false
				definitions++
			}
		case "mutation", "subscription":
			if depth <= 0 {
				return false
			}
		}
	}
	return definitions > 0 && !inDefinition
}
