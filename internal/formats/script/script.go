// Package script exports the path that worked as a script, so that a run
// becomes a test that needs no model.
package script

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/diff"
	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
)

// SecretMark finds a secret's placeholder. Within other text it must be in capitals, unlike a template's.
var SecretMark = regexp.MustCompile(`^\{\{\w+\}\}$|\{\{[A-Z][A-Z0-9_]*\}\}`)

// Line is one action of a script, with the step that it repeats.
type Line struct {
	Step   *session.Step
	Action session.Action
	// Page is the frame before the step, without a picture. It is empty if none was recorded.
	Page *session.Frame
}

// Write writes the [Lines] of path as a JSON array, with the run's start URL on the
// first, and tells warn of the secrets that it needs.
func Write(ctx context.Context, out io.Writer, run *session.Recording, path []*session.Step, reader session.Reader, warn func(string)) error {
	lines, err := Lines(ctx, run, path, reader, warn)
	if err != nil {
		return err
	}
	var actions []string
	for _, line := range lines {
		actions = append(actions, "  "+plainjson.Text(line.Action))
	}
	if run.URL != "" { // as a field, so that the array has one action for each step
		actions[0] = strings.TrimSuffix(actions[0], "}") + `,"start_url":` + plainjson.Text(run.URL) + "}"
	}
	if secrets := Secrets(lines); len(secrets) > 0 {
		warn(fmt.Sprintf("the script types secrets: export %s, and run it with --secret %s", strings.Join(secrets, " and "), strings.Join(secrets, " --secret ")))
	}
	_, err = io.WriteString(safetext.JSONWriter(out), "[\n"+strings.Join(actions, ",\n")+"\n]\n")
	return err
}

// Secrets returns the names of the secrets that the lines type.
func Secrets(lines []Line) (names []string) {
	for _, line := range lines {
		for _, mark := range append(SecretMark.FindAllString(line.Action.Value, -1), SecretMark.FindAllString(line.Action.Answer, -1)...) {
			if name := strings.Trim(mark, "{}"); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// Lines returns the steps of path that were carried out, as actions that work in
// another run. It tells warn of each that it had to leave out or could only place by position.
func Lines(ctx context.Context, run *session.Recording, path []*session.Step, reader session.Reader, warn func(string)) ([]Line, error) {
	var lines []Line
	var previous *session.Step
	for i, step := range path {
		// An interrupted step whose write was sent did its work, and later steps build on it.
		wrote := step.Status == session.Unknown && slices.ContainsFunc(run.Writes, func(write session.Event) bool { return write.Step == step.ID })
		if step.Status == session.Unknown && !wrote {
			warn(fmt.Sprintf("step %d (%s) was interrupted, and is left out", step.ID, step.Headline()))
		}
		// A script would end at a done that the run went on after.
		wentOn := step.Action.Kind == session.Done && slices.ContainsFunc(path[i+1:], func(later *session.Step) bool { return needed(later, nil) })
		if wentOn || !wrote && !needed(step, previous) {
			continue
		}
		previous = step
		page := &session.Frame{}
		if step.Before != 0 {
			frame, err := reader.Frame(ctx, step.Before)
			if err != nil {
				return nil, err
			}
			*page = *frame
			page.Picture = nil
		}
		action, caveat := lasting(step, page)
		action.Value = portable(action, page.URL, run.URL)
		if err := action.Validate(); err != nil {
			caveat = "cannot be run, and is left out"
		} else {
			lines = append(lines, Line{step, action, page})
		}
		if caveat != "" {
			warn(fmt.Sprintf("step %d (%s) %s", step.ID, step.Headline(), caveat))
		}
	}
	if len(lines) == 0 {
		return nil, fmt.Errorf("run %s has no step on this branch that worked, so there is no script to write: export another branch or format", run.ID)
	}
	return lines, nil
}

// needed is false for what did not run, for looking, and for an idle repeat. A
// first step without a visible effect stays: it may have filled the clipboard.
func needed(step, previous *session.Step) bool {
	kind := step.Action.Kind
	looks := kind.Passive() && kind != session.Wait && kind != session.Done
	repeats := previous != nil && previous.Status == session.NoEffect && step.Status == session.NoEffect &&
		kind != session.Wait && diff.SameAction(previous, step)
	return step.Status.Succeeded() && !looks && !repeats
}

// portable returns the action's value. An address on the start site loses the
// site, so that the script runs wherever --url points.
func portable(action session.Action, page, start string) string {
	if action.Kind != session.Navigate {
		return action.Value
	}
	address, err := url.Parse(start)
	if err != nil || address.Host == "" {
		return action.Value
	}
	root := address.Scheme + "://" + address.Host + "/"
	path, onSite := strings.CutPrefix(action.Value, root)
	if !onSite || !strings.HasPrefix(page, root) || strings.IndexAny(path, `/\`) == 0 {
		return action.Value
	}
	return "/" + path
}

// Checks returns the checks of the run's branch, whether or not it came to run them.
func Checks(run *session.Recording) (checks []session.Expectation) {
	for _, check := range run.Checks {
		checks = append(checks, session.Expectation{Kind: check.Kind, Want: check.Want})
	}
	if index := int(run.Branch) - 1; checks == nil && index >= 0 && index < len(run.Branches) {
		return run.Branches[index].Expects
	}
	return checks
}
