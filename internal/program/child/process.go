// Package child runs a supervised program: its process group, its environment
// with the preloads for Node.js and Python, and its output.
package child

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// outputGrace is how long output is still read after the program's group has
// been killed. Only a process that left the group can keep the pipes open.
const outputGrace = time.Second

// Command is a program to start.
type Command struct {
	Args []string
	Dir  string
	Env  []string
	// Stdin may be nil.
	Stdin io.Reader
	// Output gets what the program writes, in order for each stream.
	Output func(stream Stream, text string)
	// Redactor is applied to the output first.
	Redactor *Redactor
}

// Process is a running program with all that it starts.
type Process struct {
	// lifeline is a pipe to the watchdog, which kills the group when it closes.
	lifeline io.Closer
	exited   chan struct{}
	code     int
}

// watchdog outlives tabstep, so that not even a kill -9 of tabstep leaves the
// program or its folder behind. It reads the group's id, then waits for the end of its input.
const watchdog = `read group; read end; [ -z "$group" ] || kill -s KILL -- "-$group"; rm -rf "$1"`

// Start runs the program in a process group of its own. When the program ends,
// the rest of its group is killed and folder is removed.
func Start(command Command, folder *Folder) (_ *Process, err error) {
	guard := exec.Command("/bin/sh", "-c", watchdog, "tabstep-watchdog", folder.path)
	guard.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	lifeline, err := guard.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := guard.Start(); err != nil {
		return nil, err
	}
	release := func() {
		_ = lifeline.Close() // Kill may have closed it
		_ = guard.Wait()     // its own exit status says nothing
	}
	program := exec.Command(command.Args[0], command.Args[1:]...)
	program.Dir, program.Env = command.Dir, command.Env
	// In a session of its own the program cannot draw on the terminal, and gets no ctrl+c meant for the run.
	program.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	drain, err := startWithPipes(program, command)
	if err != nil {
		release()
		return nil, fmt.Errorf("start %s: %w", command.Args[0], err)
	}
	_, _ = io.WriteString(lifeline, strconv.Itoa(program.Process.Pid)+"\n") // the watchdog is waiting for it
	p := &Process{lifeline: lifeline, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		_ = program.Wait() // the state below has the outcome
		p.code = program.ProcessState.ExitCode()
		if status, ok := program.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			p.code = 128 + int(status.Signal())
		}
		release()
		drain()
	}()
	return p, nil
}

// startWithPipes returns a function that waits for the end of the program's output.
func startWithPipes(program *exec.Cmd, command Command) (drain func(), err error) {
	outRead, outWrite, outErr := os.Pipe()
	errRead, errWrite, errErr := os.Pipe()
	closeAll := func(files ...*os.File) {
		for _, file := range files {
			_ = file.Close() // nothing was written through this end
		}
	}
	defer closeAll(outWrite, errWrite)
	program.Stdout, program.Stderr = outWrite, errWrite
	var input io.WriteCloser
	if err = errors.Join(outErr, errErr); err == nil && command.Stdin != nil {
		input, err = program.StdinPipe()
	}
	if err == nil {
		err = program.Start()
	}
	if err != nil {
		closeAll(outRead, errRead)
		return nil, err
	}
	if input != nil {
		go func() {
			_, _ = io.Copy(input, command.Stdin) // the program need not read it all
			_ = input.Close()
		}()
	}
	var readers sync.WaitGroup
	readers.Go(func() { copyOutput(outRead, Stdout, command) })
	readers.Go(func() { copyOutput(errRead, Stderr, command) })
	return func() {
		defer time.AfterFunc(outputGrace, func() { closeAll(outRead, errRead) }).Stop()
		readers.Wait()
		closeAll(outRead, errRead)
	}, nil
}

// Exited closes once the program has ended and all its output is delivered.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// ExitCode is valid once Exited has closed. A signal counts as in a shell: 128 and its number.
func (p *Process) ExitCode() int { return p.code }

// Kill ends the program and its group, and waits for that.
func (p *Process) Kill() {
	_ = p.lifeline.Close() // it may have ended by itself
	<-p.exited
}
