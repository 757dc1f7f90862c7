package playwright

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"io/fs"
	"regexp"
	"strings"

	"github.com/tabstep/tabstep/internal/formats/foreign"
	"github.com/tabstep/tabstep/internal/formats/intake"
	"github.com/tabstep/tabstep/session"
)

const oldestVersion, newestVersion = 3, 10

// trace is what the files of a recording hold. All its times are wall-clock milliseconds.
type trace struct {
	title     string
	calls     []*call
	pages     map[string]*page
	events    []session.Event
	requests  []foreign.Request
	failures  []string        // the test runner's
	passwords map[string]bool // what snapshots show in password fields
	records   int
}

// call is one call of Playwright's API, or one step of its test runner.
type call struct {
	event
	// acted is when it stopped waiting for its element, as far as that is known.
	acted float64
	// element is the HTML of the element that it found.
	element string
	// lastLog is what it was last doing.
	lastLog string
	// reason is the title of the test step or group that it is in.
	reason string
}

// file reads one .trace file and its .network file, which share a clock.
type file struct {
	*trace
	files fs.FS
	byID  map[string]*call
	// early holds the snapshots of calls that version 3 has not written yet.
	early  map[string]*call
	offset float64 // from the file's clock to the wall clock
	opened float64 // the wall time at which tracing started
	now    float64 // the latest time so far
}

// readFile tolerates a broken last line, which a process that died leaves.
func (t *trace) readFile(files fs.FS, name string) error {
	reader := &file{trace: t, files: files, byID: map[string]*call{}, early: map[string]*call{}}
	if err := reader.readLines(files, name); err != nil {
		return err
	}
	if err := reader.readLines(files, strings.TrimSuffix(name, ".trace")+".network"); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (f *file) readLines(files fs.FS, name string) error {
	var broken error
	err := intake.Lines(files, name, func(line []byte) error {
		if broken != nil {
			return fmt.Errorf("the line before it is not valid JSON (%w); record or copy the trace again", broken)
		}
		var next event
		if next, broken = decode[event](line); broken != nil {
			return nil
		}
		if f.records++; f.records > maxRecords {
			return fmt.Errorf("the trace has more than %d lines", maxRecords)
		}
		return f.add(next.modern())
	})
	if err == nil && broken != nil {
		f.log(f.now, session.Event{Kind: session.EventNotice, Text: name + " is cut short: its last line was left out"})
	}
	return err
}

// wall converts a time of the file. Versions before 7 do not say how the two
// clocks relate, so the first time in the file is taken for when it was opened.
func (f *file) wall(moment float64) float64 {
	if moment == 0 {
		return 0
	}
	if f.offset == 0 {
		f.offset = f.opened - moment
	}
	f.now = max(f.now, moment+f.offset)
	return moment + f.offset
}

func (f *file) add(next event) error {
	switch next.Type {
	case "context-options":
		return f.open(next)
	case "before", "action":
		f.begin(next)
	case "input", "log", "after":
		if current := f.byID[next.CallID]; current != nil {
			f.advance(current, next)
		}
	case "screencast-frame", "screenshot":
		f.addImage(next)
	case "frame-snapshot":
		f.addSnapshot(next.Snapshot)
	case "resource-snapshot":
		f.addRequest(next.Snapshot)
	case "console":
		f.addConsole(next.Time, consoleMessage{next.MessageType, next.Text})
	case "object", "event":
		f.addPageEvent(next)
	case "error":
		f.failures = append(f.failures, next.Message)
	}
	return nil
}

func (f *file) open(options event) error {
	switch {
	case options.Version > newestVersion:
		return fmt.Errorf("the trace has version %d, and this tabstep reads %d to %d; update tabstep", options.Version, oldestVersion, newestVersion)
	case options.Version < oldestVersion:
		return fmt.Errorf("the trace has version %d, and tabstep reads %d to %d; record it with a newer Playwright", options.Version, oldestVersion, newestVersion)
	}
	f.title, f.opened = cmp.Or(f.title, options.Title), options.WallTime
	if options.MonotonicTime != 0 {
		f.offset = options.WallTime - options.MonotonicTime
	}
	return nil
}

func (f *file) begin(start event) {
	if f.offset == 0 && start.WallTime != 0 {
		f.offset = start.WallTime - start.StartTime
	}
	current := cmp.Or(f.early[start.CallID], &call{})
	delete(f.early, start.CallID)
	start.PageID, start.StartTime = cmp.Or(start.PageID, current.PageID), f.wall(start.StartTime)
	current.event, current.acted = start, max(current.acted, start.StartTime)
	f.byID[start.CallID], f.calls = current, append(f.calls, current)
	for _, line := range start.Log {
		current.note(line)
	}
	current.EndTime, current.Log = f.wall(start.EndTime), nil
}

func (f *file) advance(current *call, next event) {
	current.Point, current.Box = cmp.Or(next.Point, current.Point), cmp.Or(next.Box, current.Box)
	switch next.Type {
	case "log":
		f.wall(next.Time)
		current.note(next.Message)
	case "input":
		current.acted = max(current.acted, f.now)
	case "after":
		current.EndTime, current.Error, current.Result = f.wall(next.EndTime), next.Error, next.Result
		for _, line := range next.Log {
			current.note(line)
		}
	}
}

func (c *call) note(line string) {
	c.lastLog = strings.TrimSpace(line)
	if _, element, found := strings.Cut(line, " resolved to "); found {
		c.element = element
	}
}

func (f *file) addImage(frame event) {
	at := f.wall(frame.Timestamp)
	// The browser's own time is better, as a frame can reach Playwright late.
	if late := at - frame.FrameSwapWallTime; late > 0 && late < 5000 {
		at = frame.FrameSwapWallTime
	}
	name := cmp.Or(frame.File, "resources/"+frame.SHA1)
	shown := f.page(frame.PageID)
	shown.images = append(shown.images, timed[picture]{at, picture{name, image.Pt(foreign.Pixel(frame.Width), foreign.Pixel(frame.Height))}})
}

var (
	titlePattern = regexp.MustCompile(`\["TITLE",(?:\{\},)?("(?:[^"\\]|\\.)*")\]`)
	// inputPattern captures the attributes of an input element.
	inputPattern = regexp.MustCompile(`\["INPUT",(\{(?:"(?:[^"\\]|\\.)*"|[:,])*\})`)
)

func (f *file) addSnapshot(dom snapshot) {
	at := f.wall(dom.Timestamp)
	phase, id, _ := strings.Cut(dom.SnapshotName, "@")
	phase, id = cmp.Or(dom.Phase, phase), cmp.Or(dom.CallID, id)
	owner := cmp.Or(f.byID[id], f.early[id])
	if owner == nil {
		owner = &call{}
		f.early[id] = owner
	}
	if owner.PageID = cmp.Or(owner.PageID, dom.PageID); phase != "after" {
		owner.acted = max(owner.acted, at)
	}
	f.notePasswords(dom.HTML)
	if !dom.IsMainFrame {
		return
	}
	shown := f.page(dom.PageID)
	shown.urls = append(shown.urls, timed[string]{at, dom.FrameURL})
	if start := bytes.Index(dom.HTML, []byte(`["TITLE",`)); start >= 0 {
		if title := titlePattern.FindSubmatch(dom.HTML[start:]); title != nil {
			shown.titles = append(shown.titles, timed[string]{at, part[string](title[1])})
		}
	}
}

func (f *file) notePasswords(html []byte) {
	type attributes struct {
		Type  string
		Value string `json:"__playwright_value_"`
	}
	for _, input := range inputPattern.FindAllSubmatch(html, -1) {
		if field := part[attributes](input[1]); strings.EqualFold(field.Type, "password") && field.Value != "" {
			f.passwords[field.Value] = true
		}
	}
}

func (f *file) log(at float64, entry session.Event) {
	entry.At = foreign.Time(at)
	f.events = append(f.events, entry)
}

func (f *file) addConsole(at float64, message consoleMessage) {
	f.log(cmp.Or(f.wall(at), f.now), session.Event{Kind: session.EventConsole, Text: message.Type + ": " + message.Text})
}

// addPageEvent reads uncaught errors, and console messages as versions 3 and 4 write them.
func (f *file) addPageEvent(next event) {
	type details struct {
		Initializer consoleMessage
		Error       failure
	}
	f.wall(next.Time)
	switch {
	case next.Class == "ConsoleMessage":
		f.addConsole(next.Time, cmp.Or(next.Initializer, part[details](next.Params).Initializer))
	case next.Method == "pageError":
		thrown := part[details](next.Params).Error
		f.log(cmp.Or(f.wall(next.Time), f.now), session.Event{Kind: session.EventConsole, Level: session.LevelUncaught, Text: "error: uncaught " + thrown.text()})
	}
}
