package browseruse

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tabstep/tabstep/internal/formats/foreign"
	"github.com/tabstep/tabstep/session"
)

// noAction is the kind of a step in which the model proposed nothing.
const noAction session.Kind = "no_action"

// arguments are an action's, each as text.
type arguments map[string]scalar

// first returns the first of the arguments that is there.
func (a arguments) first(names ...string) string {
	for _, name := range names {
		if a[name] != "" {
			return string(a[name])
		}
	}
	return ""
}

// translate reads one {name: {arguments}}. known is false if the action keeps
// its own name and arguments.
func translate(entry map[string]json.RawMessage) (action session.Action, known bool) {
	name, recorded := chosen(entry)
	if name == "" {
		return session.Action{Kind: noAction}, true
	}
	var given arguments
	if json.Unmarshal(recorded, &given) == nil {
		if found := cmp.Or(interaction(name, given), navigation(name, given), reading(name, given)); found != nil {
			return pointed(*found, given), true
		}
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, recorded) // it was parsed before
	return session.Action{Kind: session.Kind(name), Value: strings.TrimPrefix(compact.String(), "{}")}, false
}

// chosen skips the nulls with which some versions list every other action.
func chosen(entry map[string]json.RawMessage) (name string, recorded json.RawMessage) {
	for _, name := range slices.Sorted(maps.Keys(entry)) {
		if string(entry[name]) != "null" && name != "interacted_element" {
			return name, entry[name]
		}
	}
	return "", nil
}

// pointed adds the element's index, as a ref, or the coordinates.
func pointed(action session.Action, given arguments) session.Action {
	x, xErr := strconv.ParseFloat(given.first("coordinate_x"), 64)
	y, yErr := strconv.ParseFloat(given.first("coordinate_y"), 64)
	switch index := given.first("index"); {
	case index != "":
		action.Target = "E" + index
	case xErr == nil && yErr == nil:
		action.X, action.Y = new(foreign.Pixel(x)), new(foreign.Pixel(y))
	}
	return action
}

func interaction(name string, given arguments) *session.Action {
	switch name {
	case "click", "click_element", "click_element_by_index":
		return &session.Action{Kind: session.Click}
	case "input", "input_text":
		return &session.Action{Kind: session.Type, Value: given.first("text")}
	case "send_keys":
		return &session.Action{Kind: session.Press, Value: given.first("keys")}
	case "select_dropdown", "select_dropdown_option":
		return &session.Action{Kind: session.Select, Value: given.first("text")}
	case "upload_file", "upload_file_to_element":
		return &session.Action{Kind: session.Upload, Paths: []string{given.first("path")}}
	case "evaluate", "execute_js":
		return &session.Action{Kind: session.JavaScript, Value: given.first("code")}
	case "scroll", "scroll_down", "scroll_up":
		return scrolling(name, given)
	case "scroll_to_text", "find_text":
		return &session.Action{Kind: session.ScrollTo, Name: given.first("text")}
	}
	return nil
}

func scrolling(name string, given arguments) *session.Action {
	action := &session.Action{Kind: session.Scroll, Direction: "down", Value: given.first("amount")}
	if name == "scroll_up" || strings.EqualFold(given.first("down"), "false") {
		action.Direction = "up"
	}
	if pages, err := strconv.ParseFloat(given.first("pages", "num_pages"), 64); err == nil && pages != 1 {
		action.Value = fmt.Sprintf("%g pages", pages)
	}
	return action
}

func navigation(name string, given arguments) *session.Action {
	switch name {
	case "navigate", "go_to_url", "open_tab":
		if name == "open_tab" || strings.EqualFold(given.first("new_tab"), "true") {
			return &session.Action{Kind: session.NewTab, Value: given.first("url")}
		}
		return &session.Action{Kind: session.Navigate, Value: given.first("url")}
	case "go_back":
		return &session.Action{Kind: session.Navigate, Value: "back"}
	case "search", "search_google":
		return &session.Action{Kind: session.Kind(name), Value: given.first("query")}
	case "switch", "switch_tab":
		return &session.Action{Kind: session.SwitchTab, Tab: given.first("tab_id", "page_id")}
	case "close", "close_tab":
		return &session.Action{Kind: session.CloseTab, Tab: given.first("tab_id", "page_id")}
	}
	return nil
}

func reading(name string, given arguments) *session.Action {
	switch name {
	case "extract", "extract_content", "extract_structured_data":
		return &session.Action{Kind: session.PageText, Value: given.first("query", "goal")}
	case "screenshot":
		return &session.Action{Kind: session.Screenshot}
	case "wait":
		return &session.Action{Kind: session.Wait, Value: cmp.Or(given.first("seconds"), "3")}
	case "done":
		return &session.Action{Kind: session.Done, Value: given.first("text", "data")}
	}
	return nil
}
