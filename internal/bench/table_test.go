package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestTheTableJudgesEachFigure(t *testing.T) {
	measured := parse(`cpu: a processor
BenchmarkStep-2        3    61.00 ours-ms    600.0 slow-ms    40.00 quick-ms
BenchmarkSixel/go-sixel      10    2500000 ns/op    47.10 dB
--- FAIL: BenchmarkBroken-2
`)
	var table strings.Builder
	check(t, printTable(&table, []line{
		alone("Step", "Step ours-ms", ms, atMost(0.2)).beside("slow", "Step slow-ms"),
		alone("Step", "Step ours-ms", ms, atMost(1.25)).beside("quick", "Step quick-ms"),
		alone("Step", "Step ours-ms", ms, atMost(1)).beside("absent", "Step absent-ms"),
		alone("Encode", "Sixel/go-sixel ms", ms, target{}),
		alone("Quality", "Sixel/go-sixel dB", " dB", atLeast(45)),
		alone("Broken", "Broken ms", ms, atMost(1)),
	}, measured))
	var rows []string
	for row := range strings.Lines(table.String()) {
		rows = append(rows, strings.Join(strings.Fields(row), " "))
	}
	if want := []string{
		"What tabstep Beside Ratio Target",
		"Step 61 ms slow: 600 ms 0.10x at most 0.2x met",
		"Step 61 ms quick: 40 ms 1.52x at most 1.25x MISSED",
		"Step 61 ms absent: did not run at most 1x UNKNOWN",
		"Encode 2.5 ms",
		"Quality 47.1 dB at least 45 dB met",
	}; !slices.Equal(rows, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(rows, "\n"), strings.Join(want, "\n"))
	}
}

// A renamed benchmark would otherwise drop out of the table unnoticed.
func TestEveryLineHasABenchmarkThatExists(t *testing.T) {
	var names []string
	for _, b := range benchmarks() {
		name, _, _ := strings.Cut(b.name, "/")
		names = append(names, name)
		files, err := filepath.Glob(filepath.Join("..", "..", b.folder, "*_test.go"))
		check(t, err)
		if !slices.ContainsFunc(files, func(file string) bool {
			source, err := os.ReadFile(file)
			return err == nil && strings.Contains(string(source), "func Benchmark"+name+"(")
		}) {
			t.Errorf("%s has no Benchmark%s", b.folder, name)
		}
	}
	for _, l := range lines() {
		if !slices.Contains(names, l.figure[:strings.IndexAny(l.figure, "/ ")]) {
			t.Errorf("no benchmark gives %q", l.figure)
		}
	}
}
