package intake

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/tabstep/tabstep/session"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlyPlainFilesWithinTheFolderAreRead(t *testing.T) {
	outer := t.TempDir()
	folder := filepath.Join(outer, "inner")
	check(t, errors.Join(
		os.Mkdir(folder, 0o700),
		os.WriteFile(filepath.Join(outer, "private"), []byte("private"), 0o600),
		os.WriteFile(filepath.Join(folder, "history.json"), []byte("{}"), 0o600),
		os.Symlink("../private", filepath.Join(folder, "link")),
		syscall.Mkfifo(filepath.Join(folder, "pipe"), 0o600),
	))
	for _, path := range []string{folder, filepath.Join(folder, "history.json")} {
		input, err := Open(path)
		check(t, err)
		defer input.Close()
		for name, readable := range map[string]bool{
			"history.json": true, "../private": false, filepath.Join(outer, "private"): false, "link": false, "pipe": false, ".": false,
		} {
			if _, err := ReadFile(input.FS, name); (err == nil) != readable {
				t.Errorf("%s: %v", name, err)
			}
		}
		_, err = input.Digest()
		check(t, err)
	}
	if _, err := Open(filepath.Join(folder, "pipe")); err == nil {
		t.Error("a pipe was opened")
	}
}

func TestAZipIsJudgedByWhatItDeclaresAndHeldToIt(t *testing.T) {
	declaring := func(size uint64) *bytes.Reader {
		var out bytes.Buffer
		archive := zip.NewWriter(&out)
		file, err := archive.CreateRaw(&zip.FileHeader{Name: "a", CompressedSize64: 5, UncompressedSize64: size})
		check(t, err)
		_, err = file.Write([]byte("hello"))
		check(t, errors.Join(err, archive.Close()))
		return bytes.NewReader(out.Bytes())
	}
	bomb, liar := declaring(FreeSize+1), declaring(2)
	if _, err := OpenZip(bomb, bomb.Size()); err == nil || !strings.Contains(err.Error(), "100 times its size") {
		t.Errorf("a bomb: %v", err)
	}
	files, err := OpenZip(liar, liar.Size())
	check(t, err)
	if data, err := ReadFile(files, "a"); err == nil {
		t.Errorf("read %q from a file of two bytes", data)
	}
}

func TestLinesAsWindowsSavesThem(t *testing.T) {
	var lines []string
	err := Lines(fstest.MapFS{"a": {Data: []byte("\ufeffone\r\n\r\n two\r\nbad\r\nlater")}}, "a", func(line []byte) error {
		if string(line) == "bad" {
			return errors.New("no good")
		}
		lines = append(lines, string(line))
		return nil
	})
	if got := fmt.Sprint(lines, err); got != "[one two] a, line 4: no good" {
		t.Error(got)
	}
}

func TestPictureReadsAJPEGAndRefusesHalfOfOne(t *testing.T) {
	var encoded bytes.Buffer
	check(t, jpeg.Encode(&encoded, image.NewGray(image.Rect(0, 0, 300, 200)), nil))
	picture, err := Picture(encoded.Bytes())
	check(t, err)
	if pixels, err := picture.Pixels(); err != nil || pixels.Rect.Dx() != 300 {
		t.Error(err)
	}
	if _, err := Picture(encoded.Bytes()[:encoded.Len()/2]); err == nil {
		t.Error("half a JPEG was accepted")
	}
}

func TestAnotherToolsRunIsPutOnBranchOne(t *testing.T) {
	run := Run{
		Run:    session.Run{Status: session.RunDone},
		Steps:  []*session.Step{{ID: 1, Status: session.OK}},
		Events: []session.Event{{Kind: session.EventConsole, Step: 1}},
	}
	for _, err := range run.Changes() {
		check(t, err)
	}
	if run.Branch != 1 || len(run.Branches) != 1 || run.Steps[0].Branch != 1 || run.Events[0].Branch != 1 || run.TapeGaps == "" {
		t.Errorf("%+v", run)
	}
}
