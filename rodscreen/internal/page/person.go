package page

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/session"
)

// person.js runs in an isolated world, so a page can neither see nor call its binding.
const personWorld, personBinding = "tabstep-person", "tabstepPerson"

// PersonInput is something that a person did in a window. Most fields are reported by person.js.
type PersonInput struct {
	Tab *Tab `json:"-"`
	// Happened is zero if the input was held back from the page.
	Happened time.Time `json:"-"`
	// Source and Node name its element. Node is 0 if that has gone.
	Source proto.TargetTargetID `json:"-"`
	Node   int                  `json:"-"`

	Kind                                session.Kind
	Value, Direction, Answer, Modifiers string
	// AtPoint is set if X and Y are the pointer's place, and ByPoint if that matters more than the element.
	HasElement, InTopFrame, AtPoint, ByPoint bool
	X, Y, ToX, ToY                           int
	// Selector, Label and Password describe the element, in case it goes before it is read.
	Selector, Label string
	Password        bool
}

// personWatch follows a person's input to the live context. Its lock is taken under no other.
type personWatch struct {
	browser *Browser
	life    context.Context
	// inputs gives each input in order, once it is complete. One with no Kind is void.
	inputs chan func() PersonInput

	mu sync.Mutex
	// worlds holds the script's execution contexts in each target that has it.
	worlds map[*Target][]proto.RuntimeExecutionContextID
	// acting is set while tabstep gives input itself.
	acting bool
	// requested holds the address that each tab's page last asked to go to.
	requested map[*Tab]string
}

// FollowPerson reports a person's input to the live context until ctx ends, and then closes the channel.
func (c *Context) FollowPerson(ctx context.Context) <-chan PersonInput {
	b := c.Browser
	const backlog = 256
	w := &personWatch{
		browser: b, life: ctx, inputs: make(chan func() PersonInput, backlog),
		worlds: map[*Target][]proto.RuntimeExecutionContextID{}, requested: map[*Tab]string{},
	}
	context.AfterFunc(ctx, b.Conn.Listen(w.handle))
	c.person.Store(w)
	w.install()
	reports := make(chan PersonInput)
	go func() {
		defer close(reports)
		for {
			select {
			case next := <-w.inputs:
				if input := next(); input.Kind != "" {
					select {
					case reports <- input:
					case <-ctx.Done():
					}
				}
			case <-ctx.Done():
				return
			}
		}
	}()
	return reports
}

// inheritPerson goes on following a person's input in a context that has just gone live.
func (c *Context) inheritPerson() {
	for _, other := range c.Browser.Contexts() {
		if w := other.person.Load(); w != nil {
			c.person.Store(w)
			w.install()
			return
		}
	}
}

// install gives the script to the live context's targets that lack it.
func (w *personWatch) install() {
	var targets []*Target
	for _, c := range w.browser.Contexts() {
		if !c.notLive.Load() {
			targets = append(targets, c.allTargets()...)
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.worlds, func(target *Target, _ []proto.RuntimeExecutionContextID) bool {
		return !slices.Contains(targets, target)
	})
	for _, target := range targets {
		if _, has := w.worlds[target]; !has && target.rendersPage() {
			w.worlds[target] = nil
			target.Start(w.life, proto.RuntimeAddBinding{Name: personBinding, ExecutionContextName: personWorld})
			target.Start(w.life, proto.PageAddScriptToEvaluateOnNewDocument{Source: script("person"), WorldName: personWorld, RunImmediately: true})
		}
	}
}

// OwnInput lets tabstep's own input through to the page, until done is called.
func (c *Context) OwnInput(ctx context.Context) (done func()) {
	w := c.person.Load()
	if w == nil || c.notLive.Load() {
		return func() {}
	}
	// A page with a dialog answers nothing until that has been closed.
	calls, blocked := w.setActing(true), c.Tabs.Active().Status().Obstacle() != nil
	for _, call := range calls {
		if !blocked {
			select {
			case <-call.Done():
			case <-ctx.Done():
			}
		}
	}
	return func() {
		c.Browser.Conn.Flush(ctx)
		w.setActing(false)
	}
}

func (w *personWatch) setActing(acting bool) (calls []*chrome.Pending) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.acting = acting
	for target, worlds := range w.worlds {
		for _, world := range worlds {
			request := proto.RuntimeEvaluate{Expression: fmt.Sprintf("person.passInput(%t)", acting), ContextID: world, Silent: true}
			calls = append(calls, target.WithTimeout(time.Second).Start(w.life, request))
		}
	}
	return calls
}
