// Package debuglog writes the log that TABSTEP_LOG asks for, to attach to a bug
// report. It logs a run from what the session has committed or published, so
// secrets are masked before it sees them. It leaves out the task, reasons, typed
// text, bodies and the queries of URLs, which may hold what nobody called a secret.
package debuglog

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"regexp"

	"github.com/tabstep/tabstep/session"
)

// Variable names the environment variable that holds the log's path.
const Variable = "TABSTEP_LOG"

// Open appends to the file at path. With an empty path the logger discards everything.
func Open(path string) (*slog.Logger, io.Closer, error) {
	if path == "" {
		return slog.New(slog.DiscardHandler), io.NopCloser(nil), nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot write the debug log (%w); set %s to a file in a folder that you can write to", err, Variable)
	}
	handler := slog.NewTextHandler(file, &slog.HandlerOptions{Level: slog.LevelDebug, ReplaceAttr: tidy})
	return slog.New(handler).With("pid", os.Getpid()), file, nil
}

var urlQuery = regexp.MustCompile(`(\b(?:https?|wss?)://[^\s?#"]*)[?#][^\s"]*`)

// tidy drops empty values, and the query and password of every URL.
func tidy(_ []string, attr slog.Attr) slog.Attr {
	if kind := attr.Value.Kind(); kind != slog.KindString && kind != slog.KindAny || attr.Key == slog.LevelKey {
		return attr
	}
	text := attr.Value.String()
	if text == "" || attr.Value.Any() == nil {
		return slog.Attr{}
	}
	return slog.String(attr.Key, session.NewMask(nil).Traffic(urlQuery.ReplaceAllString(text, "$1?…")))
}
