package chrome

import (
	"os"
	"path/filepath"
	"testing"
)

func TestASnapIsRecognisedHoweverItIsReached(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"ubuntu":  "#!/bin/sh\nif ! [ -x /snap/bin/chromium ]; then\n    exit 1\nfi\n\nexec /snap/bin/chromium \"$@\"\n",
		"run":     "#!/bin/bash\n  exec snap run brave \"$@\"\n",
		"debian":  "#!/bin/sh\n# not exec /snap/bin/chromium\nexec /usr/lib/chromium/chromium \"$@\"\n",
		"program": "\x7fELF\nexec /snap/bin/chromium",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for name, target := range map[string]string{"link": "/snap/bin/chromium", "link-to-wrapper": "ubuntu", "loop": "loop"} {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	for program, want := range map[string]string{
		"ubuntu": "chromium", "run": "brave", "link": "chromium", "link-to-wrapper": "chromium", "debian": "", "program": "", "loop": "",
	} {
		if got := snapName(filepath.Join(dir, program)); got != want {
			t.Errorf("%s: got %q, want %q", program, got, want)
		}
	}
}
