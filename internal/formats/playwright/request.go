package playwright

import (
	"cmp"
	"io/fs"
	"net/http"
	"time"

	"github.com/tabstep/tabstep/internal/formats/foreign"
	"github.com/tabstep/tabstep/internal/formats/intake"
	"github.com/tabstep/tabstep/internal/tapeformat"
	"github.com/tabstep/tabstep/session"
)

// maxBody is the largest body that is imported, in bytes.
const maxBody = 32 << 20

// content is a body in HAR form. It is in the line itself, or in a file that the line names.
type content struct {
	MimeType, Text string
	Size           float64
	SHA1           string `json:"_sha1"`
	File           string `json:"_file"`
}

func (c content) loader(files fs.FS) func() ([]byte, bool) {
	return func() ([]byte, bool) {
		if c.Text != "" || c.File+c.SHA1 == "" {
			return []byte(c.Text), c.Text != "" || c.Size <= 0
		}
		name := cmp.Or(c.File, "resources/"+c.SHA1)
		if info, err := fs.Stat(files, name); err != nil || info.Size() > maxBody {
			return nil, false
		}
		data, err := intake.ReadFile(files, name)
		return data, err == nil
	}
}

func (f *file) addRequest(exchange snapshot) {
	sent, answer := exchange.Request, exchange.Response
	milliseconds := max(0, min(exchange.Time, 1e9))
	entry := session.Event{
		Kind: session.EventRequest, Method: sent.Method, URL: sent.URL, Status: max(0, answer.Status),
		MIME: answer.Content.MimeType, Text: answer.FailureText, Duration: time.Duration(milliseconds * float64(time.Millisecond)),
	}
	at := f.wall(exchange.MonotonicTime)
	f.log(at, entry)
	if method := entry.Method; method == http.MethodPost || method == http.MethodPut || method == http.MethodPatch || method == http.MethodDelete {
		f.log(at, session.Event{Kind: session.EventWrite, Method: method, URL: entry.URL})
	}
	started := tapeformat.At(foreign.Time(at))
	taped := tapeformat.Entry{
		Kind: tapeformat.KindResponse, At: started + tapeformat.Time(milliseconds), Status: entry.Status, StatusText: answer.StatusText, Headers: answer.Headers,
		Request: &tapeformat.Request{At: started, Method: sent.Method, URL: sent.URL, Type: exchange.ResourceType, Headers: sent.Headers},
	}
	if entry.Status == 0 {
		taped.Failure = answer.FailureText
	}
	f.requests = append(f.requests, foreign.Request{Answer: taped, Sent: sent.PostData.loader(f.files), Received: answer.Content.loader(f.files)})
}
