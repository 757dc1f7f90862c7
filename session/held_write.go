package session

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// maxDetailBytes bounds the body that travels with every snapshot.
const maxDetailBytes = 256 << 10

// HeldWrite describes a request or a message that waits. All of it is masked.
type HeldWrite struct {
	Method string `json:"method"`
	// Override is the method that the request declares by a header or by _method.
	Override string `json:"override,omitempty"`
	URL      string `json:"url"`
	// Fields are those of a form, or the values in JSON under paths such as
	// user.name, in the order of their kinds. Other bodies are only in [Pending.Detail].
	Fields []WriteField `json:"fields,omitempty"`
	// Note says what of the body is not shown, and why.
	Note string `json:"note,omitempty"`
	// Rule says what "always" would cover.
	Rule string `json:"rule"`
	// Body is the text to edit, for [Command.Body]. A form has name=value on each
	// line, and two spaces before each further line of a value.
	Body string `json:"body,omitempty"`
	// NotEditable says why the body cannot be edited; it is empty if it can.
	NotEditable string `json:"not_editable,omitempty"`
}

// WriteField is one field of a held body.
type WriteField struct {
	Name  string    `json:"name"`
	Value string    `json:"value"`
	Kind  FieldKind `json:"kind"`
}

// FieldKind says how much a field matters to whoever decides on a write.
type FieldKind string

// The kinds of field, from the most telling to the least.
const (
	FieldTyped  FieldKind = "typed"  // entered or changed in this run
	FieldPlain  FieldKind = "plain"  // anything else, and a hidden field that names an action
	FieldHidden FieldKind = "hidden" // a hidden input of the page
	FieldToken  FieldKind = "token"  // a CSRF token, a nonce or the like
)

// maskedText is a text with the secrets that stand in it.
type maskedText struct {
	clear string
	found []occurrence
}

func (t maskedText) String() string { return replaced(t.clear, t.found) }

// bodyView is a body as the operator sees it.
type bodyView struct {
	request Request
	body    requestBody
	// values has one entry for each of the body's fields.
	values []maskedText
	// text is the whole of a body that is not a form, with JSON indented.
	text maskedText
	mask *Mask
	// cut is set if something was too long to show.
	cut bool
}

func viewBody(request Request, body requestBody, mask *Mask) *bodyView {
	view := &bodyView{request: request, body: body, mask: mask}
	view.maskFields()
	if body.format == formatText || body.format == formatJSON {
		var indented bytes.Buffer
		// Indenting what is nested very deeply would multiply its size.
		if len(request.Body) > maxDetailBytes || body.fields == nil || !isShallow(body.fields) || json.Indent(&indented, request.Body, "", "  ") != nil {
			indented = *bytes.NewBuffer(request.Body[:min(len(request.Body), maxDetailBytes+1)])
		}
		text := view.shortened(indented.String(), maxDetailBytes)
		view.text = maskedText{text, mask.find(text, allTokens)}
	}
	return view
}

func isShallow(fields []bodyField) bool {
	return !slices.ContainsFunc(fields, func(field bodyField) bool {
		return strings.Count(field.name, ".")+strings.Count(field.name, "[") >= maxJSONDepth-1 && len(field.value) > maxFieldName
	})
}

// shortened cuts text before it is masked, with the "…" by which a mask knows a cut secret.
func (v *bodyView) shortened(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	v.cut = true
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// maskFields masks the values together, since a secret may be split over several.
func (v *bodyView) maskFields() {
	var joined strings.Builder
	var pairs []pair
	for _, field := range v.body.fields {
		// A long value must not push the fields after it out of sight.
		value := v.shortened(field.value, max(maxDetailBytes-joined.Len(), briefLength))
		pairs = append(pairs, pair{name: field.name, value: value, start: joined.Len(), end: joined.Len() + len(value)})
		joined.WriteString(value + "\n")
	}
	text := joined.String()
	found := v.mask.findWith(text, slices.Concat(pairs, pairsIn(text)), allTokens)
	for _, p := range pairs {
		v.values = append(v.values, maskedText{p.value, within(found, p.start, p.end)})
	}
}

func (v *bodyView) isForm() bool {
	return v.body.format == formatForm || v.body.format == formatMultipart
}

func (v *bodyView) name(index int) string { return shorten(v.mask.Text(v.body.fields[index].name)) }

func (v *bodyView) lines() []string {
	lines := make([]string, len(v.values))
	for i, value := range v.values {
		lines[i] = v.name(i) + "=" + value.String()
	}
	return lines
}

// brief returns the start of the body, on one line if the body has only one.
func (v *bodyView) brief() string {
	switch {
	case v.isForm():
		return shorten(strings.Join(v.lines(), "&"))
	case v.body.format == formatJSON:
		const enough = 8 << 10
		if len(v.request.Body) > enough {
			return shorten(v.mask.Traffic(strings.ToValidUTF8(string(v.request.Body[:enough]), "") + "…"))
		}
		return shorten(v.mask.Traffic(string(v.request.Body)))
	}
	return shorten(v.whole())
}

func (v *bodyView) whole() string {
	switch {
	case v.request.UnreadSize > 0:
		return fmt.Sprintf("(about %d MB, not read)", v.request.UnreadSize>>20)
	case v.body.format == formatUnread:
		return "(a file or a stream, size unknown)"
	case v.body.format == formatBinary:
		return fmt.Sprintf("(%d bytes that are not text)", len(v.request.Body))
	case v.isForm():
		return strings.Join(v.lines(), "\n")
	}
	return v.text.String()
}

func (v *bodyView) note() string {
	switch {
	case v.request.UnreadSize > 0:
		return fmt.Sprintf("The body is over the limit of %d MB, so it is held unread.", MaxReadBody>>20)
	case v.cut:
		return fmt.Sprintf("Only the start is shown; the whole body is %d bytes.", len(v.request.Body))
	case v.request.Partial:
		return "The browser reads a file or a stream only as it sends it, so that content is not shown."
	}
	return ""
}

// held describes the write. roles are what the page says of its fields, and typed the texts that steps have entered.
func (v *bodyView) held(scope ruleScope, roles map[string]FieldKind, typed []string) *HeldWrite {
	write := &HeldWrite{
		Method: v.request.Method, Override: shorten(v.mask.Text(v.request.override(v.body.fields))), URL: v.mask.Traffic(v.request.URL),
		Note: v.note(), Rule: scope.words, NotEditable: v.whyNotEditable(),
	}
	if write.NotEditable == "" {
		write.Body = v.editable()
	}
	for i, field := range v.body.fields {
		value := v.values[i].String()
		write.Fields = append(write.Fields, WriteField{v.name(i), value, classify(field.name, value, roles, typed)})
	}
	order := []FieldKind{FieldTyped, FieldPlain, FieldHidden, FieldToken}
	slices.SortStableFunc(write.Fields, func(a, b WriteField) int {
		return cmp.Compare(slices.Index(order, a.Kind), slices.Index(order, b.Kind))
	})
	return write
}

// opaqueValue matches a hash or a signed token, and no id that a person might recognise.
var opaqueValue = regexp.MustCompile(`^(?:[0-9a-f]{32,}|[\w+/-]{48,}={0,2}|\{\{` + tokenStem + `(?:_\d+)?\}\})$`)

func classify(name, value string, roles map[string]FieldKind, typed []string) FieldKind {
	role := cmp.Or(roles[name], roles[lastName(name)])
	value = strings.ReplaceAll(value, "\r\n", "\n")
	entered := slices.ContainsFunc(typed, func(text string) bool {
		return text == value && role != FieldHidden || len(text) >= minEchoLength && strings.Contains(value, text)
	})
	switch {
	case entered:
		return FieldTyped
	case csrfField.MatchString(name):
		return FieldToken
	case role == FieldTyped:
		return FieldTyped
	case verbField.MatchString(lastName(name)):
		return FieldPlain
	case opaqueValue.MatchString(value):
		return FieldToken
	}
	return cmp.Or(role, FieldPlain)
}

// typedTexts returns what the steps that ran have entered, masked as the recording has it.
func typedTexts(steps []*Step) []string {
	var texts []string
	for _, step := range steps {
		if text := strings.TrimSpace(step.Action.Value); text != "" && step.Action.Kind.entersText() && !step.Started.IsZero() {
			texts = append(texts, text)
		}
	}
	return sortedSet(texts)
}
