// Command bench is `make bench`: it runs the benchmarks behind
// docs/performance.md, one at a time, and prints each figure beside its peer
// and its target. Run it from the repository's root, after `make build`. An
// argument is a regular expression that picks benchmarks by name.
//
// The benchmarks of the built binary and of its peers are this package's own.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
)

// benchmark is a Go benchmark, without the "Benchmark" of its name.
type benchmark struct {
	folder, name string
	rounds       int
}

func benchmarks() []benchmark {
	const here, network = "internal/bench", "rodscreen/internal/nettest"
	return []benchmark{
		{here, "StepBesidePeers", 2},
		{here, "Exec", 3},
		{here, "LargeTable", 1},
		{"internal/conformance", "InertClick", 40},
		{"internal/conformance", "Observe6000Elements", 15},
		{"tui/internal/termimg", "Sixel", 10},
		{here, "ReplayKeys", 30},
		{"tui", "KeyToFrame", 50},
		{here, "OpenRun", 9},
		{here, "LiveRun", 1},
		{"internal/formats", "RecordOfARealForm", 1},
		{"recorder", "Frames/./commit", 50},
		{here, "DemoToFirstFrame", 7},
		{here, "Waiting", 1},
		{here, "LivePicture", 15},
		{here, "StopWhileStreaming", 20},
		{here, "ListRuns", 15},
		{here, "Report", 1},
		{here, "Search", 9},
		{here, "Inspect", 3},
		{network, "StopToSilence", 20},
		{network, "Rewind", 3},
		{network, "RewindDepth", 5},
		{network, "RewindOnePage", 3},
		{network, "RewindPolling", 3},
		{network, "TapeOverhead", 11},
	}
}

func main() {
	if err := run(strings.Join(os.Args[1:], "|")); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// run fails if a benchmark does. A missed target is a result, and no failure.
func run(only string) error {
	picked, err := regexp.Compile(only)
	if err != nil {
		return fmt.Errorf("ONLY must be a regular expression: %w", err)
	}
	var output bytes.Buffer
	var failures []error
	for _, b := range benchmarks() {
		if picked.MatchString(b.name) {
			failures = append(failures, b.run(io.MultiWriter(&output, os.Stderr)))
		}
	}
	if len(failures) == 0 {
		return fmt.Errorf("no benchmark matches %q; internal/bench/main.go lists them", only)
	}
	fmt.Println()
	return errors.Join(append(failures, printTable(os.Stdout, lines(), parse(output.String())))...)
}

func (b benchmark) run(output io.Writer) error {
	command := exec.Command("go", "test", "-run", "^$", "-bench", "^Benchmark"+b.name+"$",
		"-benchtime", fmt.Sprintf("%dx", b.rounds), "./"+b.folder)
	command.Stdout, command.Stderr = output, output
	if err := command.Run(); err != nil {
		return fmt.Errorf("%s failed, so its figures are missing: %w", b.name, err)
	}
	return nil
}
