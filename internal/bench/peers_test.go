package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tabstep/tabstep/internal/testapps"
)

// timed repeats a step, and returns how long each took.
func timed(count int, step func()) (times []float64) {
	for range count {
		started := time.Now()
		step()
		times = append(times, since(started))
	}
	return times
}

// sawClicks makes sure that a peer did the work that was timed.
func (u *user) sawClicks(snapshot string, count int) {
	u.Helper()
	if !strings.Contains(snapshot, fmt.Sprint("Added ", count)) {
		u.Fatalf("after %d clicks the page is\n%s", count, snapshot)
	}
}

// playwrightClicks times Playwright MCP's click and screenshot, with its default settings.
func (u *user) playwrightClicks(url string, count int) []float64 {
	server := u.command("node", filepath.Join(testapps.PlaywrightMCP.Dir(u), "cli.js"),
		"--headless", "--isolated", "--no-sandbox", "--executable-path", u.browser, "--viewport-size", "1280x720")
	client, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(u.Context(), &mcp.CommandTransport{Command: server}, nil)
	check(u, err)
	defer func() { _ = client.Close() }() // it waits for the server, whose exit code is no concern
	call := func(tool string, arguments map[string]string) (text string) {
		result, err := client.CallTool(u.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
		check(u, err)
		for _, content := range result.Content {
			if part, isText := content.(*mcp.TextContent); isText {
				text += part.Text
			}
		}
		if result.IsError {
			u.Fatalf("%s: %s", tool, text)
		}
		return text
	}
	call("browser_navigate", map[string]string{"url": url})
	times := timed(count, func() {
		call("browser_click", map[string]string{"target": "#add"})
		call("browser_take_screenshot", map[string]string{"type": "png"})
	})
	u.sawClicks(call("browser_snapshot", map[string]string{}), count)
	call("browser_close", map[string]string{})
	return times
}

// agentBrowserClicks times agent-browser's click, screenshot and snapshot, as
// three commands or as one batch. It runs the native program, as a global
// install does, and not the package's slower Node.js launcher.
func (u *user) agentBrowserClicks(url string, count int, batch bool) []float64 {
	program := filepath.Join(testapps.AgentBrowser.Dir(u), "bin",
		"agent-browser-"+runtime.GOOS+"-"+strings.Replace(runtime.GOARCH, "amd64", "x64", 1))
	check(u, os.Chmod(program, 0o755))
	run := func(args ...string) string {
		command := u.command(program, args...)
		command.Env = append(command.Env, "AGENT_BROWSER_EXECUTABLE_PATH="+u.browser, "AGENT_BROWSER_ARGS=--no-sandbox",
			"AGENT_BROWSER_SOCKET_DIR="+u.dir, "AGENT_BROWSER_NO_VERSION_CHECK=1",
			"AGENT_BROWSER_IDLE_TIMEOUT_MS=30000") // its daemon then ends even if the benchmark is killed
		return u.output(command)
	}
	defer run("close")
	run("open", url)
	run("set", "viewport", "1280", "720")
	var snapshot string
	times := timed(count, func() {
		if batch {
			snapshot = run("batch", "click #add", "screenshot ./page.png", "snapshot")
			return
		}
		run("click", "#add")
		run("screenshot", "./page.png")
		snapshot = run("snapshot")
	})
	u.sawClicks(snapshot, count)
	return times
}
