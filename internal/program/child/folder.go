package child

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tabstep/tabstep/internal/program/shim"
)

var (
	//go:embed preload/preload.cjs
	nodePreload []byte
	//go:embed preload/sitecustomize.py
	pythonPreload []byte
)

// Folder is a private temporary folder with what a program needs to be
// supervised: the browser shim, the preloads, and the file that tells them of a hold.
type Folder struct {
	path     string
	endpoint string

	mu   sync.Mutex
	held bool
}

// NewFolder makes the folder for a program that is to reach the DevTools URL endpoint.
func NewFolder(endpoint string) (*Folder, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	path, err := os.MkdirTemp("", "tabstep-exec-")
	if err != nil {
		return nil, err
	}
	f := &Folder{path: path, endpoint: endpoint}
	// The script holds the endpoint, since a library may give its browser an empty environment.
	script := fmt.Sprintf("#!/bin/sh\nTABSTEP_CDP_URL=%s exec %s %s \"$@\"\n", shellQuote(endpoint), shellQuote(self), shim.Command)
	err = errors.Join(
		os.WriteFile(f.file("chrome"), []byte(script), 0o700),
		os.WriteFile(f.file("preload.cjs"), nodePreload, 0o600),
		os.WriteFile(f.file("sitecustomize.py"), pythonPreload, 0o600),
	)
	if err != nil {
		return nil, errors.Join(err, f.Remove())
	}
	return f, nil
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func (f *Folder) file(name string) string { return filepath.Join(f.path, name) }

// Remove deletes the folder.
func (f *Folder) Remove() error { return os.RemoveAll(f.path) }

// Variables returns what to add to the program's environment, as NAME=VALUE.
// The user's own preloads and paths stay in force.
func (f *Folder) Variables(getenv func(string) string) []string {
	extended := func(name, separator, ours string) string {
		return name + "=" + strings.TrimSuffix(ours+separator+getenv(name), separator)
	}
	variables := []string{
		"TABSTEP_CDP_URL=" + f.endpoint,
		extended("NODE_OPTIONS", " ", "--require "+strconv.Quote(f.file("preload.cjs"))),
		extended("PYTHONPATH", ":", f.path),
		"PYTHONUNBUFFERED=1", // so that output is recorded with the step that it belongs to
		"PUPPETEER_EXECUTABLE_PATH=" + f.file("chrome"),
		"CHROME_PATH=" + f.file("chrome"),
		"BROWSER_USE_DISABLE_EXTENSIONS=1", // it would download extensions that cannot be loaded
	}
	if cmp.Or(getenv("HTTP_PROXY"), getenv("http_proxy"), getenv("ALL_PROXY"), getenv("all_proxy")) != "" {
		direct := strings.TrimSuffix("127.0.0.1,"+cmp.Or(getenv("no_proxy"), getenv("NO_PROXY")), ",")
		variables = append(variables, "NO_PROXY="+direct, "no_proxy="+direct)
	}
	return variables
}

// Preloaded reports whether a process of the program has loaded a preload.
func (f *Folder) Preloaded() bool {
	_, err := os.Stat(f.file("preloaded"))
	return err == nil
}

// SetHeld tells the preloads whether the program waits for the operator.
func (f *Folder) SetHeld(held bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if held == f.held {
		return nil
	}
	f.held = held
	state := "held"
	if !held {
		state = strconv.FormatInt(time.Now().UnixMilli(), 10)
	}
	if err := os.WriteFile(f.file("hold.new"), []byte(state), 0o600); err != nil {
		return err
	}
	return os.Rename(f.file("hold.new"), f.file("hold"))
}
