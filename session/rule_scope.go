package session

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// ruleScope is what an "always" on one request covers: the requests with the same key.
type ruleScope struct {
	key string
	// words describe it to the operator, masked. It is never wider than they say.
	words string
}

// maxRuleFields is how many field names a rule's words list.
const maxRuleFields = 12

var (
	// verbField names a field whose value says what the server is to do.
	verbField = regexp.MustCompile(`(?i)^(_?method|_?action|act|do|op|operation|operation_?name|cmd|command|verb|task|mode|type|event|intent|` +
		`func|function|submit|commit|button|__eventtarget|sha256hash|doc_?id|document_?id|query_?id)$`)
	// csrfField names a field that proves where a request came from, and differs from page to page.
	csrfField = regexp.MustCompile(`(?i)csrf|xsrf|nonce|sectok|sesskey|authenticity_token|verificationtoken|(^|[_\W])_?token$|^__(viewstate|eventvalidation)`)
	// cacheBuster is a query parameter that only makes a URL new.
	cacheBuster = regexp.MustCompile(`(?i)^(_|_?t|_?ts|time|timestamp|cb|rand|random|nocache)=(1\d{9}(\d{3})?|0\.\d{6,})$`)
	arrayIndex  = regexp.MustCompile(`\[\d+\]`)
	// socketEvent is the start of a Socket.IO event, up to its name.
	socketEvent = regexp.MustCompile(`^(4\d)(/[^,]*,)?\d*(\["[^"]*")`)
)

// scope pins the method, the address with its query, the names of the body's
// fields, the values of those that name an action, and a GraphQL operation.
func (r Request) scope(body requestBody, mask *Mask) ruleScope {
	address, query := r.splitURL()
	var parameters []string
	for _, parameter := range formFields(query) {
		if cacheBuster.MatchString(parameter.raw) || csrfField.MatchString(parameter.name) && isDistinctive(parameter.value) {
			parameter.raw = parameter.name + "=*"
		}
		parameters = append(parameters, parameter.raw)
	}
	address = joinNonEmpty("?", address, strings.Join(parameters, "&"))
	method := r.Method
	if override := r.override(body.fields); override != "" {
		method += " (as " + override + ")"
	}
	// These headers choose the action at an address that serves many.
	var chosen []string
	for name, value := range r.Headers {
		if name = strings.ToLower(name); name == "soapaction" || name == "next-action" || name == "x-amz-target" {
			chosen = append(chosen, name+": "+value)
		}
	}
	slices.Sort(chosen)
	content := r.bodyScope(body, mask)
	return ruleScope{
		key:   fmt.Sprintf("%q %q %q %q", method, address, chosen, content.key),
		words: joinNonEmpty(" ", method, shorten(mask.Traffic(address)), content.words, mask.Text(strings.Join(chosen, ", "))),
	}
}

func (r Request) bodyScope(body requestBody, mask *Mask) ruleScope {
	switch {
	case body.format == formatUnread:
		return ruleScope{"unread", "with any body that is not read, such as a file"}
	case len(r.Body) == 0:
		return ruleScope{"", "with no body"}
	case body.fields != nil:
		return fieldScope(body.fields, mask)
	}
	if r.mediaType() == "application/graphql" {
		return fieldScope([]bodyField{{name: "query", value: string(r.Body)}}, mask)
	}
	if event := socketEvent.FindSubmatch(r.Body); event != nil && r.Method == MethodMessage {
		start := string(slices.Concat(event[1:]...))
		return ruleScope{start, "that starts with " + shorten(mask.Text(start))}
	}
	// Nothing says which part of such a body is the action.
	return ruleScope{fmt.Sprintf("%x", sha256.Sum256(r.Body)), "with exactly this body"}
}

func fieldScope(fields []bodyField, mask *Mask) ruleScope {
	var keys, pinned, free, operations []string
	for _, field := range withInnerJSON(fields) {
		name := arrayIndex.ReplaceAllString(field.name, "[]")
		if lastName(name) == "query" {
			if document := parseGraphQL(field.value); document != nil {
				words, shape := describeGraphQL(document)
				keys, operations = append(keys, name+" "+shape), append(operations, "the GraphQL "+words)
				continue
			}
		}
		// A message such as ["delete", 7] names its action first.
		if verbField.MatchString(lastName(name)) || field.name == "[0]" {
			keys, pinned = append(keys, fmt.Sprintf("%q=%q", name, field.value)), append(pinned, name+"="+field.value)
		} else {
			keys, free = append(keys, fmt.Sprintf("%q", name)), append(free, name)
		}
	}
	free = sortedSet(free)
	parts := mapped(slices.Concat(sortedSet(operations), sortedSet(pinned)), func(part string) string { return shorten(mask.Traffic(part)) })
	if listed := min(len(free), maxRuleFields); listed > 0 {
		names := strings.Join(free[:listed], ", ")
		if listed < len(free) {
			names += fmt.Sprintf(" and the same %d others", len(free)-listed)
		}
		parts = append(parts, "any values in just the fields "+mask.Text(names))
	}
	if len(parts) > maxRuleFields {
		parts = slices.Replace(parts, maxRuleFields-1, len(parts)-1, "the rest of these values")
	}
	return ruleScope{strings.Join(sortedSet(keys), " "), "with " + strings.Join(parts, " and ")}
}

// withInnerJSON opens the values that are JSON objects themselves, as in payload={"action":"delete"}.
func withInnerJSON(fields []bodyField) []bodyField {
	var all []bodyField
	for _, field := range fields {
		var inner []bodyField
		if strings.HasPrefix(field.value, "{") && json.Valid([]byte(field.value)) {
			inner = jsonFields([]byte(field.value))
		}
		if inner == nil {
			all = append(all, field)
		}
		for _, member := range inner {
			all = append(all, bodyField{name: field.name + "." + member.name, value: member.value})
		}
	}
	return all
}

func sortedSet(texts []string) []string {
	slices.Sort(texts)
	return slices.Compact(texts)
}
