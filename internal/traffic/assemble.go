package traffic

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/tapeformat"
)

// Why a body is not there.
const (
	notKept    = "The body was not recorded: it was too large, or could not be read."
	onlyHashed = "The body was not recorded: it was too large, or the run is from a version that kept no request bodies."
	unfinished = "The body had not ended when it was last recorded."
	downloaded = "The body was saved as a download, and is not on the tape."
)

// assemble joins the entries that belong with touch. It returns nil if they are no request.
func (l *Log) assemble(ctx context.Context, touch *entry, within scope, mask masks) (*Request, error) {
	entries := l.byID[touch.ID]
	first := slices.IndexFunc(entries, func(each *entry) bool { return each.Request != nil && each.Kind != tapeformat.KindCheckpoint })
	if first < 0 {
		return nil, nil
	}
	head := entries[first]
	request := &Request{
		Step: head.step, Method: head.Request.Method, URL: mask.text(head.Request.URL), Type: head.Request.Type,
		Started: head.Request.At.Go(), RequestHeaders: mask.headers(head.Request.Headers),
	}
	if head.Kind == tapeformat.KindSocket {
		return request, addMessages(ctx, request, entries, within, mask)
	}
	request.RequestBody = Body{Type: HeaderValue(head.Request.Headers, "Content-Type"), mask: mask.text}
	sent := head
	if edit := slices.IndexFunc(entries, func(each *entry) bool { return each.Kind == tapeformat.KindEdited }); edit >= 0 {
		sent, request.Edited = entries[edit], true
	}
	if sent.Kind != tapeformat.KindResponse {
		if err := request.RequestBody.load(ctx, sent); err != nil {
			return nil, err
		}
	}
	if (head.Request.Digest != "" || head.Kind == tapeformat.KindRequest && head.Missing) && request.RequestBody.Size == 0 && !request.Edited {
		request.RequestBody.Missing = onlyHashed
	}
	// A request that was open at a rewind is answered on each branch.
	onBranch := func(each *entry) bool { return each.branch == touch.branch }
	answer := slices.IndexFunc(entries, func(each *entry) bool { return each.Kind == tapeformat.KindResponse && onBranch(each) })
	if answer < 0 {
		return request, nil
	}
	return request, l.addAnswer(ctx, request, entries[answer], filtered(entries, onBranch), mask)
}

func filtered(entries []*entry, keep func(*entry) bool) []*entry {
	return slices.DeleteFunc(slices.Clone(entries), func(each *entry) bool { return !keep(each) })
}

func (b *Body) load(ctx context.Context, from *entry) error {
	data, err := from.body(ctx)
	b.data = append(b.data, data...)
	b.Size = len(b.data)
	return err
}

func (l *Log) addAnswer(ctx context.Context, request *Request, answer *entry, entries []*entry, mask masks) error {
	request.Status, request.StatusText = answer.Status, cmp.Or(answer.StatusText, http.StatusText(answer.Status))
	request.FromTape = answer.Repeats != ""
	request.ResponseHeaders = mask.headers(slices.Concat(answer.Headers, l.cookiesOf(answer)))
	body := &request.ResponseBody
	*body = Body{Type: HeaderValue(answer.Headers, "Content-Type"), mask: mask.text}
	ended, parts := answer.At, []*entry{answer}
	switch {
	case answer.Failure != "" && answer.Status != 0:
		body.Missing = downloaded
	case answer.Failure != "":
		request.Failure = answer.Failure
	case answer.Missing:
		body.Missing = notKept
	case answer.Streamed:
		parts, body.Missing = chunksOf(entries), unfinished
		if index := slices.IndexFunc(entries, func(each *entry) bool { return each.Kind == tapeformat.KindEnd }); index >= 0 {
			end := entries[index]
			if ended = end.At; end.Missing {
				body.Missing = notKept
			} else if end.Failure == "" {
				body.Missing = ""
			}
		}
	}
	request.Duration = max(ended.Go().Sub(request.Started), 0)
	for _, part := range parts {
		if err := body.load(ctx, part); err != nil {
			return err
		}
	}
	return nil
}

// chunksOf returns the parts of a streamed body, in order.
func chunksOf(entries []*entry) []*entry {
	chunks := filtered(entries, func(each *entry) bool { return each.Kind == tapeformat.KindChunk })
	if whole := slices.IndexFunc(chunks, func(each *entry) bool { return each.Whole }); whole >= 0 {
		return chunks[whole : whole+1]
	}
	slices.SortStableFunc(chunks, func(a, b *entry) int { return cmp.Compare(a.Index, b.Index) })
	return chunks
}

// cookiesOf returns an answer's Set-Cookie lines, which the browser reports apart from its other headers.
func (l *Log) cookiesOf(answer *entry) []Header {
	if answer.Request == nil || HeaderValue(answer.Headers, "Set-Cookie") != "" {
		return nil
	}
	chain := answer.Request.Chain
	index := slices.Index(filtered(l.chains[chain], func(hop *entry) bool { return hop.Status == answer.Status }), answer)
	for _, each := range l.byID[chain] {
		if each.Kind == tapeformat.KindCookies && each.Status == answer.Status && each.Index == index {
			return each.Headers
		}
	}
	return nil
}

func addMessages(ctx context.Context, socket *Request, entries []*entry, within scope, mask masks) error {
	socket.Type = TypeSocket
	for _, each := range entries {
		switch {
		case each.Signal == "open":
			socket.Status, socket.StatusText = http.StatusSwitchingProtocols, http.StatusText(http.StatusSwitchingProtocols)
		case each.Signal == "error" && socket.Status == 0:
			socket.Failure = "the connection failed"
		case (each.Signal == "text" || each.Signal == "binary") && within.messages(each.step) && within.branch(each.branch):
			data, err := each.body(ctx)
			if err != nil {
				return err
			}
			if each.Signal == "binary" {
				data, _ = base64.StdEncoding.AppendDecode(nil, data) // as DevTools sent it
			}
			socket.Messages = append(socket.Messages, Message{
				At: each.At.Go(), Sent: each.Kind == tapeformat.KindSent, Body: Body{Size: len(data), data: data, mask: mask.text},
			})
		}
	}
	return nil
}

// browsersOwn reports whether a request that left no event was not the page's:
// the browser asks for a tab's icon, and looks for a font in its cache.
func browsersOwn(request *Request) bool {
	return request.Type == "Other" && strings.HasSuffix(request.URL, "/favicon.ico") || request.Type == "Font" && request.Failure == "Failed"
}
