package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tabstep/tabstep/internal/agent/modeltest"
	"github.com/tabstep/tabstep/rodscreen"
)

// wrapper writes a script that runs the lines and then starts the real browser.
func (u *user) wrapper(lines string) string {
	browser := must(rodscreen.FindBrowser(os.Getenv("TABSTEP_BROWSER")))
	path := u.file("wrapper", "#!/bin/sh", `for a; do case $a in --user-data-dir=*) profile=${a#*=};; esac; done`, lines, "exec "+browser+` "$@"`)
	check(os.Chmod(path, 0o700))
	return path
}

func TestDoctorFindsABrowserThatPrefetchesAndCallsTheModelOnlyIfAsked(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	model := modeltest.NewChat(t, func(modeltest.Prompt) modeltest.Completion {
		return modeltest.Completion{Content: `{"reason":"r","action":"click","target":{"x":750,"y":300}}`}
	})
	flags := []string{"doctor", "--model", "openai/m", "--base-url", model.URL, "--browser"}
	printed := u.start(append(flags, u.wrapper(`rm "$profile/Default/Preferences"`))...).exits(1).stdout.String()
	contains(t, printed, "FAULT  prefetch", "ok     download", "it was not called")
	equal(t, "calls without --call-model", len(model.Requests()), 0)

	printed = u.start(append(flags, "/no/such/browser", "--call-model")...).exits(1).stdout.String()
	contains(t, printed, "ok     key", "ok     images", "ok     schema", "FAULT  coords", "pass --coords normalized")
	equal(t, "calls", len(model.Requests()), 1)
}

// No snap is needed: the wrapper only has to look like Ubuntu's.
func TestASnapGetsItsProfileAndDownloadsInItsOwnFolder(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	wrapper := u.wrapper(`echo "$profile" >"$HOME/profile"` + "\nif false; then\nexec /snap/bin/chromium\nfi")
	contains(t, u.ok("doctor", "--browser", wrapper), "ok     prefetch", "ok     download")
	contains(t, string(must(os.ReadFile(filepath.Join(u.dir, "profile")))), filepath.Join(u.dir, "snap", "chromium", "common"))
}
