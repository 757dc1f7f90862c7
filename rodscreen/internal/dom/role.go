package dom

import (
	"slices"
	"strconv"
	"strings"
)

// RoleClickable is the role of an element that takes clicks and declares no control.
const RoleClickable = "clickable"

// classify sets the roles within n, and reports whether it is or holds a control.
func classify(n *Node, inControl bool) bool {
	if n.pruned && len(n.Children) == 0 { // it only stands for its box
		return true
	}
	if n.IsElement() {
		n.Role = declaredRole(n)
		n.Interactive = isControlRole(n.Role) && !InDropDown(n)
	}
	holdsControl := false
	pointer := !inControl && !n.Interactive && startsPointerCursor(n)
	for _, child := range n.Children {
		leaf := n.Interactive && n.Role != "listbox" && n.Role != "combobox" && n.Role != "treeitem"
		holdsControl = classify(child, child.Doc == n.Doc && (inControl || leaf || labelsControl(n) || n.widgetInput != nil)) || holdsControl
	}
	if n.Interactive || inControl || !mayBeClickable(n) {
		return holdsControl || n.Interactive
	}
	n.hasItems = n.listens && markItems(n, holdsControl)
	// A listener on a container usually serves the controls within it.
	if pointer || !holdsControl && hasInputHint(n) {
		n.Role, n.Interactive = RoleClickable, true
	}
	return holdsControl || n.Interactive || n.hasItems
}

func labelsControl(n *Node) bool { return n.Tag == "label" && n.labelled() != nil }

func mayBeClickable(n *Node) bool {
	return n.IsElement() && n.shown && !n.Is("html", "body", "option", "optgroup") && !n.IsFrame() && !labelsControl(n) && n.widgetInput == nil
}

func startsPointerCursor(n *Node) bool {
	if n.style(styleCursor) != "pointer" || n.Parent == nil {
		return false
	}
	styled := n.Parent.Closest(func(at *Node) bool { return at.layout != nil })
	return styled == nil || styled.style(styleCursor) != "pointer"
}

func hasInputHint(n *Node) bool {
	// An application's root listens for every event, whatever it shows.
	if n.Box.W >= n.Doc.View.W*0.9 && n.Box.H >= n.Doc.View.H/2 && n.Tag != "canvas" && len(n.Children) > 0 {
		return false
	}
	index, err := strconv.Atoi(n.Attr("tabindex"))
	return n.listens && n.Tag != "label" || n.Attr("draggable") == "true" || err == nil && index >= 0 && n.Role == ""
}

func isControlRole(role string) bool {
	switch role {
	case "button", "link", "textbox", "searchbox", "checkbox", "radio", "switch", "combobox", "listbox", "option",
		"slider", "spinbutton", "tab", "menuitem", "menuitemcheckbox", "menuitemradio", "treeitem":
		return true
	}
	return false
}

func declaredRole(n *Node) string {
	native := nativeRole(n)
	role, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(n.Attr("role"))), " ")
	switch {
	case role == "" || isControlRole(native) && !isControlRole(role):
		return native
	case role == "none" || role == "presentation" || role == "generic":
		return ""
	case strings.Trim(role, "abcdefghijklmnopqrstuvwxyz-") != "" || len(role) > 20:
		return native // roles are shown unquoted, so arbitrary text is not accepted as one
	}
	return role
}

func nativeRole(n *Node) string {
	if isEditingHost(n) {
		return "textbox"
	}
	switch n.Tag {
	case "a", "area":
		if n.Has("href") || n.Has("xlink:href") {
			return "link"
		}
	case "button", "summary":
		return "button"
	case "input":
		return inputRole(n)
	case "textarea":
		return "textbox"
	case "select":
		if size, _ := strconv.Atoi(n.Attr("size")); size > 1 || n.Has("multiple") {
			return "listbox"
		}
		return "combobox"
	case "h1", "h2", "h3", "h4", "h5", "h6":
		return "heading"
	case "nav":
		return "navigation"
	case "aside":
		return "complementary"
	case "fieldset":
		return "group"
	case "iframe", "frame":
		return "iframe"
	case "progress":
		return "progressbar"
	case "option", "img", "main", "form", "dialog", "table", "canvas", "video":
		return n.Tag
	}
	return ""
}

func inputRole(n *Node) string {
	switch kind := n.InputType(); kind {
	case "hidden":
		return ""
	case "button", "submit", "reset", "image", "file":
		return "button"
	case "checkbox", "radio":
		return kind
	case "range":
		return "slider"
	case "number":
		return "spinbutton"
	case "search":
		return "searchbox"
	}
	return "textbox"
}

func isEditingHost(n *Node) bool {
	mode, has := n.lookUp("contenteditable")
	return has && slices.Contains([]string{"", "true", "plaintext-only"}, strings.ToLower(mode))
}

// Receiver returns the element that a click on n acts on: the control around
// it, a label's control, a widget's input, or else the element itself.
func (n *Node) Receiver() *Node {
	found := n.Closest(func(at *Node) bool { return at.Interactive || labelsControl(at) || at.widgetInput != nil })
	switch {
	case found == nil:
		if element := n.Closest((*Node).IsElement); element != nil {
			return element
		}
		return n
	case found.widgetInput != nil:
		return found.widgetInput
	case !found.Interactive:
		return found.labelled()
	}
	return found
}

// Disabled reports whether the element refuses input.
func (n *Node) Disabled() bool {
	native := n.Is("button", "input", "select", "textarea", "option")
	return n.Closest(func(at *Node) bool {
		if at.Attr("aria-disabled") == "true" {
			return true
		}
		if at.Tag == "fieldset" && at.Has("disabled") {
			return native && n.closestTag("legend") == nil
		}
		return native && at.Has("disabled") && (at == n || at.Is("select", "optgroup"))
	}) != nil
}

// ReadOnly reports whether a field's value is fixed.
func (n *Node) ReadOnly() bool { return n.Is("input", "textarea") && n.Has("readonly") }

// TakesText reports whether keys write into the element.
func (n *Node) TakesText() bool {
	role := nativeRole(n)
	// An editor that is built on EditContext takes keys in an empty, plain element.
	if role == "" && n.Attr("role") == "textbox" && len(n.Children) == 0 {
		return true
	}
	return (role == "textbox" || role == "searchbox" || role == "spinbutton") && !n.IsPicker()
}

// IsPicker reports whether the input holds a date, a time, a colour or a
// slider's position, which no sequence of keys sets in every locale.
func (n *Node) IsPicker() bool {
	return slices.Contains([]string{"date", "time", "datetime-local", "month", "week", "color", "range"}, n.InputType())
}

// IsToggle reports whether the element is either on or off.
func (n *Node) IsToggle() bool {
	return slices.Contains([]string{"checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio"}, n.Role)
}

// Checked reports whether a toggle is on.
func (n *Node) Checked() bool {
	return n.checked || n.Tag != "input" && n.Attr("aria-checked") == "true"
}

// IsPassword reports whether the field holds a password, masked or revealed.
func (n *Node) IsPassword() bool {
	return n.InputType() == "password" || n.Tag == "input" && strings.Contains(n.Attr("autocomplete"), "-password")
}

// Value returns what a field holds, and never a password.
func (n *Node) Value() string {
	if n.widget != nil && !n.IsPassword() {
		return widgetValue(n)
	} else if isEditingHost(n) {
		return editedText(n)
	}
	return ownValue(n)
}

// ownValue is what [Page.FormValues] digests, so it must not change from release to release.
func ownValue(n *Node) string {
	switch {
	case n.IsPassword() || n.IsToggle():
		return ""
	case n.Tag == "select":
		var labels []string
		for _, option := range OptionsOf(n) {
			if option.selected {
				labels = append(labels, option.Name())
			}
		}
		return strings.Join(labels, ", ")
	case n.InputType() == "file":
		return strings.TrimPrefix(n.value, `C:\fakepath\`)
	case n.Is("input", "textarea") && n.Role != "button":
		return n.value
	case isEditingHost(n):
		return n.RenderedText()
	case n.Role == "combobox" && n.first(func(at *Node) bool { return at.Interactive }) == nil:
		return collapse(n.RenderedText())
	}
	return firstOf(n.Attr("aria-valuetext"), n.Attr("aria-valuenow"))
}

// States returns words for how a control stands, such as checked or disabled.
func (n *Node) States() []string {
	var states []string
	add := func(word string, holds bool) {
		if holds {
			states = append(states, word)
		}
	}
	add("password", n.IsPassword())
	add("filled", n.IsPassword() && n.value != "")
	add("type="+n.InputType(), n.IsPicker() && n.Role != "slider" || n.InputType() == "file")
	add("checked", n.IsToggle() && n.Checked())
	add("unchecked", n.IsToggle() && !n.Checked())
	add("selected", n.selected || n.Attr("aria-selected") == "true")
	add("pressed", n.Attr("aria-pressed") == "true")
	add("expanded", expandedState(n) == "true")
	add("collapsed", expandedState(n) == "false")
	add("required", n.Has("required") || n.Attr("aria-required") == "true")
	add("invalid", n.Attr("aria-invalid") == "true")
	add("read-only", n.ReadOnly())
	add("disabled", n.Disabled())
	return states
}

func expandedState(n *Node) string {
	if details := n.closestTag("details"); n.Tag == "summary" && details != nil {
		return strconv.FormatBool(details.Has("open"))
	}
	return n.Attr("aria-expanded")
}

// SameValue reports whether two readings of a field hold the same, be it a password.
func SameValue(n, other *Node) bool {
	return n.Value() == other.Value() && (!n.IsPassword() || n.value == other.value)
}
