package session

import (
	"mime"
	"net/http"
	"net/url"
	"strings"
)

// MethodMessage is the Method of a [Request] that is a WebSocket message.
const MethodMessage = "MESSAGE"

// Request is something that a page wants to send.
type Request struct {
	Method      string
	URL         string // http, https, ws or wss
	ContentType string
	// Headers are the request's headers, with names in any letter case.
	Headers map[string]string
	Body    []byte
	// Partial is set if Body lacks content that the browser reads only as it
	// sends, such as a file's.
	Partial bool
	// UnreadSize is about how long a body is that was too large to read; Body is then empty.
	UnreadSize int64
	// TopLevel is set for a tab's or popup's own document, at every redirect hop.
	TopLevel bool
	// Beacon is set for what the browser types as a beacon, a ping or a report.
	Beacon bool
	// Held, if not nil, is called when the request starts to wait for the operator.
	Held func()
	// Replace, if not nil, lets the operator edit the body. It is called, before
	// Admit returns nil, with the body to send instead.
	Replace func(body []byte)
}

func isSafeMethod(method string) bool {
	return method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions || method == ""
}

func (r Request) mediaType() string {
	mediaType, _, _ := mime.ParseMediaType(r.ContentType)
	return mediaType
}

// splitURL returns the URL up to its query, and the query.
func (r Request) splitURL() (address, query string) {
	address, _, _ = strings.Cut(r.URL, "#")
	address, query, _ = strings.Cut(address, "?")
	return address, query
}

// override returns the method that the request declares by a header or by
// _method, in its query or among its fields, if that method is a write.
func (r Request) override(fields []bodyField) string {
	_, query := r.splitURL()
	var declared []string
	for _, field := range append(formFields(query), fields...) {
		if strings.EqualFold(field.name, "_method") {
			declared = append(declared, field.value)
		}
	}
	for name, value := range r.Headers {
		if name = strings.ToLower(name); name == "x-http-method-override" || name == "x-http-method" || name == "x-method-override" {
			declared = append(declared, value)
		}
	}
	var method string
	for _, written := range declared {
		// Headers come in no order, so of two methods the choice must not rest on which is first.
		if written = strings.ToUpper(strings.TrimSpace(written)); !isSafeMethod(written) && (method == "" || written < method) {
			method = written
		}
	}
	return method
}

// isWriteByURL reports whether the request is a write whatever its method and body are.
func (r Request) isWriteByURL() bool {
	_, query := r.splitURL()
	values, _ := url.ParseQuery(query) // what can be read of it is enough
	return r.override(nil) != "" || hasMutation(values)
}

// changesState leaves out a preflight, which only asks whether such a request may be sent.
func (r Request) changesState() bool {
	return !isSafeMethod(r.Method) || r.Method != http.MethodOptions && r.isWriteByURL()
}

// harmless says why a write passes unasked, if it does.
func (r Request) harmless(body requestBody, holdMessages bool) string {
	switch {
	case r.Method == MethodMessage && !holdMessages:
		return "a WebSocket message"
	case r.Method == MethodMessage || r.isWriteByURL() || r.override(body.fields) != "":
		return ""
	case r.Beacon && (!holdMessages || r.mediaType() == "application/csp-report"):
		return "a beacon, ping or report"
	case r.Method == http.MethodPost && !r.TopLevel && !r.Partial && r.isGraphQLQuery():
		return "a GraphQL query"
	}
	return ""
}
