// Tabstep is a terminal debugger and replay viewer for AI agents that drive a browser.
package main

import (
	"context"
	"os"

	"github.com/tabstep/tabstep/internal/cli"
)

func main() {
	process := cli.Process{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv}
	os.Exit(cli.Run(context.Background(), os.Args[1:], process))
}
