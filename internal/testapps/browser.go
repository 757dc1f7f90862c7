package testapps

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// DebuggingPort waits until the browser whose profile lies in root, started with
// --remote-debugging-port=0, listens. It returns the port and its socket's path.
func DebuggingPort(t testing.TB, root string) (port, path string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		files, _ := filepath.Glob(filepath.Join(root, "*", "DevToolsActivePort"))
		for _, file := range files {
			written, _ := os.ReadFile(file)
			if port, path, _ = strings.Cut(string(written), "\n"); path != "" {
				return port, path
			}
		}
	}
	t.Fatalf("no browser with a profile in %s opened a debugging port", root)
	return "", ""
}
