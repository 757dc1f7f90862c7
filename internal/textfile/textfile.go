// Package textfile reads text files as people save them: UTF-8, or UTF-16 that
// starts with a byte order mark, with any line ending.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Load is [Read] for a file that the user named, with a generous limit. Its
// errors call the file what, such as "script".
func Load(what, path string) (string, error) {
	const limit = 64 << 20
	text, err := Read(path, limit)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("there is no %s at %s; check the path", what, path)
	}
	if err != nil {
		return "", fmt.Errorf("cannot read the %s: %w", what, err)
	}
	return text, nil
}

// Read decodes the file at path, which may be a pipe, and refuses one of more
// than limit bytes. Its errors name the path.
func Read(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if errors.Is(err, syscall.EISDIR) {
		return "", fmt.Errorf("%s is a folder; give a file", path)
	}
	if err != nil {
		return "", err
	}
	if int64(len(data)) > limit {
		return "", fmt.Errorf("%s is larger than %d bytes, the most that is read; check that it is the right file", path, limit)
	}
	text, err := Decode(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

// Decode returns the text as UTF-8 with "\n" line endings and no byte order
// mark. Data without a mark must be UTF-8: no encoding is guessed.
func Decode(data []byte) (string, error) {
	decoded, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), data)
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded))
	if err != nil {
		return "", fmt.Errorf("line %d is not valid UTF-8; save the file as UTF-8", 1+strings.Count(text, "\n"))
	}
	if strings.Contains(text, "\x00") {
		return "", errors.New("the file holds zero bytes, so it is not text or is in another encoding; save it as UTF-8")
	}
	return text, nil
}
