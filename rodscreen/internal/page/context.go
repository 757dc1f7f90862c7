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
	Reader  *Reader
	// Checkpoints is nil where none are kept.
	Checkpoints *Checkpoints
	// crashed ends when a renderer of the context first crashes.
	crashed   context.Context
	noteCrash context.CancelFunc
	// notLive is set while the context is not the live one. It then logs
	// nothing and saves no download.
	notLive atomic.Bool
	// person is nil unless a person's input is followed. It passes to the next live context.
	person atomic.Pointer[personWatch]

	// mu guards what events change, here and in the context's tabs, targets and trace.
	mu           sync.Mutex
	seeding      bool // its storage is being written, in a tab that is no part of the run
	targets      map[proto.TargetSessionID]*Target
	frames       map[proto.PageFrameID]*Tab
	origins      map[string]bool // those that may store something
	tabs         []*Tab
	active       *Tab
	opened       int  // tabs so far, which numbers them alike in every rebuild
	maybeCovered bool // a new tab may have come in front of the active one
	traffic      traffic
	downloads    map[string]*Download
	console      backlog
	// trace collects what follows the action under way; nil between actions.
	trace *Trace
	// interrupt ends the operation under way when its page can no longer answer.
	interrupt context.CancelCauseFunc

	Held *HeldInput
	// prepared is the frame that the last action ended on, until it is observed.
	prepared   *session.Frame
	preparedAt time.Time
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
	c := &Context{
		Browser: b, seeding: true, Held: &HeldInput{}, traffic: newTraffic(), downloads: map[string]*Download{}, origins: map[string]bool{},
		targets: map[proto.TargetSessionID]*Target{}, frames: map[proto.PageFrameID]*Tab{},
	}
	c.Reader = &Reader{c}
	c.crashed, c.noteCrash = context.WithCancel(context.Background())
	c.notLive.Store(true)
	var err error
	c.Network, err = b.network.NewContext(network.ContextConfig{Existing: config.Existing, Player: config.Player, ReleaseInput: c.Held.releaseAll})
	if err != nil {
		return nil, err
	}
	var stored storageState
	_ = json.Unmarshal(config.Storage, &stored) // it is empty, or was checked when it was read
	for _, saved := range stored.Origins {
		c.noteOrigin(saved.Origin)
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
		c.routeDownloads(ctx)
	}
	b.mu.Lock()
	b.contexts = append(b.contexts, c)
	b.mu.Unlock()
	if err := c.seed(ctx, config.Storage); err != nil {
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
		c.routeDownloads(c.Browser.Life)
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

// AllTabs returns the open tabs, oldest first.
func (c *Context) AllTabs() []*Tab {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.tabs)
}

// ActiveTab returns the tab that actions go to. It may have closed.
func (c *Context) ActiveTab() *Tab {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.active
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
