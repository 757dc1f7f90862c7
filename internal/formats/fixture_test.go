package formats

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tabstep/tabstep/internal/runtest"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
)

// Each folder testdata/format* holds a data folder and an archive as a released
// version wrote them, with a listing of the run. They are never made again.
var newFixture = flag.String("new-fixture", "", "write this version's fixtures to a new `folder`, such as testdata/format2")

func fixtureRun() session.Change {
	run := runtest.Sample("fixture")
	run.Run.Allow, run.Run.Deny = []string{}, []string{"ads.test"}
	run.Secrets = []session.Secret{{Name: "PIN", Value: "only a fixture", Typed: true}}
	run.Run.Browser = &session.BrowserSettings{Locale: "de-CH", Grants: []string{"geolocation"}, Geolocation: &session.Geolocation{Latitude: 47, Longitude: 8}}
	run.Run.Usage.CostIsUpperBound, run.Steps[0].Held = true, time.Second
	run.Branches[1].Task, run.Branches[1].Notes = "Order a second one", []string{"a socket was reopened"}
	// A picture that is smaller as a PNG, so that every encoding occurs.
	run.Frames = append(run.Frames, &session.Frame{ID: 9, Picture: runtest.Dither()})
	return run
}

func writeFixture(t *testing.T, folder string) {
	check(t, os.Mkdir(folder, 0o755))
	library := libraryWith(t, fixtureRun())
	archive := exported(t, library, "fixture", Options{Tape: true})
	check(t, library.Close())
	home := os.DirFS(filepath.Dir(library.Path()))
	check(t, errors.Join(
		os.CopyFS(filepath.Join(folder, "home"), home),
		os.RemoveAll(filepath.Join(folder, "home", "runs")),
		os.WriteFile(filepath.Join(folder, "run.tabstep"), archive, 0o644),
		os.WriteFile(filepath.Join(folder, "listing.txt"), []byte(strings.Join(listing(t, fixtureRun()), "")), 0o644),
	))
}

// listing returns a line for each record of a run, with hashes in place of pixels and wires.
func listing(t *testing.T, run session.Change) (lines []string) {
	add := func(label string, record any) {
		text, err := json.Marshal(record)
		check(t, err)
		lines = append(lines, label+" "+string(text)+"\n")
	}
	addPixels := func(picture *session.Picture) {
		pixels, err := picture.Pixels()
		check(t, err)
		add("pixels", fmt.Sprintf("%v %x", pixels.Rect.Size(), sha256.Sum256(pixels.Pix)))
	}
	addAll(add, "run", []*session.Run{run.Run})
	addAll(add, "branch", run.Branches)
	addAll(add, "step", run.Steps)
	addAll(add, "event", run.Events)
	addAll(add, "tape", run.Tape)
	addAll(add, "sealed secret", run.Secrets)
	for _, frame := range run.Frames {
		if add("frame", frame); frame.Picture != nil {
			addPixels(frame.Picture)
		}
	}
	for _, turn := range run.Turns {
		for i, part := range turn.Sent {
			if turn.Sent[i].Image = nil; part.Image != nil {
				addPixels(session.PictureFromPNG(part.Image))
			}
		}
		add("turn", turn)
		add("sealed wire", fmt.Sprintf("%x", sha256.Sum256(turn.Wire)))
	}
	return inUTC(lines)
}

func addAll[T any](add func(string, any), label string, records []T) {
	for _, record := range records {
		add(label, record)
	}
}

var listedTime = regexp.MustCompile(`\d{4}-\d\d-\d\dT[^"]+`)

func inUTC(lines []string) []string {
	for i := range lines {
		lines[i] = listedTime.ReplaceAllStringFunc(lines[i], func(text string) string {
			moment, _ := time.Parse(time.RFC3339Nano, text)
			return moment.UTC().Format(time.RFC3339Nano)
		})
	}
	return lines
}

// reopened reads a whole run, with what only a fork gets to see.
func reopened(t *testing.T, library *recorder.Library) session.Change {
	view, err := library.View(t.Context(), "fixture")
	check(t, err)
	run := runtest.Gather(t, view.Changes(t.Context(), recorder.ChangesOptions{Tape: true}))
	check(t, view.Close())
	fork, past, err := library.Reopen(t.Context(), "fixture")
	check(t, err)
	for i, turn := range run.Turns {
		run.Turns[i], err = fork.Turn(t.Context(), turn.ID)
		check(t, err)
	}
	run.Secrets = past.Secrets
	next := &session.Step{ID: session.StepID(len(run.Steps) + 1), Branch: 2, Status: session.OK}
	check(t, errors.Join(fork.Commit(t.Context(), session.Change{Steps: []*session.Step{next}}), fork.Close(), library.Check(t.Context())))
	return run
}

func TestEveryReleasedFormatOpensWhole(t *testing.T) {
	if *newFixture != "" {
		writeFixture(t, *newFixture)
	}
	folders, _ := filepath.Glob("testdata/format*")
	if len(folders) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, folder := range folders {
		text, err := os.ReadFile(filepath.Join(folder, "listing.txt"))
		check(t, err)
		want := slices.Collect(strings.Lines(string(text)))

		home := t.TempDir()
		check(t, os.CopyFS(home, os.DirFS(filepath.Join(folder, "home"))))
		library, err := recorder.Open(home)
		check(t, err)
		compareLines(t, folder+"/home", listing(t, reopened(t, library)), want)
		check(t, library.Close())

		library = libraryWith(t)
		_, err = Import(t.Context(), library, filepath.Join(folder, "run.tabstep"))
		check(t, err)
		sealed := func(line string) bool { return strings.HasPrefix(line, "sealed") }
		compareLines(t, folder+"/run.tabstep", slices.DeleteFunc(listing(t, reopened(t, library)), sealed), slices.DeleteFunc(want, sealed))
	}
}

// keepsEveryField reports whether a listed record is as it was. A later format may add fields to it.
func keepsEveryField(got, want string) bool {
	gotLabel, gotRecord, _ := strings.Cut(got, "{")
	wantLabel, wantRecord, _ := strings.Cut(want, "{")
	var is, was map[string]json.RawMessage
	if json.Unmarshal([]byte("{"+gotRecord), &is) != nil || json.Unmarshal([]byte("{"+wantRecord), &was) != nil {
		return got == want
	}
	for name, value := range was {
		if string(is[name]) != string(value) {
			return false
		}
	}
	return gotLabel == wantLabel
}

func compareLines(t *testing.T, what string, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if !keepsEveryField(got[i], want[i]) {
			t.Fatalf("%s has\n%sin place of\n%s", what, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%s has %d records, not %d", what, len(got), len(want))
	}
}

func TestFormat1sWordsAreReadAsTypedFields(t *testing.T) {
	home := t.TempDir()
	check(t, os.CopyFS(home, os.DirFS("testdata/format1/home")))
	migrated, err := recorder.Open(home)
	check(t, err)
	imported := libraryWith(t)
	_, err = Import(t.Context(), imported, "testdata/format1/run.tabstep")
	check(t, err)
	for _, library := range []*recorder.Library{migrated, imported} {
		run := reopened(t, library)
		first, last := run.Branches[0], run.Branches[1]
		if first.Status != "" || first.Agent != "" || first.Usage.Tokens() != 660 {
			t.Errorf("the branch that was left is %+v", first)
		}
		if last.Status != session.RunDone || last.Agent != run.Run.Agent || len(last.Checks) != 1 || last.Usage.Tokens() != 220 {
			t.Errorf("the last live branch is %+v", last)
		}
		if run.Events[0].Level != "" || run.Events[1].Level != session.LevelError {
			t.Errorf("the events are %+v", run.Events[:2])
		}
	}
	check(t, migrated.Close())
}
