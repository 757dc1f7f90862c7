package claude

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/computer"
	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/internal/plainjson"
)

const (
	browserName  = "browser"
	computerName = "computer"
)

// toolset is one of the API's built-in sets of tools.
type toolset struct {
	name, version string
	members       []string
	// optional members are off unless they are switched on.
	optional []string
	// notExecuted is the API's fixed answer to a call after a failed one.
	notExecuted string
	guide       string
}

func toolsetNamed(name string) (toolset, error) {
	shared := strings.Fields(`screenshot zoom left_click right_click middle_click double_click triple_click
		left_click_drag left_mouse_down left_mouse_up mouse_move scroll type key hold_key wait`)
	switch strings.ToLower(name) {
	case "", browserName:
		optional := strings.Fields("file_upload read_console read_network javascript_exec")
		return toolset{
			name: browserName, version: "browser_toolset_20260801", optional: optional,
			members: slices.Concat(shared, optional, strings.Fields(`navigate hover scroll_to form_input
				read_page find get_page_text new_tab list_tabs switch_tab close_tab`)),
			notExecuted: "Not executed: an earlier action in this turn failed.",
			guide: "Elements have refs that are E and a number. They hold until the page navigates; " +
				"read_page and find list them. Prefer a ref to a coordinate, and never make one up.",
		}, nil
	case computerName:
		return toolset{
			name: computerName, version: "computer_toolset_20260801", members: append(shared, "cursor_position"),
			notExecuted: "Not executed: an earlier computer action in this turn failed.",
			guide:       "The screen is the page alone: there is no address bar, no desktop and no other application.",
		}, nil
	}
	return toolset{}, fmt.Errorf("unknown --toolset %q; use browser or computer", name)
}

func (t toolset) switches(enable, disable []string) (map[string]bool, error) {
	switches := map[string]bool{}
	for i, names := range [][]string{enable, disable} {
		on := i == 0
		for name := range strings.FieldsSeq(strings.ToLower(strings.ReplaceAll(strings.Join(names, ","), ",", " "))) {
			if !slices.Contains(t.members, name) {
				return nil, fmt.Errorf("the %s toolset has no member %q; its members are %s", t.name, name, strings.Join(t.members, ", "))
			}
			if earlier, given := switches[name]; given && earlier != on {
				return nil, fmt.Errorf("%s is given to both --enable-member and --disable-member; keep one", name)
			}
			switches[name] = on
		}
	}
	return switches, nil
}

func managesTabs(member string) bool {
	return slices.Contains([]string{"new_tab", "list_tabs", "switch_tab", "close_tab"}, member)
}

func usesKeyboard(member string) bool {
	return member == "type" || member == "key" || member == "hold_key"
}

// setup is all that must stay the same for a conversation to go on.
type setup struct {
	toolset
	enabled      []string
	browserState bool
	system       string
}

const role = `You carry out a task in a web browser. The calls of one turn run in order, and after one that fails the rest are not run.
An operator may veto or change a call. Do not try a vetoed or blocked action again, and do not work around it.
Before your calls, say in a sentence what you are about to do and why: the operator decides by it.
A reply without a call ends the task, and its text is your answer. Give one only when the page shows that the task is finished. If it cannot be done, call give_up.`

func (a *Agent) setup(attended bool) setup {
	s := setup{
		toolset:      a.toolset,
		browserState: a.toolset.name == browserName && !a.options.NoBrowserState,
		system:       llm.Paragraphs(role, a.toolset.guide, llm.TrustRule, llm.Section("The user's rules", a.settings.Rules)),
	}
	for _, member := range s.members {
		on, chosen := a.switches[member]
		switch {
		case chosen:
		case member == "file_upload":
			on = a.settings.Upload
		case member == "javascript_exec":
			on = a.settings.JavaScript
		case managesTabs(member): // the block is their only valid result
			on = s.browserState
		case s.name == computerName && usesKeyboard(member):
			on = attended || a.options.Keyboard
		default:
			on = !slices.Contains(s.optional, member)
		}
		if on {
			s.enabled = append(s.enabled, member)
		}
	}
	return s
}

// tool is an entry of a request's tools: a toolset or a tool of our own.
type tool struct {
	Type    string                  `json:"type,omitempty"`
	Configs map[string]memberConfig `json:"configs,omitempty"`

	Name        string          `json:"name,omitempty"`
	Description string          `json:"description,omitempty"`
	InputSchema json.RawMessage `json:"input_schema,omitempty"`
}

type memberConfig struct {
	Enabled bool `json:"enabled"`
}

// tools declares the toolset by how it differs from the API's defaults. A member
// that is off costs no tokens.
func (s setup) tools() []tool {
	configs := map[string]memberConfig{}
	for _, member := range s.members {
		if on := slices.Contains(s.enabled, member); on == slices.Contains(s.optional, member) {
			configs[member] = memberConfig{Enabled: on}
		}
	}
	tools := []tool{{Type: s.version, Configs: configs}}
	for _, own := range computer.SessionTools() {
		tools = append(tools, tool{Name: own.Name, Description: own.Description, InputSchema: own.Schema})
	}
	return tools
}

func (s setup) digest() string {
	return computer.Digest(s.system + plainjson.Text(s.tools()) + fmt.Sprint(s.browserState))
}
