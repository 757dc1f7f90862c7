package input

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/page"
	"github.com/tabstep/tabstep/session"
)

// navigator carries out the actions that need no element: on pages, tabs and dialogs, and waiting.
type navigator struct {
	*step
	sender    *sender
	delegator *delegator
	settler   *settler
}

func (n *navigator) navigate(parent context.Context) (string, error) {
	c, t := n.context, n.tab
	ctx := parent
	if status := t.Status(); status.Closed || status.Dialog != nil {
		return "", c.Health.Explain(ctx, t, status.Obstacle())
	} else if !status.Crashed {
		var done func()
		ctx, done = c.Health.WhileResponsive(parent, t)
		defer done()
	}
	n.trace.ExpectNavigation()
	switch n.Value {
	case "reload":
		return "Reloaded.", n.sendNavigation(ctx, proto.PageReload{})
	case "back", "forward":
		return n.travel(ctx)
	}
	result, err := n.goTo(ctx)
	switch {
	case page.IsDialog(err):
		return "Started to navigate to " + n.Value + ".", err
	case err != nil:
		return "", err
	case result.ErrorText != "" && !result.IsDownload:
		_ = n.settler.wait(ctx) // let the error page arrive, so that the next frame shows it
		return "", page.Missf("%s could not be loaded: %s", n.Value, page.DescribeNetError(result.ErrorText))
	}
	return "Navigated.", nil
}

func (n *navigator) travel(ctx context.Context) (string, error) {
	history, err := proto.PageGetNavigationHistory{}.Call(n.tab.Root.In(ctx))
	if err != nil {
		return "", err
	}
	to := history.CurrentIndex + 1
	if n.Value == "back" {
		to = history.CurrentIndex - 1
	}
	if to < 0 || to >= len(history.Entries) {
		return "", page.Missf("this tab has no page to go %s to", n.Value)
	}
	// A user's own tab may have local files and the browser's settings in its history.
	if url := history.Entries[to].URL; !strings.HasPrefix(url, "http") && url != page.BlankURL {
		return "", page.Missf("the page to go %s to is not a web page", n.Value)
	}
	return "Went " + n.Value + ".", n.sendNavigation(ctx, proto.PageNavigateToHistoryEntry{EntryID: history.Entries[to].ID})
}

func (n *navigator) answerDialog(ctx context.Context) (string, error) {
	dialog := n.tab.Status().Dialog
	if dialog == nil {
		return "", session.Miss("no alert, confirm or prompt is open; a dialog that is part of the page is closed by clicking its buttons")
	}
	answer := proto.PageHandleJavaScriptDialog{Accept: n.Value == "accept", PromptText: cmp.Or(n.Answer, dialog.Default)}
	if answer.Accept && dialog.Type == "beforeunload" {
		n.trace.ExpectNavigation()
	}
	if err := n.sender.send(ctx, n.tab.Root.Session, answer); err != nil {
		return "", err
	}
	n.trace.Note("The dialog closed.")
	if answer.Accept {
		return "Accepted " + page.DescribeDialog(dialog) + ".", nil
	}
	return "Dismissed " + page.DescribeDialog(dialog) + ".", nil
}

func (n *navigator) wait(ctx context.Context) (string, error) {
	if n.Until == "" {
		seconds := n.Number(1)
		return fmt.Sprintf("Waited %gs.", seconds), chrome.Sleep(ctx, time.Duration(seconds*float64(time.Second)))
	}
	limit := time.Duration(n.Number(10) * float64(time.Second))
	for {
		t, err := n.context.Tabs.Front(ctx)
		if err != nil {
			return "", err
		}
		calm, done := n.context.Health.WhileResponsive(ctx, t)
		snapshot, err := t.Read(calm)
		done()
		switch {
		case err == nil && snapshot.Shows(n.Until):
			return page.Quote(n.Until) + " is on the page.", nil
		case err != nil && !chrome.IsRefusal(err) && t.Status().PendingURL == "":
			return "", n.context.Health.ExplainAndRecover(ctx, t, err)
		case n.context.Network.Holding(n.sender.started):
			n.sender.heldAt = time.Now()
		case n.sender.waited(n.sender.started) >= limit:
			return "", page.Missf("%s did not appear within %s", page.Quote(n.Until), limit)
		}
		if err := chrome.Sleep(ctx, 100*time.Millisecond); err != nil {
			return "", err
		}
	}
}

// sendNavigation sends a reload or a move through the history.
func (n *navigator) sendNavigation(ctx context.Context, request proto.Request) error {
	if handled, err := n.delegator.delegate(ctx, Gesture{Kind: session.Navigate, Text: n.Value}); handled {
		return err
	}
	return n.sender.send(ctx, n.tab.Root.Session, request)
}

// navigation is the browser's answer to Page.navigate.
type navigation struct {
	ErrorText  string
	IsDownload bool
}

// goTo navigates to the action's URL.
func (n *navigator) goTo(ctx context.Context) (result navigation, err error) {
	if handled, err := n.delegator.delegate(ctx, Gesture{Kind: session.Navigate, Text: n.Value}); handled {
		_ = json.Unmarshal(n.delegator.relayed.Answer, &result) // Without an answer there is an error.
		return result, err
	}
	call, err := n.sender.ask(ctx, n.tab.Root.Session, proto.PageNavigate{URL: n.Value})
	if err == nil {
		err = call.Wait(&result)
	}
	return result, err
}

func (n *navigator) newTab(ctx context.Context) (string, error) {
	if err := n.context.AdmitInput(func() {}); err != nil {
		return "", err
	}
	t, err := n.context.Tabs.Open(ctx, !n.browser.Options.Pinned)
	if err != nil {
		return "", err
	}
	n.tab = t
	return fmt.Sprintf("Opened the blank tab %s.", t.ID), nil
}

func (n *navigator) closeTab(ctx context.Context) (string, error) {
	c := n.context
	if len(c.Tabs.All()) == 1 {
		return "", page.Missf("tab %s is the only one; open another before closing it", n.tab.ID)
	}
	if err := n.sender.send(ctx, c.Browser.Conn.Browser(), proto.TargetCloseTarget{TargetID: n.tab.Root.TargetID}); err != nil {
		return "", err
	}
	for deadline := time.Now().Add(c.Browser.Options.PageTimeout); !n.tab.Status().Closed; {
		if time.Now().After(deadline) {
			return "", page.Missf("tab %s did not close", n.tab.ID)
		}
		if err := chrome.Sleep(ctx, page.PollInterval); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("Closed tab %s.", n.tab.ID), nil
}
