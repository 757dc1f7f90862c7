package mcpscreen

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

func devTools() *backend {
	return &backend{
		name:    DevTools,
		program: "chrome-devtools-mcp/out/Default/gen/src/bin/chrome-devtools-mcp.js",
		flags: []string{
			"--experimentalVision", "--no-usage-statistics", "--no-performance-crux", "--no-javascript-evaluation",
			"--no-file-navigations", "--no-source-maps", "--no-category-emulation", "--no-category-performance",
			"--no-category-network", "--no-category-memory",
		},
		env: []string{
			"CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS=1", "CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS=1",
			"CHROME_DEVTOOLS_MCP_NO_CONFIG_DISCOVERY=1",
		},
		config:  func(endpoint string) string { return `{"wsEndpoint":` + quoteJSON(endpoint) + `}` },
		connect: findDevToolsPage,
		lacks:   devToolsLacks,
		perform: performWithDevTools,
	}
}

func devToolsLacks(action session.Action) (what, instead string) {
	if action.Modifiers != "" && action.Kind != session.Press {
		return "hold modifiers, except for a key", useCDP
	}
	switch action.Kind {
	case session.TripleClick, session.RightClick, session.MiddleClick, session.MouseDown, session.MouseUp, session.HoldKey:
		return "do " + string(action.Kind), useCDP
	case session.Hover, session.MouseMove, session.Drag:
		if action.X != nil || action.To != nil && action.To.X != nil {
			return "do " + string(action.Kind) + " with x and y", "name an element instead"
		}
	case session.Scroll:
		if !action.Place().IsZero() {
			return "turn the mouse wheel over an element", "use scroll_to, or scroll the page without a target"
		}
	}
	return "", ""
}

// listedPage matches a line of list_pages, such as `1: Shop (http://shop.test/) [selected]`.
var listedPage = regexp.MustCompile(`(?m)^(\d+): `)

func findDevToolsPage(ctx context.Context, c *child) error {
	text, err := c.call(ctx, "list_pages", fields{})
	if err != nil {
		return err
	}
	match := listedPage.FindStringSubmatch(text)
	if match == nil {
		return fmt.Errorf("list_pages shows no page: %s", firstLine(text))
	}
	c.pageID, err = strconv.Atoi(match[1])
	return err
}

func performWithDevTools(ctx context.Context, c *child, g rodscreen.Gesture) error {
	do := func(tool string, arguments fields) error {
		arguments["pageId"] = c.pageID
		return c.do(ctx, tool, arguments)
	}
	switch g.Kind {
	case session.Click, session.DoubleClick:
		return do("click_at", fields{"x": g.At.X, "y": g.At.Y, "dblClick": g.Kind == session.DoubleClick})
	case session.Type:
		return do("type_text", fields{"text": g.Text})
	case session.Press:
		return do("press_key", fields{"key": chord(g)})
	case session.Navigate:
		if (session.Action{Kind: session.Navigate, Value: g.Text}).IsHistory() {
			return do("navigate_page", fields{"type": g.Text})
		}
		return do("navigate_page", fields{"type": "url", "url": g.Text})
	case session.Hover, session.Drag, session.Select:
		text, err := c.call(ctx, "take_snapshot", fields{"pageId": c.pageID})
		if err != nil {
			return err
		}
		tool, arguments, err := byUID(parseSnapshot(text, devToolsNode, "focused"), g)
		if err != nil {
			return err
		}
		return do(tool, arguments)
	}
	return errors.ErrUnsupported
}

// devToolsNode matches a snapshot's line, such as `uid=1_4 combobox "City" focusable focused value="Oslo"`.
var devToolsNode = regexp.MustCompile(`(?m)^\s*uid=(?P<id>\w+) (?P<role>\w+)(?: "(?P<name>[^\n]*?)")?(?P<state>(?: \w+(?:="[^\n]*?")?)*)$`)

// byUID chooses the tool for a gesture that takes elements instead of points.
func byUID(page snapshot, g rodscreen.Gesture) (tool string, arguments fields, err error) {
	if g.Kind == session.Select {
		uid, err := page.focusedList()
		return "fill", fields{"uid": uid, "value": g.Text}, err
	}
	uid, err := page.only(g.Element)
	if err != nil || g.Kind == session.Hover {
		return "hover", fields{"uid": uid}, err
	}
	drop, err := page.only(g.Drop)
	return "drag", fields{"from_uid": uid, "to_uid": drop}, err
}
