// Package rodscreen holds the browser backend's place until that package is on main.
package rodscreen

import (
	"errors"
	"time"

	"github.com/tabstep/tabstep/session"
)

type Options struct {
	Browser, CDP, StorageState, DownloadDir string
	Headful, NoSandbox                      bool
	Width, Height                           int
	PageTimeout                             time.Duration
}

var ErrNoBrowser = errors.New("this build has no browser backend; use --backend fake")

func New(Options) (session.Screen, error) { return nil, ErrNoBrowser }
func FindBrowser(string) (string, error)  { return "", ErrNoBrowser }
