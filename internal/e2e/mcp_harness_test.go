package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tabstep/tabstep/internal/testapps"
)

const mcpToken = "a-token-for-tests"

// withNPM lets the user share this machine's npm settings and installed backends.
func (u *user) withNPM() *user {
	u.env = append(u.env, "TABSTEP_MCP_TOKEN="+mcpToken)
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		if name == "HOME" || name == "XDG_CACHE_HOME" || strings.HasPrefix(name, "NPM_") || strings.HasPrefix(name, "NODE_") || strings.HasSuffix(name, "_PROXY") {
			u.env = append(u.env, variable)
		}
	}
	return u
}

// listenForMCP starts tabstep mcp on a free port, and returns its URL.
func (u *user) listenForMCP(flags ...string) (*process, string) {
	server := u.start(append([]string{"mcp", "--listen", "127.0.0.1:0"}, flags...)...)
	address := regexp.MustCompile(`http://\S+/mcp`)
	u.until("the server listens", func() bool { return address.MatchString(server.stderr.String()) })
	return server, address.FindString(server.stderr.String())
}

func (u *user) node(args ...string) *exec.Cmd {
	command := exec.Command("node", args...)
	command.Dir, command.Env = u.dir, u.env
	return command
}

// webUse is an MCP client. send makes a call, and returns what waits for its result.
type webUse struct {
	*user
	send func(arguments string) func() string
}

// sdkClient connects the TypeScript SDK to a URL, or to a command that it starts.
func (u *user) sdkClient(target ...string) webUse {
	script := must(filepath.Abs("testdata/sdk-client.cjs"))
	command := u.node(append([]string{script, testapps.MCPSDK.Dir(u.TB)}, target...)...)
	calls := must(command.StdinPipe())
	client, sent := u.launch(command), 0
	u.Cleanup(func() { _ = calls.Close(); client.code() })
	return webUse{u, func(arguments string) func() string {
		must(io.WriteString(calls, arguments+"\n"))
		sent++
		return func() string {
			u.until("the SDK has an answer to "+arguments, func() bool {
				select {
				case <-client.exited:
					u.Fatalf("the SDK has given up: %s", client)
				default:
				}
				return strings.Count(client.stdout.String(), "\n") >= sent
			})
			return strings.Split(client.stdout.String(), "\n")[sent-1]
		}
	}}
}

// inspectorClient runs the Inspector's CLI once for each call.
func (u *user) inspectorClient(target ...string) webUse {
	folder := filepath.Join(testapps.MCPInspector.Dir(u.TB), "build")
	return webUse{u, func(arguments string) func() string {
		args := append(append([]string{"index.js"}, target...), "--method", "tools/call", "--tool-name", "web_use")
		for name, value := range decode[map[string]json.RawMessage](u.TB, arguments) {
			args = append(args, "--tool-arg", name+"="+strings.Trim(string(value), `"`))
		}
		command := u.node(args...)
		command.Dir = folder // It looks for its package.json from here.
		client := u.launch(command)
		return func() string { client.code(); return client.stdout.String() }
	}}
}

type toolResult struct {
	IsError           bool
	Content           []struct{ Text string }
	StructuredContent json.RawMessage
}

// expect waits for a result, and checks whether it failed and what it says.
func (c webUse) expect(result func() string, failed bool, wants ...string) toolResult {
	c.Helper()
	got := decode[toolResult](c.TB, result())
	contains(c.TB, got.Content[0].Text, wants...)
	if got.IsError != failed || c.Failed() {
		c.Fatalf("isError is %v for:\n%s", got.IsError, got.Content[0].Text)
	}
	return got
}

func (c webUse) call(arguments string, wants ...string) toolResult {
	c.Helper()
	return c.expect(c.send(arguments), false, wants...)
}

func act(action string) string { return `{"command":"act","action":` + action + `}` }

func clickOn(name string) string { return act(fmt.Sprintf(`{"action":"click","name":%q}`, name)) }

type pageList struct {
	Windows    []struct{ ID int }
	TabEntries []struct {
		Kind  string
		Pages []string
	} `json:"tab_entries"`
	Pages []listedPage
}

type listedPage struct {
	Token, URL, Title       string
	Window                  int `json:"window_id"`
	Visible, Focused, Bound bool
}

func (c webUse) pages() pageList {
	c.Helper()
	return decode[pageList](c.TB, string(c.call(`{"command":"list_pages"}`).StructuredContent))
}

func bind(token, backend string) string {
	return fmt.Sprintf(`{"command":"bind","page":%q,"backend":%q}`, token, backend)
}
