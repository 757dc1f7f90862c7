package agent

import (
	"fmt"

	"github.com/tabstep/tabstep/session"
)

// NewModel returns the agent for a model. It dials nothing, and an error is the user's to fix.
func NewModel(options Options) (session.Agent, error) {
	return nil, fmt.Errorf("unknown model %q", options.Model)
}
