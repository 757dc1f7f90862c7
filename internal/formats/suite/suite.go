// Package suite exports the path that worked as an eval suite of one task.
package suite

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/formats/script"
	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
)

// Suite says how a suite is written.
type Suite struct {
	// StartURL, if not empty, replaces the run's own.
	StartURL string
}

// Write writes a task with the run's start page and checks, and path as its script.
func (s Suite) Write(ctx context.Context, out io.Writer, run *session.Recording, path []*session.Step, reader session.Reader, warn func(string)) error {
	var actions, text bytes.Buffer
	if err := script.Write(ctx, &actions, run, path, reader, warn); err != nil {
		return err
	}
	// A JSON string, or an array of them, is one in TOML too.
	add := func(key string, values ...string) {
		if len(values) == 1 {
			fmt.Fprintf(&text, "%s = %s\n", key, plainjson.Text(values[0]))
		} else if values != nil {
			fmt.Fprintf(&text, "%s = %s\n", key, plainjson.Text(values))
		}
	}
	text.WriteString("[[task]]\n")
	add("name", "run-"+run.ID)
	add("url", cmp.Or(s.StartURL, run.URL))
	add("task", run.Task)
	add("site", otherHosts(run.URL, path)...)
	add("allow", run.Allow...)
	checks := script.Checks(run)
	for _, kind := range []session.CheckKind{session.CheckText, session.CheckURL, session.CheckJS} {
		var wants []string
		for _, check := range checks {
			if check.Kind == kind {
				wants = append(wants, check.Want)
			}
		}
		add("expect_"+string(kind), wants...)
	}
	if len(checks) == 0 {
		warn("the run had no checks, so the task passes if its steps succeed; add expect_text or expect_url")
	}
	for _, flag := range neededFlags(run, path) {
		warn("a suite cannot hold this setting of the run, so give it to eval: " + flag)
	}
	// Three single quotes would end the literal string.
	fmt.Fprintf(&text, "script = '''\n%s'''\n", strings.ReplaceAll(actions.String(), "''", `\u0027\u0027`))
	_, err := text.WriteTo(safetext.JSONWriter(out))
	return err
}

// otherHosts returns the hosts that path went to, which an unattended run must be given.
func otherHosts(start string, path []*session.Step) (hosts []string) {
	for _, step := range path {
		if host := hostOf(step.URL); host != "" && host != hostOf(start) && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

func hostOf(address string) string {
	if parsed, err := url.Parse(address); err == nil && strings.HasPrefix(parsed.Scheme, "http") {
		return parsed.Hostname()
	}
	return ""
}

func neededFlags(run *session.Recording, path []*session.Step) (flags []string) {
	did := func(kind session.Kind) bool {
		return slices.ContainsFunc(path, func(step *session.Step) bool { return step.Action.Kind == kind && step.Status.Succeeded() })
	}
	if did(session.JavaScript) {
		flags = append(flags, "--javascript")
	}
	if did(session.Upload) {
		flags = append(flags, "--upload-dir")
	}
	if run.Browser != nil {
		flags = append(flags, "its --device, --locale or other browser flags")
	}
	if len(run.Deny) > 0 {
		flags = append(flags, "--deny "+strings.Join(run.Deny, ","))
	}
	return flags
}
