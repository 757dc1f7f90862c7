package cli

import "testing"

func TestARefusalNamesTheFlagThatLiftsIt(t *testing.T) {
	s := newShell(t)
	const refused = `{"action": "navigate", "value": "http://other.test/"}
{"action": "javascript_exec", "value": "1"}
{"action": "file_upload", "paths": ["cv.txt"]}
{"action": "done"}`
	said := s.start(s.onFake(refused, "--approve", "none", "--max-steps", "3")...).exits(exitNeedsHuman).stdout.String()
	wantText(t, said, "--site other.test", "--javascript", "--upload-dir", "3 steps (--max-steps)")
	wantText(t, s.start(s.onFake(refused, "--approve", "none", "--allow", "a.test")...).exits(exitOK).stdout.String(), "--allow other.test")
	wantText(t, s.start(s.onFake(greeting, "--deny", "a b")...).exits(exitUsage).stderr.String(), "--deny: ")

	s.ok(s.onFake(greeting, "--approve", "none", "--no-tape")...)
	wantText(t, s.start("fork", "last", "--at", "1").exits(exitUsage).stderr.String(), "without --no-tape")
}
