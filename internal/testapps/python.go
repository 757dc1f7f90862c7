package testapps

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Requirements are PyPI packages as NAME==VERSION, with commas between them.
type Requirements string

// PythonAgents are the Python libraries that tabstep exec supervises. browser-use pins the OpenAI SDK.
const PythonAgents Requirements = "playwright==1.66.1,browser-use==0.13.8"

// Dir returns the folder to put on PYTHONPATH.
func (r Requirements) Dir(t testing.TB) string {
	t.Helper()
	root, err := installOnce(string(r), func(folder string) error {
		// The system's Python may have no pip, but a virtual environment has.
		tools := filepath.Join(folder, "tools")
		install := []string{filepath.Join(tools, "bin", "pip"), "install", "--quiet", "--disable-pip-version-check", "--no-compile", "--target", filepath.Join(folder, "packages")}
		for _, args := range [][]string{{"python3", "-m", "venv", tools}, append(install, strings.Split(string(r), ",")...)} {
			if output, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
				return fmt.Errorf("%w; the slow tests need Python 3.11 or later with venv, and PyPI in reach\n%s", err, output)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatalf("install %s: %v", r, err)
	}
	return filepath.Join(root, "packages")
}
