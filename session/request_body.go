package session

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"
)

// maxDetailBytes bounds the body that travels with every snapshot.
const maxDetailBytes = 256 << 10

func (r Request) changesState() bool {
	return r.Method != http.MethodGet && r.Method != http.MethodHead && r.Method != http.MethodOptions && r.Method != ""
}

// harmless says why a write passes unasked, if it does.
func (r Request) harmless() string {
	switch {
	case r.Beacon:
		return "a beacon, ping or report"
	case r.Method == http.MethodPost && !r.TopLevel && r.isGraphQLQuery():
		return "a GraphQL query"
	}
	return ""
}

// endpoint is what an "always" covers: the method and the URL without its query.
func (r Request) endpoint() string {
	path, _, _ := strings.Cut(r.URL, "?")
	path, _, _ = strings.Cut(path, "#")
	return r.Method + " " + path
}

// describeBody decodes and masks the body: its start on one line, and all of it.
func (r Request) describeBody(mask *Mask) (brief, whole string) {
	mediaType, parameters, _ := mime.ParseMediaType(r.ContentType)
	var fields []string
	switch mediaType {
	case "application/x-www-form-urlencoded":
		if !json.Valid(r.Body) {
			fields = formFields(string(r.Body))
		}
	case "multipart/form-data":
		fields = multipartFields(r.Body, parameters["boundary"])
	}
	var indented bytes.Buffer
	switch {
	case fields != nil:
		brief, whole = strings.Join(fields, "&"), strings.Join(fields, "\n")
	case !utf8.Valid(r.Body):
		brief = fmt.Sprintf("(%d bytes that are not text)", len(r.Body))
		whole = brief
	case json.Indent(&indented, r.Body, "", "  ") == nil:
		brief, whole = string(r.Body), indented.String()
	default:
		brief, whole = string(r.Body), string(r.Body)
	}
	if len(whole) > maxDetailBytes {
		whole = strings.ToValidUTF8(whole[:maxDetailBytes], "") + fmt.Sprintf("…\n(the whole body is %d bytes)", len(r.Body))
	}
	if len(brief) > maxDetailBytes {
		brief = brief[:maxDetailBytes]
	}
	return shorten(mask.Text(brief)), mask.Text(whole)
}

func formFields(body string) []string {
	var fields []string
	for field := range strings.SplitSeq(body, "&") {
		if decoded, err := url.QueryUnescape(field); err == nil && utf8.ValidString(decoded) {
			field = decoded
		}
		fields = append(fields, field)
	}
	return fields
}

// multipartFields returns nil for a body that it cannot read to the end.
func multipartFields(body []byte, boundary string) []string {
	var fields []string
	parts := multipart.NewReader(bytes.NewReader(body), boundary)
	for {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return fields
		} else if err != nil {
			return nil
		}
		content, err := io.ReadAll(part)
		switch {
		case err != nil:
			return nil
		case part.FileName() != "" || !utf8.Valid(content):
			fields = append(fields, fmt.Sprintf("%s=(file %s, %d bytes)", part.FormName(), quote(part.FileName()), len(content)))
		default:
			fields = append(fields, part.FormName()+"="+string(content))
		}
	}
}
