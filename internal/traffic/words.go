package traffic

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/tabstep/tabstep/internal/safetext"
)

// Outcome returns the status, or a word for the lack of one.
func (r *Request) Outcome() string {
	switch {
	case r.Status != 0:
		return strconv.Itoa(r.Status)
	case r.Failure != "":
		return "failed"
	}
	return "open"
}

// Facts lists what is known of the failure, type, size and time.
func (r *Request) Facts() []string {
	facts := []string{r.Failure, cmp.Or(r.ResponseBody.MIME(), strings.ToLower(r.Type))}
	if r.Type == TypeSocket {
		facts = append(facts, fmt.Sprintf("messages: %d", len(r.Messages)))
	} else if r.ResponseBody.Size > 0 {
		facts = append(facts, Size(r.ResponseBody.Size))
	}
	if r.Duration > 0 {
		facts = append(facts, max(r.Duration.Round(time.Millisecond), time.Millisecond).String())
	}
	if r.Edited {
		facts = append(facts, "edited by the operator")
	}
	if r.FromTape {
		facts = append(facts, "not sent again; answered from the tape")
	}
	return slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
}

// Size writes a number of bytes briefly.
func Size(bytes int) string {
	switch {
	case bytes < 1000:
		return fmt.Sprintf("%d B", bytes)
	case bytes < 1000_000:
		return fmt.Sprintf("%.1f kB", float64(bytes)/1e3)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
}

// Section is a titled part of a request's details.
type Section struct {
	Title, Text string
	// Remark is tabstep's own: why the text, or some of it, is not there.
	Remark string
	// Body is set for a body or a message, as opposed to headers.
	Body bool
}

// Sections returns the details for a person to read, the answer first.
func (r *Request) Sections() []Section {
	sections := []Section{
		r.ResponseBody.section("Response body"), r.RequestBody.section("Request body"),
		headerSection("Response headers", r.ResponseHeaders), headerSection("Request headers", r.RequestHeaders),
	}
	for _, message := range r.Messages {
		direction := "Received"
		if message.Sent {
			direction = "Sent"
		}
		sections = append(sections, message.Body.section(direction+" at "+message.At.Format("15:04:05.000")))
	}
	return slices.DeleteFunc(sections, func(section Section) bool { return section.Text == "" && section.Remark == "" })
}

func (b Body) section(title string) Section {
	text, isText := b.Readable()
	if !isText {
		return Section{Title: title, Remark: Size(b.Size) + " of binary data. A HAR export holds it.", Body: true}
	}
	return Section{Title: title, Text: text, Remark: b.Missing, Body: true}
}

func headerSection(title string, headers []Header) Section {
	lines := make([]string, len(headers))
	for i, header := range headers {
		lines[i] = safetext.Line(header.Name + ": " + header.Value)
	}
	return Section{Title: title, Text: strings.Join(lines, "\n")}
}

// Curl returns a shell command that makes the request again. What is masked in
// the request stays masked, and a body that is binary or missing is read from stdin.
func (r *Request) Curl() string {
	words := []string{"curl --globoff --compressed --url " + shellWord(r.URL)}
	if r.Method == http.MethodHead {
		words = append(words, "--head")
	} else if r.Method != http.MethodGet {
		words = append(words, "-X "+shellWord(r.Method))
	}
	for _, header := range r.RequestHeaders {
		// The check also keeps out a name such as @file, which curl would read.
		byCurl := slices.Contains([]string{"accept-encoding", "connection", "content-length", "host"}, strings.ToLower(header.Name))
		if !byCurl && httpguts.ValidHeaderFieldName(header.Name) {
			words = append(words, "-H "+shellWord(header.Name+": "+header.Value))
		}
	}
	if text, isText := r.RequestBody.Content(); !isText || r.RequestBody.Missing != "" {
		words = append(words, "--data-binary @-")
	} else if text != "" {
		words = append(words, "--data-raw "+shellWord(text))
	}
	return strings.Join(words, " \\\n  ")
}

// shellWord quotes text. Control characters are spelt out, since a terminal would obey them when it is pasted.
func shellWord(text string) string {
	if !strings.ContainsFunc(text, safetext.Unsafe) {
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	var word strings.Builder
	for _, letter := range text {
		if !safetext.Unsafe(letter) && !strings.ContainsRune(`'\!`, letter) {
			word.WriteRune(letter)
			continue
		}
		for _, octet := range []byte(string(letter)) {
			fmt.Fprintf(&word, `\%03o`, octet)
		}
	}
	return "$'" + word.String() + "'"
}
