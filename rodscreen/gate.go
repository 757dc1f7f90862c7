package rodscreen

import (
	"context"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/session"
)

type (
	netState struct{}
	worldNet struct{}
)

func (s *Screen) prepareGate() (browserArgs []string, err error) { return nil, nil }
func (s *Screen) startGate(context.Context) error                { return nil }
func (s *Screen) shutGate(context.Context)                       {}
func (s *Screen) closeGate()                                     {}
func (s *Screen) gateEvent(chrome.Event, *peer)                  {}

func (w *world) prepareContext(context.Context, *proto.TargetCreateBrowserContext) error { return nil }
func (w *world) contextDisposed()                                                        {}
func (w *world) beforeOrder(context.Context, session.Order) error                        { return nil }
func (w *world) observed()                                                               {}
func (w *world) holding(time.Time) bool                                                  { return false }

func (p *peer) arm(ctx context.Context) { p.Start(ctx, proto.NetworkEnable{}) }
