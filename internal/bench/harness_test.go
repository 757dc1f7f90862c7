package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tabstep/tabstep/internal/ptytest"
	"github.com/tabstep/tabstep/rodscreen"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// user runs programs with folders of their own, and with no key or setting of this machine.
type user struct {
	*testing.B
	dir, data, browser string
}

func newUser(b *testing.B) *user {
	// Browsers and daemons put sockets here, whose paths must be short.
	dir, err := os.MkdirTemp("/tmp", "bench-")
	check(b, err)
	b.Cleanup(func() { _ = os.RemoveAll(dir) })
	browser, err := rodscreen.FindBrowser(os.Getenv("TABSTEP_BROWSER"))
	check(b, err)
	// The record goes where records do, on a disk: /tmp may be memory, where fsync is free.
	cache, err := os.UserCacheDir()
	check(b, err)
	check(b, os.MkdirAll(cache, 0o700))
	data, err := os.MkdirTemp(cache, "tabstep-bench-")
	check(b, err)
	b.Cleanup(func() { _ = os.RemoveAll(data) })
	return &user{b, dir, data, browser}
}

func (u *user) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir = u.dir
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + u.dir, "TMPDIR=" + u.dir, "LANG=C.UTF-8", "DO_NOT_TRACK=1"}
	return command
}

func (u *user) tabstep(args ...string) *exec.Cmd {
	binary, err := filepath.Abs("../../bin/tabstep")
	check(u, err)
	if _, err := os.Stat(binary); err != nil {
		u.Fatal("there is no bin/tabstep; run `make build` first")
	}
	command := u.command(binary, args...)
	command.Env = append(command.Env, "TABSTEP_HOME="+u.data, "TABSTEP_BROWSER="+u.browser, "TABSTEP_NO_SANDBOX="+os.Getenv("TABSTEP_NO_SANDBOX"))
	return command
}

// output runs a command that must succeed.
func (u *user) output(command *exec.Cmd) string {
	u.Helper()
	var complaints bytes.Buffer
	command.Stderr, command.WaitDelay = &complaints, time.Second
	output, err := command.Output()
	if err != nil {
		u.Fatalf("%v: %v\n%s%s", command.Args, err, output, &complaints)
	}
	return string(output)
}

// window is tabstep in a large terminal that draws sixel.
type window struct {
	*ptytest.Terminal
	pid int
}

// open returns once the first frame has arrived, with the time that took.
func (u *user) open(args ...string) (window, float64) {
	command, started := u.tabstep(args...), time.Now()
	w := window{ptytest.Start(u, command, ptytest.Options{Cols: 200, Rows: 60, Sixel: true}), command.Process.Pid}
	w.awaitImage(1)
	return w, since(started)
}

func (w window) awaitImage(nth int) {
	w.WaitUntil("the page is drawn", func() bool { return len(w.Images()) >= nth })
}

// since returns milliseconds.
func since(start time.Time) float64 { return time.Since(start).Seconds() * 1000 }

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// reportMedian replaces the mean, which would count what happens between the measurements.
func reportMedian(b *testing.B, milliseconds []float64) {
	b.ReportMetric(median(milliseconds)*1e6, "ns/op")
}

// memoryMB reads one of Linux's figures: VmRSS is resident memory, and VmHWM its peak.
func memoryMB(b *testing.B, pid int, name string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	check(b, err)
	_, rest, _ := strings.Cut(string(status), name+":")
	var kilobytes float64
	_, err = fmt.Sscan(rest, &kilobytes)
	check(b, err)
	return kilobytes * 1024 / 1e6
}

// cpuTime returns what a process has used, and apart from that what its descendants have.
func cpuTime(pid int) (own, descendants time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", pid)) // a thread may end at any time
	for _, thread := range threads {
		children, _ := os.ReadFile(thread + "/children")
		for _, field := range strings.Fields(string(children)) {
			child, _ := strconv.Atoi(field)
			its, theirs := cpuTime(child)
			descendants += its + theirs
		}
	}
	const tick, userTime, systemTime = 10 * time.Millisecond, 11, 12
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(fields) > systemTime {
		for _, field := range []int{userTime, systemTime} {
			ticks, _ := strconv.Atoi(fields[field])
			own += time.Duration(ticks) * tick
		}
	}
	return own, descendants
}
