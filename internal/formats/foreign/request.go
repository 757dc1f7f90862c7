package foreign

import (
	"strconv"

	"github.com/tabstep/tabstep/internal/tapeformat"
	"github.com/tabstep/tabstep/session"
)

// maxBodies bounds the bytes of all bodies together, which a recording can name again and again.
const maxBodies = 1 << 30

// Request is a request of another tool's recording, with its headers and bodies.
// It goes on the sealed tape for people to read; no rewind can play it.
type Request struct {
	Step session.StepID
	// Answer is a KindResponse entry, with its Request and without its ID.
	Answer tapeformat.Entry
	// Sent and Received load the bodies, and report whether the recording has them.
	Sent, Received func() (body []byte, found bool)
}

func tapeLoaders(requests []Request, mask *session.Mask) (loaders []func() (session.TapeEntry, error)) {
	room := maxBodies
	load := func(read func() ([]byte, bool)) (body []byte, missing bool) {
		if room <= 0 {
			return nil, true
		}
		body, found := read()
		if room -= len(body); mask != nil {
			body = []byte(mask.Text(string(body)))
		}
		return body, !found
	}
	for i, request := range requests {
		answer, head := request.Answer, *request.Answer.Request
		head.URL, head.Headers = mask.Text(head.URL), maskedHeaders(head.Headers, mask)
		answer.ID, answer.Request, answer.Headers = strconv.Itoa(i+1), &head, maskedHeaders(answer.Headers, mask)
		asked := tapeformat.Entry{Kind: tapeformat.KindRequest, ID: answer.ID, At: head.At, Request: &head}
		for _, part := range []struct {
			entry tapeformat.Entry
			read  func() ([]byte, bool)
		}{{asked, request.Sent}, {answer, request.Received}} {
			loaders = append(loaders, func() (session.TapeEntry, error) {
				part.entry.Body, part.entry.Missing = load(part.read)
				entry := part.entry.Encode()
				entry.Step, entry.Branch, entry.At = request.Step, 1, Time(float64(part.entry.At))
				return entry, nil
			})
		}
	}
	return loaders
}

func maskedHeaders(headers []tapeformat.Header, mask *session.Mask) (masked []tapeformat.Header) {
	for _, header := range headers {
		masked = append(masked, tapeformat.Header{Name: header.Name, Value: mask.Text(header.Value)})
	}
	return masked
}
