package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// BrowserMembers returns the 31 members of the browser toolset. The last four are off by default.
func BrowserMembers() []string {
	return strings.Fields(`navigate screenshot zoom left_click right_click middle_click double_click triple_click hover
		left_click_drag left_mouse_down left_mouse_up mouse_move scroll scroll_to type key hold_key form_input read_page
		find get_page_text wait new_tab list_tabs switch_tab close_tab file_upload read_console read_network javascript_exec`)
}

// ComputerMembers returns the 17 members of the computer toolset.
func ComputerMembers() []string {
	return strings.Fields(`screenshot cursor_position left_mouse_down left_mouse_up zoom left_click right_click middle_click
		double_click triple_click left_click_drag mouse_move scroll type key hold_key wait`)
}

const defaultMembers = 27

type toolsetEntry struct {
	Type    string `json:"type"`
	Configs map[string]struct {
		Enabled *bool `json:"enabled"`
	} `json:"configs"`
}

type customTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
}

func (c *messagesCheck) tools(entries []json.RawMessage) error {
	for i, raw := range entries {
		c.binding.add(raw)
		var kind struct {
			Type string `json:"type"`
		}
		err := json.Unmarshal(raw, &kind)
		if err == nil && kind.Type != "" {
			err = c.toolset(raw)
		} else if err == nil {
			err = checkCustomTool(raw)
		}
		if err != nil {
			return fmt.Errorf("tools.%d: %w", i, err)
		}
	}
	return nil
}

func checkCustomTool(raw json.RawMessage) error {
	tool, err := strictly[customTool](raw)
	if err == nil && (tool.InputSchema == nil || slices.Contains([]string{"", "browser", "computer"}, tool.Name)) {
		return errors.New("a tool needs a schema, and a name that is no toolset's")
	}
	return err
}

func (c *messagesCheck) toolset(raw json.RawMessage) error {
	entry, err := strictly[toolsetEntry](raw)
	if err != nil {
		return err
	}
	members := map[string][]string{"browser_toolset_20260801": BrowserMembers(), "computer_toolset_20260801": ComputerMembers()}[entry.Type]
	if members == nil || c.Toolset != "" {
		return fmt.Errorf("%s is unknown, or a second toolset", entry.Type)
	}
	c.Toolset, _, _ = strings.Cut(entry.Type, "_")
	for name := range entry.Configs {
		if !slices.Contains(members, name) {
			return fmt.Errorf("unknown member %q", name)
		}
	}
	for i, name := range members {
		if enabled := entry.Configs[name].Enabled; enabled == nil && i < defaultMembers || enabled != nil && *enabled {
			c.Members = append(c.Members, name)
		}
	}
	if c.Members == nil {
		return errors.New("all members are disabled")
	}
	return nil
}
