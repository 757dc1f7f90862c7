// Package har exports the requests of one branch as an HTTP Archive, version 1.2.
package har

import (
	"context"
	"encoding/base64"
	"io"
	"net/url"
	"runtime/debug"
	"strings"

	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/internal/traffic"
	"github.com/tabstep/tabstep/session"
)

// unknown is the format's value for a size that was not measured.
const unknown = -1

// The records of the format. A name that starts with _ is an extension.
type (
	pair = traffic.Header

	entry struct {
		Started  string    `json:"startedDateTime"`
		Time     float64   `json:"time"`
		Request  request   `json:"request"`
		Response response  `json:"response"`
		Cache    struct{}  `json:"cache"`
		Timings  timings   `json:"timings"`
		Step     int       `json:"_step"`
		Type     string    `json:"_resourceType,omitempty"`
		Messages []message `json:"_webSocketMessages,omitempty"`
	}
	// head is what requests and responses share. Cookies are masked, so none is listed.
	head struct {
		HTTPVersion string  `json:"httpVersion"`
		Cookies     [0]pair `json:"cookies"`
		Headers     []pair  `json:"headers"`
		HeadersSize int     `json:"headersSize"`
		BodySize    int     `json:"bodySize"`
	}
	request struct {
		Method string `json:"method"`
		URL    string `json:"url"`
		head
		Query    []pair    `json:"queryString"`
		PostData *postData `json:"postData,omitempty"`
		Comment  string    `json:"comment,omitempty"`
	}
	postData struct {
		MIME     string `json:"mimeType"`
		Text     string `json:"text"`
		Encoding string `json:"_encoding,omitempty"`
		Comment  string `json:"comment,omitempty"`
	}
	response struct {
		Status     int    `json:"status"`
		StatusText string `json:"statusText"`
		head
		Content     content `json:"content"`
		RedirectURL string  `json:"redirectURL"`
		Error       string  `json:"_error,omitempty"`
	}
	content struct {
		Size     int    `json:"size"`
		MIME     string `json:"mimeType"`
		Text     string `json:"text,omitempty"`
		Encoding string `json:"encoding,omitempty"`
		Comment  string `json:"comment,omitempty"`
	}
	timings struct {
		Send    float64 `json:"send"`
		Wait    float64 `json:"wait"`
		Receive float64 `json:"receive"`
	}
	message struct {
		Type   string  `json:"type"`
		Time   float64 `json:"time"`
		Opcode int     `json:"opcode"`
		Data   string  `json:"data"`
	}
)

// Write writes the requests of the opening page and of path, in order, with
// their bodies. Credentials and secrets are masked.
func Write(ctx context.Context, out io.Writer, _ *session.Recording, path []*session.Step, reader session.Reader, warn func(string)) error {
	out = safetext.JSONWriter(out)
	creator := plainjson.Text(map[string]string{"name": "tabstep", "version": version()})
	if _, err := io.WriteString(out, `{"log":{"version":"1.2","creator":`+creator+`,"entries":[`); err != nil {
		return err
	}
	log, separator := traffic.NewLog(reader), "\n"
	for sent, err := range log.OfPath(ctx, path) {
		if err == nil {
			_, err = io.WriteString(out, separator+plainjson.Text(newEntry(sent)))
		}
		if err != nil {
			return err
		}
		separator = ",\n"
	}
	if gaps := log.Gaps(); gaps != "" {
		warn("headers and bodies may be missing: " + gaps)
	}
	_, err := io.WriteString(out, "\n]}}\n")
	return err
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "unknown"
}

func newEntry(sent *traffic.Request) entry {
	milliseconds := float64(sent.Duration.Microseconds()) / 1000
	made := entry{
		Started: sent.Started.UTC().Format("2006-01-02T15:04:05.000Z"), Time: milliseconds, Timings: timings{Wait: milliseconds},
		Step: int(sent.Step), Type: strings.ToLower(sent.Type),
		Request: request{Method: sent.Method, URL: escaped(sent.URL), head: newHead(sent.RequestHeaders, sent.RequestBody.Size), Query: query(sent.URL)},
		Response: response{
			Status: sent.Status, StatusText: sent.StatusText, head: newHead(sent.ResponseHeaders, unknown), Error: sent.Failure,
			Content: newContent(sent.ResponseBody), RedirectURL: escaped(traffic.HeaderValue(sent.ResponseHeaders, "Location")),
		},
	}
	if body := newContent(sent.RequestBody); body.Size > 0 || body.Comment != "" {
		made.Request.PostData = &postData{body.MIME, body.Text, body.Encoding, body.Comment}
	}
	if sent.Edited {
		made.Request.Comment = "The operator edited the body. This is what was sent, and not what the page made."
	}
	for _, each := range sent.Messages {
		body := newContent(each.Body)
		frame := message{"receive", float64(each.At.UnixMilli()) / 1000, 1, body.Text}
		if each.Sent {
			frame.Type = "send"
		}
		if body.Encoding != "" {
			frame.Opcode = 2
		}
		made.Messages = append(made.Messages, frame)
	}
	return made
}

func newHead(headers []pair, bodySize int) head {
	return head{Headers: append([]pair{}, headers...), HeadersSize: unknown, BodySize: bodySize}
}

func newContent(body traffic.Body) content {
	made := content{Size: body.Size, MIME: body.Type, Comment: body.Missing}
	text, isText := body.Content()
	if made.Text = text; !isText {
		made.Text, made.Encoding = base64.StdEncoding.EncodeToString([]byte(text)), "base64"
	}
	return made
}

// escaped encodes what a browser or a mask leaves in a URL and a strict reader refuses.
func escaped(address string) string {
	var text strings.Builder
	for _, letter := range address {
		if letter <= ' ' || letter > '~' || strings.ContainsRune("\"<>\\^`{|}", letter) {
			text.WriteString(url.PathEscape(string(letter)))
		} else {
			text.WriteRune(letter)
		}
	}
	return text.String()
}

// query keeps the order of the parameters, which url.Values would lose.
func query(address string) []pair {
	pairs := []pair{}
	_, parameters, _ := strings.Cut(address, "?")
	for parameter := range strings.FieldsFuncSeq(parameters, func(letter rune) bool { return letter == '&' }) {
		name, value, _ := strings.Cut(parameter, "=")
		pairs = append(pairs, pair{Name: unescaped(name), Value: unescaped(value)})
	}
	return pairs
}

func unescaped(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
}
