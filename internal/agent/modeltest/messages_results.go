package modeltest

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/jpeg" // a screenshot may be either
	_ "image/png"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

type userBlock struct {
	Type   string `json:"type"`
	Text   string `json:"text"`
	Source struct {
		Type      string `json:"type"`
		MediaType string `json:"media_type"`
		Data      []byte `json:"data"`
	} `json:"source"`
	ToolUseID    string        `json:"tool_use_id"`
	ToolsetName  string        `json:"toolset_name"`
	IsError      bool          `json:"is_error"`
	Content      []userBlock   `json:"content"`
	Tabs         []Tab         `json:"tabs"`
	StateChanges []StateChange `json:"state_changes"`
	CacheControl struct {
		Type string `json:"type"`
	} `json:"cache_control"`
}

// Tab is an entry of a browser_state block.
type Tab struct {
	ID     string  `json:"tab_id"`
	Title  *string `json:"title"`
	URL    *string `json:"url"`
	Active bool    `json:"active"`
}

// StateChange is a change in a browser_state block.
type StateChange struct {
	Type       string  `json:"type"`
	TabID      string  `json:"tab_id"`
	DownloadID string  `json:"download_id"`
	URL        *string `json:"url"`
	Path       string  `json:"path"`
	Size       int64   `json:"size_bytes"`
	Error      string  `json:"error"`
}

func notExecuted(toolset string) string {
	if toolset == "computer" {
		return "Not executed: an earlier computer action in this turn failed."
	}
	return "Not executed: an earlier action in this turn failed."
}

func (c *messagesCheck) result(block userBlock) error {
	if len(c.open) == 0 || c.open[0].ID != block.ToolUseID {
		return fmt.Errorf("the result for %q answers no call, or is out of order", block.ToolUseID)
	}
	call := c.open[0]
	c.open = c.open[1:]
	result := Result{Name: call.Name, IsError: block.IsError}
	for _, inner := range block.Content {
		if err := c.content(&result, inner); err != nil {
			return fmt.Errorf("the result of %s: %w", call.Name, err)
		}
	}
	managesTabs := call.ToolsetName == "browser" && strings.Contains(call.Name, "_tab")
	var fault string
	switch {
	case block.ToolsetName != call.ToolsetName:
		fault = "must have the call's toolset_name"
	case len(block.Content) == 0:
		fault = "is empty"
	case result.IsError && (result.Pictures != nil || result.Tabs != nil):
		fault = "is an error, so it must be text only"
	case c.failed && call.ToolsetName != "" && (!result.IsError || result.Text != notExecuted(c.Toolset)):
		fault = "follows an error, so it must be the not-executed sentence"
	case result.Tabs != nil && call.ToolsetName != "browser":
		fault = "cannot have a state block"
	case result.IsError:
	case managesTabs && (len(block.Content) != 1 || result.Tabs == nil):
		fault = "must be exactly one state block"
	case managesTabs && call.Name == "new_tab" && !opensActiveTab(result):
		fault = "must have exactly one tab_opened, for the active tab"
	}
	if fault != "" {
		return fmt.Errorf("the result of %s %s", call.Name, fault)
	}
	c.failed, c.Results = c.failed || result.IsError, append(c.Results, result)
	return nil
}

func opensActiveTab(result Result) bool {
	opened := slices.DeleteFunc(slices.Clone(result.Changes), func(change StateChange) bool { return change.Type != "tab_opened" })
	return len(opened) == 1 && slices.ContainsFunc(result.Tabs, func(tab Tab) bool { return tab.Active && tab.ID == opened[0].TabID })
}

func (c *messagesCheck) content(into *Result, block userBlock) error {
	switch block.Type {
	case "text":
		if strings.TrimSpace(block.Text) == "" {
			return errors.New("a text block is empty")
		}
		into.Text = strings.TrimPrefix(into.Text+"\n"+block.Text, "\n")
		c.Everything += block.Text + "\n"
	case "image":
		config, format, err := image.DecodeConfig(bytes.NewReader(block.Source.Data))
		if err != nil || block.Source.Type != "base64" || block.Source.MediaType != "image/"+format {
			return errors.New("an image is not what its source says")
		}
		tokens := ((config.Width + 27) / 28) * ((config.Height + 27) / 28)
		if max(config.Width, config.Height) > 2000 || tokens > 4784 || len(block.Source.Data)*4/3 > 5_000_000 {
			return fmt.Errorf("an image of %dx%d and %d bytes is too large", config.Width, config.Height, len(block.Source.Data))
		}
		c.Images++
		into.Pictures = append(into.Pictures, image.Pt(config.Width, config.Height))
	case "browser_state":
		if into.Tabs != nil {
			return errors.New("there are two state blocks")
		}
		into.Tabs, into.Changes = block.Tabs, block.StateChanges
		return errors.Join(checkTabs(block.Tabs), checkChanges(block.Tabs, block.StateChanges))
	default:
		return fmt.Errorf("a %q block cannot stand here", block.Type)
	}
	return nil
}

func checkTabs(tabs []Tab) error {
	ids, active := map[string]bool{"": true}, 0
	for _, tab := range tabs {
		if ids[tab.ID] || tab.Title == nil || tab.URL == nil {
			return errors.New("a tab needs an id of its own, a title and a url")
		}
		if err := checkStrings(tab.ID, *tab.Title, *tab.URL); err != nil {
			return err
		}
		if ids[tab.ID] = true; tab.Active {
			active++
		}
	}
	if tabs == nil || len(tabs) > 100 || active != min(len(tabs), 1) {
		return errors.New("tabs must list up to 100, exactly one of them active")
	}
	return nil
}

func checkChanges(tabs []Tab, changes []StateChange) error {
	if changes != nil && len(changes) == 0 || len(changes) > 200 {
		return errors.New("state_changes must hold 1 to 200 entries, or be left out")
	}
	downloads := map[string]bool{"": true}
	for _, change := range changes {
		declared := StateChange{Type: change.Type, DownloadID: change.DownloadID, URL: change.URL}
		valid := change.URL != nil && !downloads[change.DownloadID]
		downloads[change.DownloadID] = true
		switch change.Type {
		case "tab_opened":
			declared = StateChange{Type: change.Type, TabID: change.TabID}
			valid = slices.ContainsFunc(tabs, func(tab Tab) bool { return tab.ID == change.TabID })
		case "download_started":
		case "download_completed":
			declared.Path, declared.Size = change.Path, change.Size
		case "download_failed":
			declared.Error = change.Error
		default:
			valid = false
		}
		if !valid || change != declared {
			return fmt.Errorf("the state change %q is unknown, repeated, or has the wrong fields", change.Type)
		}
		if change.URL != nil {
			if err := checkStrings(change.DownloadID, *change.URL, change.Path, change.Error); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkStrings(texts ...string) error {
	forbidden := func(r rune) bool { return unicode.IsControl(r) || r == '\u2028' || r == '\u2029' }
	for _, text := range texts {
		if utf8.RuneCountInString(text) > 4096 || strings.ContainsFunc(text, forbidden) {
			return fmt.Errorf("the state's string %.40q is too long or has a control character", text)
		}
	}
	return nil
}
