package session

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"mime/multipart"
	"net/url"
	"slices"
	"strings"
)

// continuation starts each further line of a form's value, in the text that is edited.
const continuation = "  "

func (v *bodyView) whyNotEditable() string {
	switch {
	case v.request.Replace == nil || isSafeMethod(v.request.Method):
		return "this request has no body that can be replaced"
	case v.body.format == formatUnread || v.request.Partial:
		return "the browser has not handed over all of the body"
	case v.body.format == formatBinary:
		return "the body is not text"
	case v.cut:
		return fmt.Sprintf("the body has more than %d KB of text", maxDetailBytes>>10)
	case !v.isForm():
		return ""
	}
	for i, field := range v.body.fields {
		switch {
		case field.opaque && v.body.format == formatForm:
			return "the form is not in UTF-8"
		case v.name(i) != field.name || strings.ContainsAny(field.name, "=\r\n") || strings.HasPrefix(field.name, continuation):
			return "a field's name cannot be written as name=value"
		}
	}
	return ""
}

func withUnixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func (v *bodyView) editable() string {
	if !v.isForm() {
		return withUnixLines(v.text.String())
	}
	return strings.Join(mapped(v.lines(), func(line string) string {
		return strings.ReplaceAll(withUnixLines(line), "\n", "\n"+continuation)
	}), "\n")
}

// revised returns the body to send for the edited text. What the operator left
// alone keeps its bytes, and each placeholder becomes what stood in its place.
func (v *bodyView) revised(text string) ([]byte, error) {
	if why := v.whyNotEditable(); why != "" {
		return nil, fmt.Errorf("it cannot be edited: %s; approve or veto it", why)
	}
	text = withUnixLines(text)
	if !strings.HasSuffix(v.editable(), "\n") {
		text = strings.TrimSuffix(text, "\n") // an editor adds it
	}
	switch {
	case text == v.editable():
		return v.request.Body, nil
	case v.isForm():
		return v.revisedForm(text)
	}
	if strings.Contains(v.text.clear, "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	text, err := v.unmasked(text, v.text)
	if err != nil || v.body.format != formatJSON {
		return []byte(text), err
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(text)); err != nil {
		return nil, fmt.Errorf("the page sends JSON, and the edited body is not valid JSON: %w", err)
	}
	return compact.Bytes(), nil
}

// unmasked puts back the secrets of original into a text that was edited from it.
func (v *bodyView) unmasked(text string, original maskedText) (string, error) {
	hidden := map[string][]string{}
	for _, o := range original.found {
		hidden[placeholder(o.name)] = append(hidden[placeholder(o.name)], original.clear[o.start:o.end])
	}
	var err error
	used := map[string]int{}
	return anyPlaceholder.ReplaceAllStringFunc(text, func(written string) string {
		values := hidden[written]
		used[written]++
		switch {
		case len(values) == 0 && v.mask != nil && slices.Contains(v.mask.names, strings.Trim(written, "{}")) && !strings.Contains(original.clear, written):
			err = fmt.Errorf("%s did not stand there, and an edit cannot add or move a secret; take it out", written)
		case len(values) == 0:
		case len(slices.Compact(slices.Clone(values))) == 1:
			return values[0]
		case strings.Count(text, written) == len(values):
			return values[used[written]-1]
		default:
			err = fmt.Errorf("%s stands for %d different values; keep all of them, or none", written, len(values))
		}
		return written
	}), err
}

// readForm reads the lines of an edited form. Empty lines count only within a value.
func readForm(text string) ([]bodyField, error) {
	var fields []bodyField
	blank := 0
	for number, line := range strings.Split(text, "\n") {
		rest, continues := strings.CutPrefix(line, continuation)
		name, value, named := strings.Cut(line, "=")
		switch {
		case line == "":
			blank++
			continue
		case continues && len(fields) > 0:
			fields[len(fields)-1].value += strings.Repeat("\n", blank+1) + rest
		case named && !continues:
			fields = append(fields, bodyField{name: name, value: value})
		default:
			return nil, fmt.Errorf("line %d is not name=value; start it with two spaces if it belongs to the value above", number+1)
		}
		blank = 0
	}
	return fields, nil
}

func (v *bodyView) revisedForm(text string) ([]byte, error) {
	fields, err := readForm(text)
	if err != nil {
		return nil, err
	}
	// A form sends CRLF, and a script whatever it likes.
	usesLF := slices.ContainsFunc(v.body.fields, func(field bodyField) bool {
		return !field.opaque && strings.Count(field.value, "\n") > strings.Count(field.value, "\r\n")
	})
	taken := make([]bool, len(v.body.fields))
	// source returns the first field of the page's that has this name, is not taken and passes the test.
	source := func(name string, test func(index int) bool) int {
		for i, field := range v.body.fields {
			if !taken[i] && field.name == name && test(i) {
				return i
			}
		}
		return -1
	}
	for i := range fields {
		field := &fields[i]
		if same := source(field.name, func(at int) bool { return withUnixLines(v.values[at].String()) == field.value }); same >= 0 {
			*field, taken[same] = v.body.fields[same], true
			continue
		}
		var original maskedText
		if from := source(field.name, func(int) bool { return true }); from >= 0 {
			if v.body.fields[from].opaque {
				return nil, fmt.Errorf("%s is a file; leave its line as it is, or delete the line", field.name)
			}
			original, field.header = v.values[from], v.body.fields[from].header
		}
		if !usesLF {
			field.value = strings.ReplaceAll(field.value, "\n", "\r\n")
		}
		if field.raw, err = v.unmasked(field.value, original); err != nil {
			return nil, err
		}
		if v.body.format == formatForm {
			field.raw = url.QueryEscape(field.name) + "=" + url.QueryEscape(field.raw)
		}
	}
	return v.body.encode(fields)
}

// encode writes fields, whose raw form is set, in the body's own format.
func (b requestBody) encode(fields []bodyField) ([]byte, error) {
	var encoded bytes.Buffer
	if b.format == formatForm {
		for _, field := range fields {
			encoded.WriteString("&" + field.raw)
		}
		return bytes.TrimPrefix(encoded.Bytes(), []byte("&")), nil
	}
	parts := multipart.NewWriter(&encoded)
	err := parts.SetBoundary(b.boundary)
	for _, field := range fields {
		if field.header == nil {
			err = errors.Join(err, parts.WriteField(field.name, field.raw))
			continue
		}
		_, partErr := parts.CreatePart(field.header)
		err = errors.Join(err, partErr)
		encoded.WriteString(field.raw)
	}
	err = errors.Join(err, parts.Close())
	return encoded.Bytes(), err
}
