package mcpscreen

import (
	"context"
	"fmt"
	"regexp"
	"strconv"

	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

func devTools() backend {
	return backend{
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
		perform: performWithDevTools,
	}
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
	if len(g.Modifiers) > 0 && g.Kind != session.Press {
		return lacks(DevTools, "hold a key during "+string(g.Kind), useCDP)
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
		tool, arguments, err := byUID(parseSnapshot(DevTools, text, devToolsNode, "focused"), g)
		if err != nil {
			return err
		}
		return do(tool, arguments)
	case session.Scroll:
		return lacks(DevTools, "turn the mouse wheel", "use scroll_to with an element, or press PageDown")
	}
	return lacks(DevTools, "do "+string(g.Kind), useCDP)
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
