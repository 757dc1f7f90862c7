package page

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/network"
	"github.com/tabstep/tabstep/rodscreen/internal/tape"
	"github.com/tabstep/tabstep/session"
)

// Context is one browser context with its tabs. A rewind builds a second one
// beside the live one, and swaps it in.
type Context struct {
	Browser *Browser
	// ID is empty for the user's own context in an attached browser.
	ID      proto.BrowserBrowserContextID
	Network *network.Context

	// Each part has one job, and is never nil.
	Tabs      *Tabs
	Reader    *Reader
	Observer  *Observer
	Storage   *Storage
	Traffic   *Traffic
	Downloads *Downloads
	Health    *Health
	Held      *HeldInput
	// Checkpoints is nil where none are kept.
	Checkpoints *Checkpoints

	// notLive is set while the context is not the live one. It then logs
	// nothing and saves no download.
	notLive atomic.Bool
	// person is nil unless a person's input is followed. It passes to the next live context.
	person atomic.Pointer[personWatch]

	// mu guards what events change, here and in the context's parts, tabs, targets and trace.
	mu      sync.Mutex
	seeding bool // its storage is being written, in a tab that is no part of the run
	targets map[proto.TargetSessionID]*Target
	frames  map[proto.PageFrameID]*Tab
	console backlog
	// trace collects what follows the action under way; nil between actions.
	trace *Trace
}

// ContextConfig says what a new context starts with.
type ContextConfig struct {
	// Existing uses the user's own context in an attached browser, instead of making one.
	Existing bool
	// Storage is a storage state, as JSON. It may be empty.
	Storage []byte
	// Player, if not nil, stands in for the network.
	Player *tape.Player
}

// NewContext opens a context that has no tab and is not live yet.
func (b *Browser) NewContext(ctx context.Context, config ContextConfig) (*Context, error) {
	c := &Context{Browser: b, seeding: true, Held: &HeldInput{}, targets: map[proto.TargetSessionID]*Target{}, frames: map[proto.PageFrameID]*Tab{}}
	c.Tabs, c.Reader, c.Observer = &Tabs{context: c}, &Reader{c}, &Observer{context: c}
	c.Storage = &Storage{context: c, origins: map[string]bool{}}
	c.Downloads = &Downloads{context: c, open: map[string]*Download{}}
	c.Traffic, c.Health = newTraffic(c), newHealth(c)
	c.notLive.Store(true)
	var err error
	c.Network, err = b.network.NewContext(network.ContextConfig{Existing: config.Existing, Player: config.Player, ReleaseInput: c.Held.releaseAll})
	if err != nil {
		return nil, err
	}
	var stored storageState
	_ = json.Unmarshal(config.Storage, &stored) // it is empty, or was checked when it was read
	for _, saved := range stored.Origins {
		c.Storage.noteOrigin(saved.Origin)
	}
	c.Checkpoints = newCheckpoints(c, config.Storage)
	if err := c.create(ctx, config); err != nil {
		c.Dispose(b.Life)
		return nil, err
	}
	return c, nil
}

func (c *Context) create(ctx context.Context, config ContextConfig) error {
	b := c.Browser
	if !config.Existing {
		request := proto.TargetCreateBrowserContext{DisposeOnDetach: true}
		c.Network.UseProxy(&request)
		created, err := request.Call(b.Conn.Browser().In(ctx))
		if err != nil {
			return fmt.Errorf("open a browser context: %w", err)
		}
		c.ID = created.BrowserContextID
		c.Downloads.route(ctx)
	}
	b.mu.Lock()
	b.contexts = append(b.contexts, c)
	b.mu.Unlock()
	if err := c.Storage.seed(ctx, config.Storage); err != nil {
		return fmt.Errorf("load --storage-state: %w", err)
	}
	c.mu.Lock()
	c.seeding = false
	c.mu.Unlock()
	return nil
}

// SetLive says whether what happens in the context is part of the run.
func (c *Context) SetLive(live bool) {
	if c.notLive.Store(!live); live {
		c.Downloads.route(c.Browser.Life)
		c.inheritPerson()
	}
}

// AdmitInput runs send, which must not block, unless the run is stopped.
func (c *Context) AdmitInput(send func()) error {
	c.GateUserTabs()
	return c.Network.AdmitInput(send)
}

// Dispose closes the context with all its tabs. The user's own context is left open.
func (c *Context) Dispose(ctx context.Context) {
	b, gone := c.Browser, false
	if c.ID != "" {
		gone = proto.TargetDisposeBrowserContext{BrowserContextID: c.ID}.Call(b.Conn.Browser().In(ctx)) == nil
		b.Conn.Flush(ctx)
	}
	b.mu.Lock()
	b.contexts = slices.DeleteFunc(b.contexts, func(other *Context) bool { return other == c })
	b.mu.Unlock()
	c.Network.Close(gone)
}

func (c *Context) allTargets() []*Target {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Values(c.targets))
}

func (c *Context) tabOfFrame(id proto.PageFrameID) *Tab {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.frames[id]
}

func (c *Context) log(event session.Event) {
	if !c.notLive.Load() {
		c.Browser.log(event)
	}
}

// PollInterval is the pause between two looks at state that events change.
const PollInterval = 5 * time.Millisecond
