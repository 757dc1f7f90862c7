package textfile

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"
)

func inUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestEveryWayOfSavingGivesTheSameText(t *testing.T) {
	const want = "{\"value\": \"张三一 🫖 \uFFFD\"}\n\nend\n"
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		text := strings.ReplaceAll(want, "\n", ending)
		marked := "\uFEFF" + text
		for _, saved := range []string{text, marked, inUTF16(marked, binary.LittleEndian), inUTF16(marked, binary.BigEndian)} {
			if got, err := Decode([]byte(saved)); err != nil || got != want {
				t.Errorf("Decode(%q) = %q, %v", saved, got, err)
			}
		}
	}
}

func TestOtherEncodingsAreRefusedWithTheFix(t *testing.T) {
	for saved, want := range map[string]string{
		"one\r\ncaf\xe9":                            "line 2 is not valid UTF-8",
		"\uFEFFone\ncaf\xe9 au lait":                "line 2 is not valid UTF-8",
		strings.Repeat("a line\n", 5000) + "\xe9\n": "line 5001 is not valid UTF-8",
		inUTF16("no mark", binary.LittleEndian):     "zero bytes",
		"\xff\xfe\x00\x00a\x00\x00\x00":             "zero bytes",
		"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR":       "line 1 is not valid UTF-8",
	} {
		_, err := Decode([]byte(saved))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "as UTF-8") {
			t.Errorf("Decode(%q): %v, want %q", saved, err, want)
		}
	}
}

func TestReadKeepsToItsLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.txt")
	if err := os.WriteFile(path, []byte("ab\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if text, err := Read(path, 4); text != "ab\n" || err != nil {
		t.Errorf("at the limit: %q, %v", text, err)
	}
	if _, err := Read(path, 3); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("over the limit: %v", err)
	}
}

func TestLoadNamesTheFileAndTheFix(t *testing.T) {
	folder := t.TempDir()
	for path, want := range map[string]string{
		folder:           "cannot read the suite: " + folder + " is a folder; give a file",
		folder + "/none": "there is no suite at " + folder + "/none; check the path",
	} {
		if _, err := Load("suite", path); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
