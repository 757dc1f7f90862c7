package input

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/internal/guest"
	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/rodscreen/internal/page"
	"github.com/tabstep/tabstep/session"
)

// Driver carries out actions in one browser context. Its methods are called from one goroutine at a time.
type Driver struct {
	Context *page.Context
	// executor returns the executor that sends input in our place, or nil.
	executor func() Executor
	// delegation is that executor's connection to a tab.
	delegation *delegation
	// located is the snapshot in which a target was last looked for.
	located *dom.Page
	// guest, if not nil, gives the input of Do and Redo; see guest.go.
	guest guest.Next
}

// NewDriver returns a driver that asks executor, at each action, who is to send the input.
func NewDriver(c *page.Context, executor func() Executor) *Driver {
	return &Driver{Context: c, executor: executor}
}

func (d *Driver) assemble(t *page.Tab, order session.Order) *stages {
	c := d.Context
	s := &step{
		Action: order.Action, order: order, browser: c.Browser, context: c, trace: c.NewTrace(),
		tab: t, first: t, url: t.Status().URL, from: t.Pointer(),
	}
	a := &stages{step: s, sender: &sender{step: s, started: time.Now()}}
	a.delegator = &delegator{step: s, sender: a.sender, driver: d}
	a.settler = &settler{step: s, sender: a.sender}
	a.keyboard = &keyboard{s, a.sender, a.delegator}
	lists := &dropDown{s, a.sender, a.delegator}
	a.mouse = &mouse{s, a.sender, a.delegator, a.keyboard, lists}
	a.aimer = &aimer{s, a.sender, a.mouse}
	a.typist = &typist{step: s, sender: a.sender, keyboard: a.keyboard}
	a.filler = &filler{s, a.sender, a.typist, a.mouse, lists}
	a.navigator = &navigator{s, a.sender, a.delegator, a.settler}
	a.inspector = &inspector{s, a.sender, a.aimer}
	return a
}

// prepare brings the order's tab to the front.
func (d *Driver) prepare(ctx context.Context, order session.Order) (*stages, error) {
	c := d.Context
	c.Observer.KeepFrame(nil)
	t, err := c.Tabs.For(ctx, order.Action)
	if err != nil {
		return nil, err
	}
	if t != c.Tabs.Active() && order.Action.Kind != session.CloseTab {
		if dialog := c.Tabs.Active().Status().Dialog; dialog != nil && !c.Browser.Options.Pinned {
			return nil, c.Health.Explain(ctx, c.Tabs.Active(), page.ErrDialog)
		}
		if err := c.Tabs.Activate(ctx, t); err != nil {
			return nil, err
		}
	}
	c.GateUserTabs()
	return d.assemble(t, order), nil
}

// Do carries out an order, waits for the page, and says what happened.
func (d *Driver) Do(ctx context.Context, order session.Order) (session.Outcome, error) {
	if d.guest != nil {
		return d.doAsGuest(ctx, order, true)
	}
	a, err := d.prepare(ctx, order)
	if err != nil {
		return session.Outcome{}, err
	}
	if a.Kind.Passive() && a.Kind != session.Wait {
		text, err := a.inspector.inspect(ctx)
		return session.Outcome{Text: text}, err
	}
	a.settler.reports = true
	defer a.settler.stopTracing()
	defer a.typist.end()
	text, err := a.perform(ctx, true)
	if err != nil {
		return session.Outcome{}, err
	}
	if err := a.settler.wait(ctx); err != nil {
		return session.Outcome{}, a.failedAfter(ctx, text, err)
	}
	mistyped := a.typist.verdict(ctx, a.settler.seen.mutated)
	a.typist.noteEffects()
	outcome, err := a.settler.report(ctx, text)
	if err == nil && mistyped != nil {
		outcome.Text, err = "", mistyped
	}
	return outcome, err
}

// Redo gives an order's input and does not wait for what follows.
func (d *Driver) Redo(ctx context.Context, order session.Order) error {
	if d.guest != nil {
		_, err := d.doAsGuest(ctx, order, false)
		return err
	}
	a, err := d.prepare(ctx, order)
	if err != nil || a.Kind.Passive() {
		return err
	}
	defer a.settler.stopTracing()
	defer a.typist.end()
	if _, err := a.perform(ctx, false); err != nil {
		return err
	}
	return a.settler.followNewTab(ctx)
}

// Load opens the start URL in the active tab, and lets it settle.
func (d *Driver) Load(ctx context.Context, url string) error {
	a, err := d.visit(ctx, url)
	defer a.settler.stopTracing()
	if err != nil {
		return err
	}
	// A page that loads and then hangs or crashes is for the first frame to show.
	_ = a.settler.wait(ctx)
	return d.Context.Health.Fatal(ctx)
}

// OpenURL is Load without the wait: it returns once the document has arrived.
func (d *Driver) OpenURL(ctx context.Context, url string) error {
	a, err := d.visit(ctx, url)
	a.settler.stopTracing()
	return err
}

// visit returns once the start URL's document has arrived. The caller ends the
// result, which is never nil, with stopTracing.
func (d *Driver) visit(ctx context.Context, url string) (*stages, error) {
	a := d.assemble(d.Context.Tabs.Active(), session.Order{Action: session.Action{Kind: session.Navigate, Value: url}})
	a.sender.opening = true
	if url == "" || url == page.BlankURL {
		return a, nil
	}
	_, err := a.perform(ctx, false)
	if errors.As(err, new(session.Miss)) {
		return a, fmt.Errorf("the start page: %v; check the URL, and that its server is running", err) //nolint:errorlint // this is no Miss
	} else if err == nil {
		forgetBlankPage(ctx, a.tab)
	}
	return a, err
}

// forgetBlankPage takes the tab's first, blank page out of its history. The
// browser refuses that until it has finished committing the new document.
func forgetBlankPage(ctx context.Context, t *page.Tab) {
	const patience = time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for chrome.IsRefusal(t.Root.Start(ctx, proto.PageResetNavigationHistory{}).Wait(nil)) {
		if chrome.Sleep(ctx, page.PollInterval) != nil {
			return
		}
	}
}
