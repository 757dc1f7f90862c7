package session

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"mime"
	"mime/multipart"
	"net/textproto"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	// maxBodyFields, maxFieldName and maxJSONDepth bound what is read as fields.
	// A body with more or longer ones is plain text, and what is nested deeper is one value.
	maxBodyFields = 2000
	maxFieldName  = 300
	maxJSONDepth  = 8
)

type bodyFormat int

const (
	formatText bodyFormat = iota
	formatBinary
	formatUnread
	formatForm
	formatMultipart
	formatJSON
)

// requestBody is a request's body, decoded and not masked.
type requestBody struct {
	format bodyFormat
	fields []bodyField
	// boundary separates the parts of a multipart body.
	boundary string
}

// bodyField is a field of a form, or a value in JSON under its path.
type bodyField struct {
	name, value string
	// raw is the field as it is sent: name=value in a form, the content of a part.
	raw    string
	header textproto.MIMEHeader
	// opaque is set if value is not the content: it describes a file, or is still encoded.
	opaque bool
}

// looksLikeForm matches a form that a script sends as plain text.
var looksLikeForm = regexp.MustCompile(`^[\w.%\[\]-]+=[^\s&]*(&[\w.%\[\]-]+=[^\s&]*)*$`)

func (r Request) decodeBody() requestBody {
	mediaType, parameters, _ := mime.ParseMediaType(r.ContentType)
	body := requestBody{boundary: parameters["boundary"]}
	switch {
	case r.UnreadSize > 0 || r.Partial && len(r.Body) == 0:
		return requestBody{format: formatUnread}
	case mediaType == "multipart/form-data":
		body.format, body.fields = formatMultipart, multipartFields(r.Body, body.boundary, r.Partial)
	case !utf8.Valid(r.Body) || len(r.Body) == 0:
	case json.Valid(r.Body):
		return requestBody{format: formatJSON, fields: jsonFields(r.Body)}
	case mediaType == "application/x-www-form-urlencoded" || len(r.Body) <= maxScannedBody && looksLikeForm.Match(r.Body):
		if bytes.Count(r.Body, []byte("&")) < maxBodyFields {
			body.format, body.fields = formatForm, formFields(string(r.Body))
		}
	}
	switch {
	case body.fields != nil:
		return body
	case utf8.Valid(r.Body):
		return requestBody{format: formatText}
	}
	return requestBody{format: formatBinary}
}

func formFields(form string) []bodyField {
	var fields []bodyField
	for raw := range strings.SplitSeq(form, "&") {
		if raw == "" {
			continue
		}
		field := bodyField{raw: raw}
		field.name, field.value, _ = strings.Cut(raw, "=")
		for _, text := range []*string{&field.name, &field.value} {
			if decoded, err := url.QueryUnescape(*text); err == nil && utf8.ValidString(decoded) {
				*text = decoded
			} else {
				field.opaque = true
			}
		}
		fields = append(fields, field)
	}
	return fields
}

// multipartFields returns nil for a body that it cannot read to the end.
func multipartFields(body []byte, boundary string, partial bool) []bodyField {
	var fields []bodyField
	parts := multipart.NewReader(bytes.NewReader(body), boundary)
	for len(fields) < maxBodyFields {
		part, err := parts.NextRawPart()
		if errors.Is(err, io.EOF) {
			return fields
		} else if err != nil {
			return nil
		}
		var content strings.Builder
		if _, err := io.Copy(&content, part); err != nil {
			return nil
		}
		field := bodyField{name: part.FormName(), value: content.String(), raw: content.String(), header: part.Header}
		size := fmt.Sprintf("%d bytes", len(field.raw))
		if partial && field.raw == "" {
			size = "size unknown"
		}
		if part.FileName() != "" {
			field.value, field.opaque = fmt.Sprintf("(file %s, %s)", quote(part.FileName()), size), true
		} else if !utf8.ValidString(field.raw) {
			field.value, field.opaque = fmt.Sprintf("(%s that are not text)", size), true
		}
		fields = append(fields, field)
	}
	return nil
}

// jsonFields lists the values in valid JSON under paths such as items[0].id. It
// returns nil if there are too many, or if the whole is a single value.
func jsonFields(text []byte) []bodyField {
	var fields []bodyField
	var walk func(path string, value json.RawMessage, depth int) bool
	walk = func(path string, value json.RawMessage, depth int) bool {
		leaf := true
		if depth < maxJSONDepth {
			for name, member := range jsonMembers(value) {
				if value[0] == '[' {
					name = path + "[" + name + "]"
				} else {
					name = joinNonEmpty(".", path, name)
				}
				if leaf = false; len(name) > maxFieldName || !walk(name, member, depth+1) {
					return false
				}
			}
		}
		if leaf && depth > 0 {
			field := bodyField{name: path, value: string(value)}
			if value[0] == '"' {
				_ = json.Unmarshal(value, &field.value) // it is valid
			}
			fields = append(fields, field)
		}
		return len(fields) <= maxBodyFields
	}
	if !walk("", bytes.TrimSpace(text), 0) {
		return nil
	}
	return fields
}

// jsonMembers yields an object's members in order, those with one name too, or
// an array's items under their indexes. Any other value has none.
func jsonMembers(value json.RawMessage) iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) {
		if value = bytes.TrimSpace(value); len(value) == 0 || value[0] != '{' && value[0] != '[' {
			return
		}
		decoder := json.NewDecoder(bytes.NewReader(value))
		_, err := decoder.Token()
		for index := 0; err == nil && decoder.More(); index++ {
			name := strconv.Itoa(index)
			if value[0] == '{' {
				key, _ := decoder.Token() // after an error Decode fails too
				name, _ = key.(string)
			}
			var member json.RawMessage
			if err = decoder.Decode(&member); err == nil && !yield(name, member) {
				return
			}
		}
	}
}
