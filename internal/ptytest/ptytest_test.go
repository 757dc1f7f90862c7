package ptytest_test

import (
	"os/exec"
	"testing"

	"github.com/tabstep/tabstep/internal/ptytest"
)

func TestAProgramIsSeenAndTypedAt(t *testing.T) {
	script := `stty size; read name; printf 'hello %s\a\033]2;greeted\007\033Pq#0~\033\\' "$name"; read _; exit 3`
	term := ptytest.Start(t, exec.Command("sh", "-c", script), ptytest.Options{Cols: 40, Rows: 10})
	term.WaitFor("10 40")
	term.Press("张三", ptytest.Enter)
	term.WaitFor("hello 张三")
	term.WaitUntil("the image arrives", func() bool { return len(term.Images()) == 1 })
	if term.Title() != "greeted" || term.Bells() != 1 {
		t.Errorf("title %q and %d bells, want greeted and 1", term.Title(), term.Bells())
	}
	term.Press(ptytest.Enter)
	if code := term.Wait(); code != 3 {
		t.Errorf("exit code %d, want 3", code)
	}
}

func TestHangupReachesTheProgram(t *testing.T) {
	term := ptytest.Start(t, exec.Command("sh", "-c", "echo ready; read _"), ptytest.Options{})
	term.WaitFor("ready")
	term.Hangup()
	if code := term.Wait(); code == 0 {
		t.Error("the program read a line from a closed terminal")
	}
}
