package mcpscreen

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// child is a backend's running MCP server.
type child struct {
	process *exec.Cmd
	client  *mcp.ClientSession
	// home is its working, home and temporary folder.
	home   string
	stderr *tail
	pageID int // Chrome DevTools MCP's name for the page
}

// startChild runs a backend with nothing of our environment but the PATH. It
// exits when its stdin closes, so it cannot outlive this process.
func startChild(ctx context.Context, b *installed, scratch, endpoint string) (_ *child, err error) {
	c := &child{stderr: &tail{}}
	if c.home, err = os.MkdirTemp(scratch, "tabstep-backend-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			c.stop()
			err = errors.New(strings.TrimSpace(err.Error() + "\n" + c.stderr.String()))
		}
	}()
	// The endpoint holds the token, so it goes into a file and not on the command line.
	config := filepath.Join(c.home, "config.json")
	if err := os.WriteFile(config, []byte(b.config(endpoint)), 0o600); err != nil {
		return nil, err
	}
	c.process = exec.Command("node", append([]string{filepath.Join(b.folder, "node_modules", b.program), "--config", config}, b.flags...)...)
	c.process.Dir, c.process.Stderr = c.home, c.stderr
	c.process.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.home, "TMPDIR=" + c.home}, b.env...)
	if c.process.Path, err = realNode(ctx); err != nil {
		return nil, err
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "tabstep"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	if c.client, err = client.Connect(ctx, &mcp.CommandTransport{Command: c.process}, nil); err != nil {
		return nil, err
	}
	return c, errors.Join(b.connect(ctx, c), os.Remove(config))
}

// realNode looks behind a version manager's shim, which needs our environment.
func realNode(ctx context.Context) (string, error) {
	path, err := exec.CommandContext(ctx, "node", "--print", "process.execPath").Output()
	if err != nil {
		return "", fmt.Errorf("run node: %w", err)
	}
	return strings.TrimSpace(string(path)), nil
}

// stop kills the server: an orderly exit would try to close the page.
func (c *child) stop() {
	if c.process != nil && c.process.Process != nil {
		_ = c.process.Process.Kill() // It may have exited.
	}
	if c.client != nil {
		_ = c.client.Close() // This reports the kill.
	}
	_ = os.RemoveAll(c.home) // The system clears what is left.
}

// fields are a tool's arguments.
type fields map[string]any

// call returns a tool's text. The only tools ever called are those that this
// package names; none of them takes code.
func (c *child) call(ctx context.Context, tool string, arguments fields) (string, error) {
	result, err := c.client.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return "", fmt.Errorf("%s: %w", tool, err)
	}
	var text strings.Builder
	for _, content := range result.Content {
		if part, ok := content.(*mcp.TextContent); ok {
			text.WriteString(part.Text + "\n")
		}
	}
	if result.IsError {
		return "", fmt.Errorf("%s: %s", tool, firstLine(text.String()))
	}
	return text.String(), nil
}

func (c *child) do(ctx context.Context, tool string, arguments fields) error {
	_, err := c.call(ctx, tool, arguments)
	return err
}

// firstLine skips Markdown headings, and drops the call log that follows an error.
func firstLine(text string) string {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
			return line
		}
	}
	return "it failed without a message"
}

func quoteJSON(text string) string {
	quoted, _ := json.Marshal(text) // A string always encodes.
	return string(quoted)
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *tail) Write(data []byte) (int, error) {
	const size = 1000
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, data...)
	t.kept = t.kept[max(0, len(t.kept)-size):]
	return len(data), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.kept)
}
