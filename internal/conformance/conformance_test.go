package conformance_test

import (
	"testing"

	"github.com/tabstep/tabstep/internal/conformance"
	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

func TestCDPBackend(t *testing.T) {
	conformance.Run(t, conformance.Backend{New: func(t *testing.T, setup conformance.Setup) session.Screen {
		screen, err := rodscreen.New(rodscreen.Options{Browser: setup.Browser, DownloadDir: setup.DownloadDir, PageTimeout: setup.PageTimeout})
		if err != nil {
			t.Fatal(err)
		}
		return screen
	}})
}
