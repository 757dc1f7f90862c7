package page

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
)

// PrepareCheckpoint gives a new context a checkpoint's tab, cookies, storage and
// history. Its player must be serving blank documents. [Context.EnterCheckpoint] comes next.
func (c *Context) PrepareCheckpoint(ctx context.Context, checkpoint *Checkpoint) error {
	c.Checkpoints.setRestoring(true, nil, nil)
	c.mu.Lock()
	c.Tabs.opened = checkpoint.Tab - 1
	c.mu.Unlock()
	t, err := c.Tabs.Open(ctx, true)
	if err != nil {
		return err
	}
	c.mu.Lock()
	c.Tabs.opened = checkpoint.TabsOpened
	c.mu.Unlock()
	defer c.Checkpoints.setRestoring(false, checkpoint.Origins, t)
	if err := c.Storage.SetCookies(ctx, checkpoint.Cookies); err != nil {
		return err
	}
	builder := historyBuilder{tab: t, unseeded: slices.Clone(checkpoint.Origins)}
	if err := builder.build(ctx, checkpoint); err != nil {
		return err
	}
	// What lies under the pointer in the new document is hovered.
	if at := checkpoint.Pointer; at != (dom.Point{}) {
		move := proto.InputDispatchMouseEvent{Type: proto.InputDispatchMouseEventTypeMouseMoved, X: at.X, Y: at.Y}
		c.Held.Note(t.Root.Session, move)
		return t.Root.Start(ctx, move).Wait(nil)
	}
	return nil
}

func (k *Checkpoints) setRestoring(restoring bool, origins []originStorage, t *Tab) {
	if k == nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.restoring = restoring
	k.reset(origins, t)
}

// EnterCheckpoint replaces the last blank document with the checkpoint's own, and returns once that has arrived.
func (c *Context) EnterCheckpoint(ctx context.Context, checkpoint *Checkpoint) error {
	t, trace := c.Tabs.Active(), c.NewTrace()
	trace.Start()
	defer trace.Stop()
	// The answer may be lost with the document.
	t.Root.Start(ctx, historyCall("enter", checkpoint.URL, checkpoint.Referrer, checkpoint.WindowName))
	ctx, cancel := context.WithTimeoutCause(ctx, c.Browser.Options.PageTimeout, errors.New("the checkpoint's page did not load"))
	defer cancel()
	for !slices.ContainsFunc(trace.Activity(t).Arrivals, func(landed Arrival) bool { return landed.Main }) {
		if err := chrome.Sleep(ctx, PollInterval); err != nil {
			return err
		}
	}
	return nil
}

// historyCall runs a function of history.js.
func historyCall(function string, arguments ...any) proto.RuntimeEvaluate {
	encoded, _ := json.Marshal(arguments) // they are strings
	return proto.RuntimeEvaluate{Expression: fmt.Sprintf("(%s).%s(...%s)", script("history"), function, encoded), ReturnByValue: true}
}

// historyBuilder gives a tab its history and storage from blank documents: one for
// each run of entries of one origin, since loading every entry would take a second.
type historyBuilder struct {
	tab      *Tab
	unseeded []originStorage
}

func (b *historyBuilder) build(ctx context.Context, checkpoint *Checkpoint) error {
	// The last entry is a placeholder, which the checkpoint's document replaces.
	entries := slices.Clone(checkpoint.History)
	last := originOf(checkpoint.URL)
	if len(entries) > 0 {
		last = cmp.Or(originOf(entries[len(entries)-1]), last)
	}
	entries = append(entries, last+"/")
	for _, origin := range checkpoint.Origins {
		if !slices.ContainsFunc(entries, func(entry string) bool { return originOf(entry) == origin.Origin }) {
			if err := b.visit(ctx, origin.Origin+"/"); err != nil {
				return err
			}
		}
	}
	var shared []string
	for first := true; len(entries) > 0; first = false {
		length := slices.IndexFunc(entries, func(entry string) bool { return originOf(entry) != originOf(entries[0]) })
		if length < 0 {
			length = len(entries)
		}
		keys, err := b.addRun(ctx, entries[:length], first, length == len(entries))
		if err != nil {
			return err
		}
		shared, entries = append(shared, keys...), entries[length:]
	}
	if len(shared) == 0 {
		return nil
	}
	return b.tab.Root.Start(ctx, proto.PageAddScriptToEvaluateOnNewDocument{Source: historyCall("guard", shared).Expression}).Wait(nil)
}

// addRun adds entries of one origin. It returns the keys of those that share a document.
func (b *historyBuilder) addRun(ctx context.Context, entries []string, first, last bool) (keys []string, err error) {
	if err := b.visit(ctx, entries[0]); err != nil {
		return nil, err
	}
	if first {
		if err := b.tab.Root.Start(ctx, proto.PageResetNavigationHistory{}).Wait(nil); err != nil {
			return nil, err
		}
	}
	if len(entries) == 1 {
		return nil, nil
	}
	if keys, err = ValueOf[[]string](b.tab.Root.Start(ctx, historyCall("push", entries[1:]))); err == nil && last {
		keys = keys[:len(keys)-1]
	}
	return keys, err
}

// visit loads a blank document at an address, and writes its origin's storage if that is still to do.
func (b *historyBuilder) visit(ctx context.Context, address string) error {
	root := b.tab.Root
	navigated, err := proto.PageNavigate{URL: address}.Call(root.In(ctx))
	if err != nil {
		return err
	} else if navigated.ErrorText != "" {
		return fmt.Errorf("%s: %s", address, DescribeNetError(navigated.ErrorText))
	}
	window, err := objectOf(root.Start(ctx, proto.RuntimeEvaluate{Expression: "window"}))
	at := slices.IndexFunc(b.unseeded, func(origin originStorage) bool { return origin.Origin == originOf(address) })
	if err == nil && at >= 0 {
		_, err = ValueOf[struct{}](root.Start(ctx, Invoke("seed", window, b.unseeded[at])))
		b.unseeded = slices.Delete(b.unseeded, at, at+1)
	}
	return err
}
