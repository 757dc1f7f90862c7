package rodscreen

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/session"
)

// fill gives a control the action's value, in the way that suits the control.
func (a *act) fill(ctx context.Context) (string, error) {
	n := a.node
	switch {
	case n != nil && n.ReadOnly():
		return "", missf("%s is read-only", n)
	case n != nil && n.Tag == "select":
		return a.selectOptions(ctx)
	case a.Kind == session.Select && n.Role == "radio":
		return "", missf("%s is not a drop-down; click it instead", n)
	case a.Kind == session.Select:
		return "", missf("%s is not a native drop-down; click it to open it, then click the option", n)
	case a.Place().IsZero():
		return fmt.Sprintf("Typed %s into %s.", a.typed(), a.where()), a.typeText(ctx, a.Value)
	case n.IsToggle():
		return a.setToggle(ctx)
	case n.IsPicker():
		problem, err := a.runOn(ctx, n, "setvalue", strings.TrimSpace(a.Value))
		if err == nil && problem != "" {
			return "", missf("%s does not take %s; write %s", n, quote(a.Value), problem)
		}
		return fmt.Sprintf("Set %s.", n), err
	case n.InputType() == "file":
		return "", missf("%s takes files; use file_upload", n)
	case !n.TakesText():
		return "", missf("%s does not take text; point at a text field, or click this and then type without a target", n)
	}
	return a.replaceText(ctx)
}

func (a *act) typed() string {
	if a.node != nil && a.node.IsPassword() {
		return "a password"
	}
	return quote(a.Value)
}

func (a *act) replaceText(ctx context.Context) (string, error) {
	if err := a.focus(ctx, true); err != nil {
		return "", err
	}
	if a.Value == "" {
		return fmt.Sprintf("Cleared %s.", a.node), a.strokeNamed(ctx, "Delete")
	}
	if strings.HasPrefix(a.Value, "\n") || a.node.InputType() == "number" {
		// Neither Enter nor a letter in a number field replaces what is selected.
		if err := a.strokeNamed(ctx, "Delete"); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("Typed %s into %s.", a.typed(), a.node), a.typeText(ctx, a.Value)
}

func (a *act) setToggle(ctx context.Context) (string, error) {
	word := strings.ToLower(strings.TrimSpace(a.Value))
	want := slices.Contains([]string{"true", "on", "yes", "1", "checked"}, word)
	switch {
	case !want && !slices.Contains([]string{"false", "off", "no", "0", "unchecked"}, word):
		return "", missf("%s takes true or false", a.node)
	case want == a.node.Checked():
		return fmt.Sprintf("%s is already %s.", a.node, map[bool]string{true: "checked", false: "unchecked"}[want]), nil
	case !want && a.node.Role == "radio":
		return "", missf("%s is cleared by choosing another of its group", a.node)
	}
	return a.click(ctx)
}

// selectOptions takes a label or a value; for a multiple choice, several with commas between.
func (a *act) selectOptions(ctx context.Context) (string, error) {
	wanted := []string{a.Value}
	if a.node.Has("multiple") && a.node.Option(a.Value) == nil {
		wanted = strings.Split(a.Value, ",")
	}
	var options []*dom.Node
	for _, want := range wanted {
		option := a.node.Option(strings.TrimSpace(want))
		if option == nil {
			return "", missf("%s has no option %s; it has %s", a.node, quote(want), a.node.ListOptions(60))
		}
		options = append(options, option)
	}
	return a.choose(ctx, a.node, options)
}

// choose sets a select element by script: the browser draws its list outside
// the page, where no mouse event reaches.
func (a *act) choose(ctx context.Context, list *dom.Node, options []*dom.Node) (string, error) {
	var (
		indices []int
		labels  []string
	)
	for _, option := range options {
		if option.Disabled() {
			return "", missf("%s is disabled", option)
		}
		indices, labels = append(indices, slices.Index(list.Options(), option)), append(labels, quote(option.Name()))
	}
	handled, err := a.delegateChoice(ctx, list, options)
	if !handled {
		_, err = a.runOn(ctx, list, "choose", indices)
	}
	return fmt.Sprintf("Selected %s in %s.", strings.Join(labels, ", "), list), err
}

// waitingFileInput returns the input whose chooser is open, or else the page's only one.
func (t *tab) waitingFileInput(page *dom.Page) (*dom.Node, error) {
	inputs := slices.DeleteFunc(slices.Clone(page.Controls), func(n *dom.Node) bool { return n.InputType() != "file" })
	if chooser := t.status().chooser; chooser != nil {
		at := slices.IndexFunc(inputs, func(n *dom.Node) bool {
			return backendID(n) == chooser.input && n.Key.Session == string(chooser.source.ID)
		})
		if at < 0 {
			return nil, nil // a script made it, and never put it in the page
		}
		return inputs[at], nil
	}
	if len(inputs) != 1 {
		return nil, missf("the page has %d file inputs and no open file chooser; point at an input, or at the button that opens a chooser", len(inputs))
	}
	return inputs[0], nil
}

func (a *act) upload(ctx context.Context) (string, error) {
	var (
		link  chrome.Session
		input proto.DOMBackendNodeID
	)
	if a.node != nil && a.node.InputType() == "file" {
		if len(a.Paths) > 1 && !a.node.Has("multiple") {
			return "", missf("%s takes one file", a.node)
		}
		link, input = a.world.peerOf(a.node.Doc), backendID(a.node)
	} else {
		chooser, err := a.openChooser(ctx)
		if err != nil {
			return "", err
		}
		link, input = chooser.source.Session, chooser.input
	}
	a.setChooser(nil)
	names := make([]string, len(a.Paths))
	for i, path := range a.Paths {
		names[i] = quote(filepath.Base(path))
	}
	if err := a.send(ctx, link, proto.DOMSetFileInputFiles{Files: a.Paths, BackendNodeID: input}); err != nil {
		return "", err
	}
	a.note("The page has " + strings.Join(names, ", ") + ".")
	return "Uploaded to " + a.where() + ".", nil
}

func (a *act) setChooser(chooser *fileChooser) {
	a.world.mu.Lock()
	defer a.world.mu.Unlock()
	a.tab.chooser = chooser
	a.trace.notes = slices.DeleteFunc(a.trace.notes, func(note string) bool { return note == chooserOpened })
}

const chooserOpened = "A file chooser opened; give it files with file_upload."

// openChooser clicks the element, if there is one, and returns the chooser that is open then.
func (a *act) openChooser(ctx context.Context) (*fileChooser, error) {
	if a.node != nil {
		a.setChooser(nil)
		if _, err := a.click(ctx); err != nil {
			return nil, err
		}
	}
	for deadline := time.Now().Add(settleLimit); time.Now().Before(deadline); {
		if chooser := a.tab.status().chooser; chooser != nil {
			return chooser, nil
		}
		if err := sleep(ctx, pollInterval); err != nil {
			return nil, err
		}
	}
	return nil, missf("%s was clicked, but no file chooser opened; point at a file input, or at the button that opens one", a.where())
}
