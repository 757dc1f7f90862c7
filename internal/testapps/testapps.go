// Package testapps gives tests third-party programs. Those from npm are pinned,
// and installed at first use into the user's cache folder.
package testapps

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tabstep/tabstep/internal/filelock"
)

// Package is an npm package as NAME@VERSION.
type Package string

// The pinned packages.
const (
	SwaggerUI Package = "swagger-ui-dist@5.36.0" // a React application
	TodoMVC   Package = "todomvc@0.1.1"          // one application in many frameworks, under examples/
	React     Package = "react@18.3.1"
	ReactDOM  Package = "react-dom@18.3.1"

	MCPSDK       Package = "@modelcontextprotocol/sdk@1.32.3"
	MCPInspector Package = "@modelcontextprotocol/inspector-cli@1.0.5" // the last line of it that runs on Node.js 20

	// The browser libraries that tabstep exec supervises.
	Playwright      Package = "playwright-core@1.66.1"
	OlderPlaywright Package = "playwright-core@1.55.0"
	Puppeteer       Package = "puppeteer-core@26.3.0"
	Stagehand       Package = "@browserbasehq/stagehand@3.7.3"

	// The peers of the benchmarks.
	PlaywrightMCP Package = "@playwright/mcp@0.0.86"
	AgentBrowser  Package = "agent-browser@0.41.2" // native programs, under bin/
)

// Dir returns the package's own folder. Its dependencies lie beside it, and
// their commands in the .bin folder of that node_modules.
func (p Package) Dir(t testing.TB) string {
	t.Helper()
	root, err := p.install()
	if err != nil {
		t.Fatalf("install %s: %v", p, err)
	}
	return filepath.Join(root, "node_modules", string(p[:strings.LastIndex(string(p), "@")]))
}

// Files serves the package's files.
func (p Package) Files(t testing.TB) http.Handler {
	t.Helper()
	return http.FileServer(http.Dir(p.Dir(t)))
}

func (p Package) install() (string, error) {
	return installOnce(string(p), func(folder string) error {
		optional := "--omit=optional"
		if p == Stagehand { // it imports its optional model providers whether or not they are used
			optional = "--include=optional"
		}
		npm := exec.Command("npm", "install", "--prefix", folder, "--save-exact", "--ignore-scripts", optional,
			"--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error", string(p))
		if output, err := npm.CombinedOutput(); err != nil {
			return fmt.Errorf("%w; the tests need Node.js and npm, with its registry in reach\n%s", err, output)
		}
		return nil
	})
}

// installOnce returns a folder that appears whole or not at all, however many test binaries ask at once.
func installOnce(name string, fill func(folder string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	root := filepath.Join(cache, "tabstep", "testapps", strings.ReplaceAll(name, "/", "+"))
	if _, err := os.Stat(root); err == nil {
		return root, nil
	}
	staging := root + ".partial"
	if err := os.MkdirAll(staging, 0o755); err != nil {
		return "", err
	}
	lock, err := filelock.Exclusive(filepath.Dir(root))
	for errors.Is(err, filelock.ErrHeld) {
		time.Sleep(100 * time.Millisecond)
		lock, err = filelock.Exclusive(filepath.Dir(root))
	}
	if err != nil {
		return "", err
	}
	defer lock.Release()
	if _, err := os.Stat(root); err == nil {
		return root, os.RemoveAll(staging)
	}
	if err := fill(staging); err != nil {
		return "", err
	}
	return root, os.Rename(staging, root)
}
