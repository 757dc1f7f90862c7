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
	"regexp"
	"strings"
	"unicode/utf8"
)

const (
	briefLength = 200
	// maxDetailBytes bounds the body that travels with every snapshot.
	maxDetailBytes = 256 << 10
)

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

// shorten cuts text to briefLength characters. Mask the text first.
func shorten(text string) string {
	count := 0
	for index := range text {
		if count++; count > briefLength {
			return text[:index] + "…"
		}
	}
	return text
}
