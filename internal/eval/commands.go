package eval

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// commandTimeout ends a setup or teardown that hangs.
	commandTimeout = 10 * time.Minute
	// outputTail is how much of a failed command's output its error quotes, in bytes.
	outputTail = 500
)

// shell runs the task's setup or teardown, named by key, in the suite's folder.
func (t Task) shell(ctx context.Context, key, command string, attempt int) error {
	if command == "" {
		return nil
	}
	// A file, unlike a pipe, lets a server that the command starts outlive it.
	output, err := os.CreateTemp("", "tabstep-"+key)
	if err != nil {
		return err
	}
	defer func() { _, _ = output.Close(), os.Remove(output.Name()) }()

	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.Dir, output, output
	cmd.Env = append(cmd.Environ(), "TABSTEP_TASK="+t.Name, "TABSTEP_ATTEMPT="+strconv.Itoa(attempt))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err = cmd.Run(); err == nil {
		return nil
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("its %s did not end within %s; start a server in the background, with &", key, commandTimeout)
	}
	if said := tail(output); said != "" {
		return fmt.Errorf("its %s failed (%w): %s", key, err, said)
	}
	return fmt.Errorf("its %s failed (%w)", key, err)
}

func tail(file *os.File) string {
	info, err := file.Stat()
	if err != nil {
		return ""
	}
	text, _ := io.ReadAll(io.NewSectionReader(file, max(info.Size()-outputTail, 0), outputTail)) // it only adds to an error
	return strings.TrimSpace(strings.ToValidUTF8(string(text), ""))
}
