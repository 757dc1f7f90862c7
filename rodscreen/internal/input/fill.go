package input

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
	"github.com/tabstep/tabstep/rodscreen/internal/page"
	"github.com/tabstep/tabstep/session"
)

// filler gives form controls their values and files.
type filler struct {
	*step
	sender   *sender
	typist   *typist
	mouse    *mouse
	dropDown *dropDown
}

// fill gives a control the action's value, in the way that suits the control.
func (f *filler) fill(ctx context.Context) (string, error) {
	n := f.node
	switch {
	case n != nil && n.ReadOnly():
		return "", page.Missf("%s is read-only", n)
	case n != nil && n.Tag == "select":
		return f.dropDown.selectOptions(ctx)
	case f.Kind == session.Select && n.Role == "radio":
		return "", page.Missf("%s is not a drop-down; click it instead", n)
	case f.Kind == session.Select:
		return "", page.Missf("%s is not a native drop-down; click it to open it, then click the option", n)
	case f.Place().IsZero():
		return f.typist.typeText(ctx)
	case n.IsToggle():
		return f.setToggle(ctx)
	case n.IsPicker():
		problem, err := f.sender.runOn(ctx, n, "setvalue", strings.TrimSpace(f.Value))
		if err == nil && problem != "" {
			return "", page.Missf("%s does not take %s; write %s", n, page.Quote(f.Value), problem)
		}
		return fmt.Sprintf("Set %s.", n), err
	case n.InputType() == "file":
		return "", page.Missf("%s takes files; use file_upload", n)
	case !n.TakesText():
		return "", page.Missf("%s does not take text; point at a text field, or click this and then type without a target", n)
	}
	return f.typist.typeText(ctx)
}

func (f *filler) setToggle(ctx context.Context) (string, error) {
	word := strings.ToLower(strings.TrimSpace(f.Value))
	want := slices.Contains([]string{"true", "on", "yes", "1", "checked"}, word)
	switch {
	case !want && !slices.Contains([]string{"false", "off", "no", "0", "unchecked"}, word):
		return "", page.Missf("%s takes true or false", f.node)
	case want == f.node.Checked():
		return fmt.Sprintf("%s is already %s.", f.node, map[bool]string{true: "checked", false: "unchecked"}[want]), nil
	case !want && f.node.Role == "radio":
		return "", page.Missf("%s is cleared by choosing another of its group", f.node)
	}
	return f.mouse.click(ctx)
}

// waitingFileInput returns the input whose chooser is open, or else the page's only one.
func (l locator) waitingFileInput(snapshot *dom.Page) (*dom.Node, error) {
	inputs := slices.DeleteFunc(slices.Clone(snapshot.Controls), func(n *dom.Node) bool { return n.InputType() != "file" })
	if chooser := l.tab.Status().Chooser; chooser != nil {
		at := slices.IndexFunc(inputs, func(n *dom.Node) bool {
			return page.BackendID(n) == chooser.Input && n.Key.Session == string(chooser.Source.ID)
		})
		if at < 0 {
			return nil, nil // a script made it, and never put it in the page
		}
		return inputs[at], nil
	}
	if len(inputs) != 1 {
		return nil, page.Missf("the page has %d file inputs and no open file chooser; point at an input, or at the button that opens a chooser", len(inputs))
	}
	return inputs[0], nil
}

func (f *filler) upload(ctx context.Context) (string, error) {
	var (
		link  chrome.Session
		input proto.DOMBackendNodeID
	)
	if f.node != nil && f.node.InputType() == "file" {
		if len(f.Paths) > 1 && !f.node.Has("multiple") {
			return "", page.Missf("%s takes one file", f.node)
		}
		link, input = f.context.Reader.SessionOf(f.node.Doc), page.BackendID(f.node)
	} else {
		chooser, err := f.openChooser(ctx)
		if err != nil {
			return "", err
		}
		link, input = chooser.Source.Session, chooser.Input
	}
	f.tab.ForgetChooser()
	names := make([]string, len(f.Paths))
	for i, path := range f.Paths {
		names[i] = page.Quote(filepath.Base(path))
	}
	if err := f.sender.send(ctx, link, proto.DOMSetFileInputFiles{Files: f.Paths, BackendNodeID: input}); err != nil {
		return "", err
	}
	f.trace.Note("The page has " + strings.Join(names, ", ") + ".")
	return "Uploaded to " + f.where() + ".", nil
}

// openChooser clicks the element, if there is one, and returns the chooser that is open then.
func (f *filler) openChooser(ctx context.Context) (*page.FileChooser, error) {
	if f.node != nil {
		f.tab.ForgetChooser()
		if _, err := f.mouse.click(ctx); err != nil {
			return nil, err
		}
	}
	for deadline := time.Now().Add(settleLimit); time.Now().Before(deadline); {
		if chooser := f.tab.Status().Chooser; chooser != nil {
			return chooser, nil
		}
		if err := chrome.Sleep(ctx, page.PollInterval); err != nil {
			return nil, err
		}
	}
	return nil, page.Missf("%s was clicked, but no file chooser opened; point at a file input, or at the button that opens one", f.where())
}
