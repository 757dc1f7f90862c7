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
	"github.com/tabstep/tabstep/session"
)

// secretMark finds a secret's placeholder. Within other text it must be in capitals, unlike a template's.
var secretMark = regexp.MustCompile(`^\{\{\w+\}\}$|\{\{[A-Z][A-Z0-9_]*\}\}`)

// Write writes the steps of path that were carried out, as a JSON array. It
// tells warn of each that it had to leave out or could only place by position,
// and of the secrets that the script needs.
func Write(ctx context.Context, out io.Writer, run *session.Recording, path []*session.Step, reader session.Reader, warn func(string)) error {
	var lines, secrets []string
	var previous *session.Step
	for _, step := range path {
		// An interrupted step whose write was sent did its work, and later steps build on it.
		wrote := step.Status == session.Unknown && slices.ContainsFunc(run.Writes, func(write session.Event) bool { return write.Step == step.ID })
		if step.Status == session.Unknown && !wrote {
			warn(fmt.Sprintf("step %d (%s) was interrupted, and is left out", step.ID, step.Headline()))
		}
		if !wrote && !needed(step, previous) {
			continue
		}
		previous = step
		page := &session.Frame{}
		if step.Before != 0 {
			var err error
			if page, err = reader.Frame(ctx, step.Before); err != nil {
				return err
			}
		}
		action, caveat := lasting(step, page)
		action.Value = portable(action, page.URL, run.URL)
		if err := action.Validate(); err != nil {
			caveat = "cannot be run, and is left out"
		} else {
			lines = append(lines, "  "+plainjson.Text(action))
			for _, mark := range append(secretMark.FindAllString(action.Value, -1), secretMark.FindAllString(action.Answer, -1)...) {
				if name := strings.Trim(mark, "{}"); !slices.Contains(secrets, name) {
					secrets = append(secrets, name)
				}
			}
		}
		if caveat != "" {
			warn(fmt.Sprintf("step %d (%s) %s", step.ID, step.Headline(), caveat))
		}
	}
	if len(lines) == 0 {
		return fmt.Errorf("run %s has no step on this branch that worked, so there is no script to write: export another branch or format", run.ID)
	}
	if len(secrets) > 0 {
		warn(fmt.Sprintf("the script types secrets: export %s, and run it with --secret %s", strings.Join(secrets, " and "), strings.Join(secrets, " --secret ")))
	}
	_, err := io.WriteString(out, "[\n"+strings.Join(lines, ",\n")+"\n]\n")
	return err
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
