package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tabstep/tabstep/internal/textfile"
)

const (
	tokenVariable = "TABSTEP_MCP_TOKEN"
	tokenFile     = "mcp-token"
)

// mcpToken returns the bearer token and where it is kept. A token of our own
// making is kept in a file, so that a client's configuration outlasts a restart.
func mcpToken(a *app) (token, source string, err error) {
	if token := strings.TrimSpace(a.Getenv(tokenVariable)); token != "" {
		return token, "$" + tokenVariable, nil
	}
	path := filepath.Join(a.data.home(), tokenFile)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := createToken(path); err != nil {
			return "", "", fmt.Errorf("make a bearer token: %w", explainFolder(err))
		}
	}
	text, err := textfile.Read(path, maxTextFile)
	if token = strings.TrimSpace(text); err == nil && token == "" {
		err = fmt.Errorf("%s is empty; delete it, and a new token is made", path)
	}
	return token, path, explainFolder(err)
}

// createToken links a finished file into place, so that of two servers that
// start together both use the same token.
func createToken(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), tokenFile+"-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name()) //nolint:errcheck // A leftover holds nothing that is in use.
	_, err = draft.WriteString(rand.Text() + "\n")
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
