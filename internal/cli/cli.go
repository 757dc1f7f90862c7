// Package cli holds tabstep's commands and flags. It turns flags into a plan
// for package launch, and runs and recordings into text.
package cli

import (
	"context"
	"io"
	"runtime"

	"github.com/tabstep/tabstep/internal/debuglog"
	"github.com/tabstep/tabstep/internal/program/shim"
)

// Process is what a command may use of the process around it. The terminal UI
// needs Stdin and Stdout to be terminal files.
type Process struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(name string) string
}

// Run carries out a command line, without the program's name, and returns the exit code.
func Run(ctx context.Context, args []string, process Process) int {
	a := newApp(process)
	log, logFile, err := debuglog.Open(process.Getenv(debuglog.Variable))
	if err != nil {
		return a.exitCode(badUsage(err))
	}
	defer func() { _ = logFile.Close() }() // each line was written as it came
	a.data.log = log
	defer a.data.closeLibrary()
	ctx, release := a.signals.watch(ctx)
	defer release()

	if len(args) > 0 && args[0] == shim.Command {
		return a.exitCode(runShim(ctx, a, args[1:]))
	}
	root := rootCommand(a)
	root.SetArgs(append([]string{}, args...)) // nil would make cobra read os.Args
	// The arguments stay out of the log: a task or a URL may hold a secret.
	if command, _, err := root.Find(args); err == nil {
		log.Info("start", "command", command.CommandPath(), "version", buildVersion(), "system", runtime.GOOS+"/"+runtime.GOARCH, "term", process.Getenv("TERM"))
	}
	if err = root.ExecuteContext(ctx); err != nil {
		log.Error("exit", "error", err)
	}
	return a.exitCode(err)
}

// app holds what the commands of one invocation share. It has no methods of its
// own: each command is a function or a type that takes it.
type app struct {
	console
	config  configSource
	data    *dataFolder
	planner planner
	signals signals
}

func newApp(process Process) *app {
	getenv := process.Getenv
	return &app{console: console{process}, config: configSource{getenv}, data: &dataFolder{getenv: getenv}, planner: planner{getenv}}
}

// closeRead closes something that was only read, where an error changes nothing.
func closeRead(reader io.Closer) { _ = reader.Close() }
