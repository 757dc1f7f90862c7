package cli

import (
	"errors"

	"github.com/tabstep/tabstep/internal/fakescreen"
	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

// addScreen gives config the screen of its run's backend. It starts nothing.
func (a *app) addScreen(config *session.Config, browser rodscreen.Options) (err error) {
	switch config.Run.Backend {
	case backendFake:
		config.Screen = fakescreen.New()
	case backendCDP:
		config.Screen, err = rodscreen.New(browser)
	default:
		err = errors.New("use --backend cdp or fake")
	}
	if errors.Is(err, rodscreen.ErrNoBrowser) {
		return err
	}
	return badUsage(err)
}
