package session

import (
	"context"
	"errors"
	"net/netip"
)

// Inspect rebuilds the page that a fork with this config would start on, and
// leaves it cut off from every server. It calls no agent and commits nothing.
// The caller closes config.Screen, which ends the page, whatever Inspect returns.
//
// If afterStep is not nil, every step is done again, and it is called with the
// page at the start (step 0), after each step that acts or waits, and at the end.
func Inspect(ctx context.Context, config Config, afterStep func(StepID, Rebuild) error) (Rebuild, Comparison, error) {
	if config.Past == nil {
		return nil, Comparison{}, errors.New("only a stored run can be inspected; set Config.Past")
	}
	s, err := New(config)
	if err != nil {
		return nil, Comparison{}, err
	}
	recording, target := config.Past.Recording, config.ForkAt
	if config.ForkAfter != 0 {
		recording, target = recording.withStepAfter(config.ForkAfter)
	}
	if err := config.Screen.Open(ctx, "", closedGate{}); err != nil {
		return nil, Comparison{}, err
	}
	config.Screen.Freeze()
	s.state.update(func(st *liveState) { st.rewind = &RewindProgress{Step: target} })
	rebuilder := s.loop.rewinder.rebuilder
	plan, err := rebuilder.plan(ctx, recording, target)
	if err != nil {
		return nil, Comparison{}, err
	}
	if afterStep != nil {
		plan.afterStep = func(step *Step, page Rebuild) error {
			if step == nil {
				return afterStep(0, page)
			}
			return afterStep(step.ID, page)
		}
	}
	page, err := rebuilder.carryOut(ctx, plan)
	if err == nil && afterStep != nil {
		// The page may have gone on by itself after the last step that acted.
		err = afterStep(plan.target.Parent, page.Rebuild)
	}
	if err != nil {
		return nil, Comparison{}, err
	}
	comparison, _ := page.comparison()
	return page.Rebuild, comparison, nil
}

var errOffline = errors.New("an inspected page reaches no server")

// closedGate lets nothing out, and keeps nothing.
type closedGate struct{}

func (closedGate) Admit(context.Context, Request) error   { return errOffline }
func (closedGate) AdmitHost(string, netip.AddrPort) error { return errOffline }
func (closedGate) Log(Event)                              {}
func (closedGate) Taping() bool                           { return false }
func (closedGate) Tape(TapeEntry)                         {}
