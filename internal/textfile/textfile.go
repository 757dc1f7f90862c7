// Package textfile reads text files as people save them: UTF-8 with or without
// a byte order mark, UTF-16 of either byte order, and any line ending.
package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"unicode/utf16"
	"unicode/utf8"
)

const byteOrderMark = "\uFEFF"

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
// mark. It never guesses a legacy code page: that is an error naming the line.
func Decode(data []byte) (string, error) {
	if bytes.HasPrefix(data, []byte("\xff\xfe\x00\x00")) || bytes.HasPrefix(data, []byte("\x00\x00\xfe\xff")) {
		return "", errors.New("the file is UTF-32; save it as UTF-8")
	}
	var text string
	if order := utf16Order(data); order == nil {
		text = string(data)
	} else {
		var err error
		if text, err = decodeUTF16(data, order); err != nil {
			return "", err
		}
	}
	text = unixLines(strings.TrimLeft(text, byteOrderMark))
	if err := check(text); err != nil {
		return "", err
	}
	return text, nil
}

func unixLines(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// utf16Order returns nil unless data is UTF-16. Without a mark, the sign is
// that ASCII characters put their zero bytes on one side.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return binary.LittleEndian
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return binary.BigEndian
	}
	sample := data[:min(len(data), 4096)]
	var zeros [2]int
	for i, b := range sample {
		if b == 0 {
			zeros[i%2]++
		}
	}
	enough := max(1, len(sample)/16)
	switch {
	case zeros[1] >= enough && zeros[1] > 4*zeros[0]:
		return binary.LittleEndian
	case zeros[0] >= enough && zeros[0] > 4*zeros[1]:
		return binary.BigEndian
	}
	return nil
}

func decodeUTF16(data []byte, order binary.ByteOrder) (string, error) {
	var text strings.Builder
	text.Grow(len(data) / 2)
	for len(data) >= 2 {
		letter, size := rune(order.Uint16(data)), 2
		if utf16.IsSurrogate(letter) {
			if len(data) < 4 {
				break
			}
			if letter, size = utf16.DecodeRune(letter, rune(order.Uint16(data[2:]))), 4; letter == utf8.RuneError {
				break
			}
		}
		text.WriteRune(letter)
		data = data[size:]
	}
	if len(data) > 0 {
		return "", fmt.Errorf("line %d: the UTF-16 text is damaged or cut short; save the file again as UTF-8", lastLine(unixLines(text.String())))
	}
	return text.String(), nil
}

func check(text string) error {
	if strings.IndexByte(text, 0) >= 0 {
		return errors.New("this is not a text file (it holds zero bytes); give a text file saved as UTF-8")
	}
	if utf8.ValidString(text) {
		return nil
	}
	for at, letter := range text {
		if letter == utf8.RuneError && !strings.HasPrefix(text[at:], string(utf8.RuneError)) {
			return fmt.Errorf("line %d: byte 0x%02X is not UTF-8; save the file as UTF-8", lastLine(text[:at]), text[at])
		}
	}
	return nil
}

func lastLine(text string) int { return 1 + strings.Count(text, "\n") }
