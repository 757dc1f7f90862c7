package formats

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tabstep/tabstep/internal/runtest"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// libraryWith returns a new library that holds the runs.
func libraryWith(t testing.TB, runs ...session.Change) *recorder.Library {
	t.Helper()
	library, err := recorder.Open(t.TempDir())
	check(t, err)
	t.Cleanup(func() { check(t, library.Close()) })
	for _, run := range runs {
		recording, err := library.Create(t.Context(), run.Run.ID)
		check(t, err)
		check(t, errors.Join(recording.Commit(t.Context(), run), recording.Close()))
	}
	return library
}

func exported(t testing.TB, library *recorder.Library, id string, options Options) []byte {
	t.Helper()
	var out bytes.Buffer
	check(t, Export(t.Context(), library, id, &out, options))
	return out.Bytes()
}

func saved(t testing.TB, data []byte) string {
	path := filepath.Join(t.TempDir(), "recording")
	check(t, os.WriteFile(path, data, 0o600))
	return path
}

func unzipped(t testing.TB, data []byte) map[string]string {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	check(t, err)
	files := map[string]string{}
	for _, file := range archive.File {
		content, err := fs.ReadFile(archive, file.Name)
		check(t, err)
		files[file.Name] = string(content)
	}
	return files
}

func zipped(t testing.TB, folder string, files map[string]string) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file, err := archive.CreateHeader(&zip.FileHeader{Name: folder + name})
		check(t, err)
		_, err = file.Write([]byte(files[name]))
		check(t, err)
	}
	check(t, archive.Close())
	return out.Bytes()
}

// checkWhole compares every step, branch, event, frame, turn and tape entry of a stored run with want.
func checkWhole(t *testing.T, library *recorder.Library, id string, want session.Change) {
	t.Helper()
	view, err := library.View(t.Context(), id)
	check(t, err)
	defer func() { check(t, view.Close()) }()
	got := runtest.Gather(t, view.Changes(t.Context(), recorder.ChangesOptions{Tape: true}))
	if len(got.Frames) != len(want.Frames) || len(got.Turns) != len(want.Turns) {
		t.Fatalf("%d frames and %d turns", len(got.Frames), len(got.Turns))
	}
	for i := range want.Frames {
		runtest.SameFrame(t, got.Frames[i], want.Frames[i])
	}
	for i := range want.Turns {
		runtest.SameTurn(t, got.Turns[i], want.Turns[i])
	}
	got.Frames, got.Turns, want.Frames, want.Turns = nil, nil, nil, nil
	runtest.Same(t, "the run", got, want)
}

func checkEmpty(t *testing.T, library *recorder.Library) {
	t.Helper()
	runs, err := library.List(t.Context())
	check(t, err)
	if folders, _ := os.ReadDir(library.RunDir("")); len(runs)+len(folders) > 0 {
		t.Fatalf("left behind: %v, %v", runs, folders)
	}
}

func TestAnArchiveCarriesTheWholeRunAndTheTapeOnlyOnRequest(t *testing.T) {
	source := libraryWith(t, runtest.Sample("run1"))
	for _, tape := range []bool{true, false} {
		archive, want := exported(t, source, "run1", Options{Tape: tape}), runtest.Sample("run1")
		if !tape {
			want.Tape, want.Run.TapeStatus, want.Run.TapeGaps = nil, session.TapeNotExported, "the run was exported without its tape"
			for _, frame := range want.Frames {
				frame.State = nil
			}
		}
		if text := fmt.Sprint(unzipped(t, archive)); strings.Contains(text, "Private shop") != tape || strings.Contains(text, "only-on-the-wire") {
			t.Errorf("with tape %t, the archive has the wrong content", tape)
		}
		library := libraryWith(t)
		id, err := Import(t.Context(), library, saved(t, archive))
		check(t, err)
		checkWhole(t, library, id, want)
		if !bytes.Equal(exported(t, library, id, Options{Tape: tape}), archive) {
			t.Errorf("with tape %t, a second export differs", tape)
		}
	}
}

func TestNoSecretLeavesWithTheTape(t *testing.T) {
	sample := runtest.Sample("run1")
	sample.Secrets = []session.Secret{{Name: "PASSWORD", Value: `p&ss "word"`}, {Name: "PIN", Value: "4711"}}
	sample.Tape = []session.TapeEntry{{
		Meta: []byte(`{"at":1700004711.5,"url":"/?p=p%26ss+%22word%22&pin=4711","echo":"p\u0026ss \"word\""}`),
		Body: []byte("\xff<p>p&amp;ss &quot;word&quot;</p>"),
	}}
	library := libraryWith(t)
	id, err := Import(t.Context(), library, saved(t, exported(t, libraryWith(t, sample), "run1", Options{Tape: true})))
	check(t, err)
	sample.Secrets = nil
	sample.Tape[0].Meta = []byte(`{"at":1700004711.5,"url":"/?p={{PASSWORD}}&pin={{PIN}}","echo":"{{PASSWORD}}"}`)
	sample.Tape[0].Body = []byte("\xff<p>{{PASSWORD}}</p>")
	checkWhole(t, library, id, sample)
}

func TestTheSameFileMakesOneRunAndReplacesNone(t *testing.T) {
	library := libraryWith(t, runtest.Sample("run1"))
	path := saved(t, exported(t, library, "run1", Options{}))
	ids := make([]string, 4)
	var imports sync.WaitGroup
	for i := range ids {
		imports.Go(func() {
			var err error
			if ids[i], err = Import(t.Context(), library, path); err != nil {
				t.Error(err)
			}
		})
	}
	imports.Wait()
	last, err := library.Resolve(t.Context(), "last")
	check(t, err)
	runs, err := library.List(t.Context())
	check(t, err)
	if len(runs) != 2 || last == "run1" || !slices.Equal(slices.Compact(ids), []string{last}) {
		t.Errorf("the imports gave %v, and the runs are %v", ids, runs)
	}
	checkWhole(t, library, "run1", runtest.Sample("run1"))
}

func TestAnArchiveThatWasUnpackedOrPackedAgain(t *testing.T) {
	files := unzipped(t, exported(t, libraryWith(t, runtest.Sample("run1")), "run1", Options{Tape: true}))
	repacked := zipped(t, "My run/", files)
	archive, err := zip.NewReader(bytes.NewReader(repacked), int64(len(repacked)))
	check(t, err)
	folder := t.TempDir()
	check(t, os.CopyFS(folder, archive))
	for _, path := range []string{saved(t, repacked), filepath.Join(folder, "My run")} {
		library := libraryWith(t)
		id, err := Import(t.Context(), library, path)
		check(t, err)
		checkWhole(t, library, id, runtest.Sample("run1"))
	}
}

func TestTheArchiveOfALiveRunArrivesInterrupted(t *testing.T) {
	sample, source := runtest.Sample("run1"), libraryWith(t)
	sample.Run.Status, sample.Steps[7].Status = session.RunLive, session.Running
	live, err := source.Create(t.Context(), "run1")
	check(t, err)
	defer func() { check(t, live.Close()) }()
	check(t, live.Commit(t.Context(), sample))
	library := libraryWith(t)
	id, err := Import(t.Context(), library, saved(t, exported(t, source, "run1", Options{})))
	check(t, err)
	if runs, err := library.List(t.Context()); err != nil || runs[0].ID != id || runs[0].Status != session.RunInterrupted {
		t.Errorf("%v, %v", runs, err)
	}
}

// hugePNG is the start of an image of 3.6 gigapixels.
func hugePNG() string {
	header := []byte("IHDR\x00\x00\xea\x60\x00\x00\xea\x60\x08\x02\x00\x00\x00")
	return "\x89PNG\r\n\x1a\n\x00\x00\x00\x0d" + string(binary.BigEndian.AppendUint32(header, crc32.ChecksumIEEE(header)))
}

func TestAMalformedArchiveIsRefusedAndLeavesNothing(t *testing.T) {
	files := unzipped(t, exported(t, libraryWith(t, runtest.Sample("run1")), "run1", Options{Tape: true}))
	files["huge.png"] = hugePNG()
	library := libraryWith(t)
	for _, test := range []struct{ file, old, new, want string }{
		{"tabstep.json", `"version":2`, `"version":3`, "upgrade tabstep"},
		{"tabstep.json", `"tabstep-archive"`, `"other"`, "not the manifest"},
		{"tabstep.json", `"fork_step":6`, `"fork_step":7`, "branch 2: the branch of its fork_step"},
		{"tabstep.json", `"fork_step":6`, `"fork_step":99`, "branch 2: its fork_step is 99"},
		{"tabstep.json", `"status":"done"`, `"status":"\u001b[2J"`, `unknown "\x1b[2J"`},
		{"tabstep.json", `"steps":8`, `"steps":9`, "has 8 steps, not 9"},
		{"tabstep.json", `"frames":\[1,2`, `"frames":[2,1`, "frame 1: its id is 1"},
		{"tabstep.json", `,8],"turns"`, `],"turns"`, "step 8: frame 8 is missing"},
		{"tabstep.json", `"width":320`, `"width":9999999`, "the run's width"},
		{"steps.jsonl", `"id":2,"parent":1`, `"id":2,"parent":2`, "step 2: its parent is 2"},
		{"steps.jsonl", `"id":1,"parent":0`, `"id":1,"parent":8`, "step 1: its parent is 8, not 0"},
		{"steps.jsonl", `"id":3,`, `"id":4,`, "step 3: its id is 4, not 3"},
		{"steps.jsonl", `"branch":2`, `"branch":3`, "step 7: its branch is 3"},
		{"steps.jsonl", `"turn":1,`, `"turn":77,`, "turn 77 is missing"},
		{"steps.jsonl", `"w":86`, `"w":9000000000000000000`, "a box's width"},
		{"steps.jsonl", `\{"id":5.*`, `null`, "step 5: it is empty"},
		{"steps.jsonl", `\{"id":5`, strings.Repeat("[", 20_000), "steps.jsonl, line 5"},
		{"events.jsonl", `"step":6`, `"step":-6`, "event 3: its step is -6"},
		{"tape.jsonl", `"tape/`, `"../tape/`, "../tape/"},
		{"frames/2.json", `images/\w+.png`, `huge.png`, "frame 2: the image is too large: 60000x60000"},
		{"frames/2.json", `images/\w+.png`, `events.jsonl`, "frame 2: decode the image"},
		{"turns/8.json", `images/\w+.png`, `huge.png`, "turn 8: the image is too large"},
	} {
		spoilt := maps.Clone(files)
		spoilt[test.file] = regexp.MustCompile(test.old).ReplaceAllLiteralString(files[test.file], test.new)
		_, err := Import(t.Context(), library, saved(t, zipped(t, "", spoilt)))
		if !errors.Is(err, ErrBadFile) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s with %.40s: %v, want %q", test.file, test.new, err, test.want)
		}
		checkEmpty(t, library)
	}
}

func TestWhatIsNoRecordingIsRefused(t *testing.T) {
	library := libraryWith(t)
	archive := exported(t, libraryWith(t, runtest.Sample("run1")), "run1", Options{})
	for path, want := range map[string]string{
		filepath.Join(t.TempDir(), "absent"):    "no such file",
		t.TempDir():                             "not a tabstep archive",
		saved(t, nil):                           "not a tabstep archive",
		saved(t, []byte(`[{"action":"done"}]`)): "tabstep run --script",
		saved(t, archive[:len(archive)/2]):      "cut short",
	} {
		if _, err := Import(t.Context(), library, path); !errors.Is(err, ErrBadFile) || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
	checkEmpty(t, library)
}

// tinySample is the sample without its pictures and page text, which make a run slow to import.
func tinySample() session.Change {
	sample := runtest.Sample("run1")
	for i, frame := range sample.Frames {
		sample.Frames[i] = &session.Frame{ID: frame.ID, Elements: frame.Elements}
	}
	sample.Frames[0] = runtest.Page{Width: 40, Height: 30, Fields: []string{"a"}}.Frame(1)
	for _, turn := range sample.Turns {
		turn.Sent = turn.Sent[:1]
	}
	return sample
}

// importAndUse requires that an archive is either refused, or can be walked and exported in every format.
func importAndUse(t *testing.T, library *recorder.Library, files map[string]string) (accepted bool) {
	id, err := Import(t.Context(), library, saved(t, zipped(t, "", files)))
	if errors.Is(err, ErrBadFile) {
		return false
	}
	check(t, err)
	view, err := library.View(t.Context(), id)
	check(t, err)
	run, _ := view.Snapshot()
	check(t, view.Close())
	for _, step := range run.Steps {
		run.WritesUndoneBy(step.ID)
	}
	for _, format := range Names() {
		if err := Export(t.Context(), library, id, &bytes.Buffer{}, Options{Format: format}); err != nil && !strings.Contains(err.Error(), "has no step") {
			t.Errorf("%s: %v", format, err)
		}
	}
	return true
}

func TestNoChangeToAnArchiveBreaksWhatReadsIt(t *testing.T) {
	files := unzipped(t, exported(t, libraryWith(t, tinySample()), "run1", Options{Tape: true}))
	names := []string{"tabstep.json", "steps.jsonl", "steps.jsonl", "events.jsonl", "tape.jsonl", "frames/1.json", "turns/1.json"}
	values := []string{"0", "-1", "1", "2", "7", "9", "null", "1e99", "4611686018427387904", `""`, `"../x"`, "[]", "{}", "[null]", "true"}
	scalar := regexp.MustCompile(`":(\d+|"[^"]*"|\{[^{}]*\}|\[[^\[\]]*\])`)
	library, random, accepted := libraryWith(t), rand.New(rand.NewPCG(8, 8)), 0
	for range 250 {
		spoilt, name := maps.Clone(files), names[random.IntN(len(names))]
		places := scalar.FindAllStringSubmatchIndex(files[name], -1)
		place := places[random.IntN(len(places))]
		spoilt[name] = files[name][:place[2]] + values[random.IntN(len(values))] + files[name][place[3]:]
		if importAndUse(t, library, spoilt) {
			accepted++
		}
	}
	if accepted < 20 || accepted > 230 {
		t.Errorf("%d of 250 were accepted, so one side is hardly tested", accepted)
	}
}

func FuzzArchive(f *testing.F) {
	files := unzipped(f, exported(f, libraryWith(f, tinySample()), "run1", Options{Tape: true}))
	names := slices.Sorted(maps.Keys(files))
	for i, name := range names {
		if !strings.Contains(name, "/") || strings.HasSuffix(name, "/1.json") || strings.HasPrefix(name, "images/") {
			f.Add(uint8(i), files[name])
		}
	}
	library := libraryWith(f)
	f.Fuzz(func(t *testing.T, file uint8, content string) {
		spoilt := maps.Clone(files)
		spoilt[names[int(file)%len(names)]] = content
		importAndUse(t, library, spoilt)
	})
}

func TestWrongOptionsWriteNothing(t *testing.T) {
	library := libraryWith(t, tinySample())
	for want, options := range map[string]Options{
		"use one of archive, html": {Format: "pdf"},
		"only an archive":          {Format: "html", Tape: true},
		"every branch":             {Branch: 1},
		"from 1 to 2":              {Format: "GIF", Branch: 3},
	} {
		var out bytes.Buffer
		if err := Export(t.Context(), library, "run1", &out, options); !errors.Is(err, ErrBadOptions) || !strings.Contains(err.Error(), want) || out.Len() > 0 {
			t.Errorf("%+v: %v", options, err)
		}
	}
}
