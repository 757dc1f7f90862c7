package mcpscreen

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

func playwright() *backend {
	return &backend{
		name:    Playwright,
		program: "@playwright/mcp/cli.js",
		flags: []string{
			"--caps", "vision", "--snapshot-mode", "none", "--codegen", "none", "--no-webmcp", "--ignore-roots",
			"--timeout-settle", "0", "--timeout-action", "60000", "--idle-timeout", "0",
		},
		// It opens a Unix socket, whose path must be short however deep its home lies.
		env:    []string{"PWTEST_SOCKETS_DIR=."},
		config: func(endpoint string) string { return `{"browser":{"cdpEndpoint":` + quoteJSON(endpoint) + `}}` },
		connect: func(ctx context.Context, c *child) error {
			return c.do(ctx, "browser_tabs", fields{"action": "list"})
		},
		lacks:   playwrightLacks,
		perform: performWithPlaywright,
	}
}

func playwrightLacks(action session.Action) (what, instead string) {
	_, clicks := clickOf(action.Kind)
	holdsKeys := action.Kind == session.Press || (clicks == 1 || clicks == 2) && action.X == nil
	switch {
	case action.Kind == session.HoldKey:
		return "hold a key down", useCDP
	case action.Modifiers != "" && !holdsKeys:
		return "hold modifiers, except for a key or a click on a named element", useCDP
	case action.IsHistory() && action.Value == "forward":
		return "go forward", "navigate to the page's URL instead"
	}
	return "", ""
}

func performWithPlaywright(ctx context.Context, c *child, g rodscreen.Gesture) error {
	at := fields{"x": g.At.X, "y": g.At.Y}
	moveThen := func(tool string, arguments fields) error {
		if err := c.do(ctx, "browser_mouse_move_xy", at); err != nil {
			return err
		}
		return c.do(ctx, tool, arguments)
	}
	button, clicks := clickOf(g.Kind)
	switch {
	case clicks > 0 && len(g.Modifiers) > 0:
		return clickWithModifiers(ctx, c, g)
	case clicks > 0:
		return c.do(ctx, "browser_mouse_click_xy", fields{"x": g.At.X, "y": g.At.Y, "button": button, "clickCount": clicks})
	case g.Kind == session.Press:
		return c.do(ctx, "browser_press_key", fields{"key": chord(g)})
	}
	switch g.Kind {
	case session.Hover:
		return c.do(ctx, "browser_mouse_move_xy", at)
	case session.MouseDown:
		return moveThen("browser_mouse_down", fields{})
	case session.MouseUp:
		return moveThen("browser_mouse_up", fields{})
	case session.Scroll:
		return moveThen("browser_mouse_wheel", fields{"deltaX": g.To.X, "deltaY": g.To.Y})
	case session.Drag:
		return c.do(ctx, "browser_mouse_drag_xy", fields{"startX": g.At.X, "startY": g.At.Y, "endX": g.To.X, "endY": g.To.Y})
	case session.Type:
		// The root cannot take the focus, so the keys go to the element that has
		// it, in whatever frame or shadow root.
		return c.do(ctx, "browser_type", fields{"target": ":root", "text": g.Text, "slowly": true})
	case session.Select:
		return selectWithPlaywright(ctx, c, g.Text)
	case session.Navigate:
		switch g.Text {
		case "back":
			return c.do(ctx, "browser_navigate_back", fields{})
		case "reload": // It has no tool for that, but a broken page needs it.
			return errors.ErrUnsupported
		}
		return c.do(ctx, "browser_navigate", fields{"url": g.Text})
	}
	return errors.ErrUnsupported
}

// clickOf returns no clicks for a kind that is none.
func clickOf(kind session.Kind) (button string, clicks int) {
	switch kind {
	case session.Click:
		return "left", 1
	case session.DoubleClick:
		return "left", 2
	case session.TripleClick:
		return "left", 3
	case session.RightClick:
		return "right", 1
	case session.MiddleClick:
		return "middle", 1
	}
	return "", 0
}

// chord writes a key with its modifiers as both backends read it.
func chord(g rodscreen.Gesture) string {
	key := g.Text
	if key == " " {
		key = "Space"
	}
	if len(g.Modifiers) == 0 {
		return key
	}
	return strings.Join(g.Modifiers, "+") + "+" + key
}

// playwrightNode matches a snapshot's line, such as `- combobox "City" [active] [ref=f1e3]:`.
var playwrightNode = regexp.MustCompile(`(?m)^\s*- '?(?P<role>\w+)(?: "(?P<name>(?:[^"\\\n]|\\.)*)")?(?P<state>(?: \[[^\]\n]*\])*?) \[ref=(?P<id>\w+)\]`)

func playwrightSnapshot(ctx context.Context, c *child) (snapshot, error) {
	text, err := c.call(ctx, "browser_snapshot", fields{})
	return parseSnapshot(text, playwrightNode, "[active]"), err
}

// clickWithModifiers needs a ref: the tool that takes a point holds no keys.
func clickWithModifiers(ctx context.Context, c *child, g rodscreen.Gesture) error {
	button, clicks := clickOf(g.Kind)
	page, err := playwrightSnapshot(ctx, c)
	if err != nil {
		return err
	}
	ref, err := page.only(g.Element)
	if err != nil {
		return err
	}
	return c.do(ctx, "browser_click", fields{"target": ref, "button": button, "doubleClick": clicks == 2, "modifiers": g.Modifiers})
}

func selectWithPlaywright(ctx context.Context, c *child, label string) error {
	page, err := playwrightSnapshot(ctx, c)
	if err != nil {
		return err
	}
	ref, err := page.focusedList()
	if err != nil {
		return err
	}
	return c.do(ctx, "browser_select_option", fields{"target": ref, "values": []string{label}})
}
