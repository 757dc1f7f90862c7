package control

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/tabstep/tabstep/session"
)

// previewAfter answers with a line of JSON, followed by the preview's frame if it has one.
func previewAfter(run session.Previewer) loader {
	return func(ctx context.Context, out http.ResponseWriter, after int) error {
		preview, err := run.NextPreview(ctx, after)
		if err != nil {
			return err
		}
		if err := json.NewEncoder(out).Encode(preview); err != nil || preview.Frame == nil {
			return err
		}
		return writeFrame(out, preview.Frame)
	}
}

// NextPreview implements [session.Previewer].
func (e Endpoint) NextPreview(ctx context.Context, after int) (preview session.Preview, err error) {
	body, err := e.call(ctx, http.MethodGet, fmt.Sprint("previews/", after), nil)
	if err != nil {
		return preview, err
	}
	defer func() { err = errors.Join(err, body.Close()) }()
	in := bufio.NewReader(body)
	line, err := in.ReadBytes('\n')
	if err != nil {
		return preview, err
	}
	if err := json.Unmarshal(line, &preview); err != nil {
		return preview, err
	}
	if _, err := in.Peek(1); errors.Is(err, io.EOF) {
		return preview, nil
	}
	preview.Frame, err = readFrame(in)
	return preview, err
}
