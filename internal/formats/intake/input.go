// Package intake is what every importer shares: safe access to the input, the
// limits on it, and the checked form in which a run is handed over.
package intake

import (
	"archive/zip"
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The limits on an import. docs/export.md states them.
const (
	MaxFileSize  = 512 << 20 // one file, loose or unpacked from a zip
	MaxLineSize  = 64 << 20  // one line of JSON
	MaxEntries   = 1_000_000 // files in a zip
	MaxExpansion = 100       // a zip's unpacked size to its own, once above FreeSize
	FreeSize     = 512 << 20
	MaxImageSide = 16_384
	MaxPixels    = 50_000_000
	MaxSteps     = 200_000
	MaxFrames    = 500_000 // and as many turns
	MaxEvents    = 2_000_000
)

// Input is a file, a zip or a folder that the user named.
type Input struct {
	// Name is its base name.
	Name string
	// Data is the content of a plain file, and nil for a zip or a folder.
	Data []byte
	// FS holds the zip's or the folder's files, or those beside a plain file.
	// No path or link leads out of it. Read it with [ReadFile] or [Lines].
	FS fs.FS

	zip    *os.File
	folder *os.Root
}

// Open opens path, telling a zip by its content, and refuses what is over the limits.
func Open(path string) (*Input, error) {
	input := &Input{Name: filepath.Base(path)}
	if err := input.open(path); err != nil {
		input.Close()
		return nil, err
	}
	return input, nil
}

func (in *Input) open(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return in.openFolder(path)
	case !info.Mode().IsRegular():
		return errors.New("it is neither a file nor a folder: save it as a file first")
	}
	if in.zip, err = os.Open(path); err != nil {
		return err
	}
	var magic [4]byte
	if _, _ = in.zip.ReadAt(magic[:], 0); string(magic[:]) == "PK\x03\x04" || string(magic[:]) == "PK\x05\x06" {
		in.FS, err = OpenZip(in.zip, info.Size())
		return err
	}
	if in.Data, err = readAll(in.zip, "the file", info.Size()); err != nil {
		return err
	}
	return in.openFolder(filepath.Dir(path))
}

func (in *Input) openFolder(path string) (err error) {
	if in.folder, err = os.OpenRoot(path); err == nil {
		in.FS = in.folder.FS()
	}
	return err
}

// OpenZip returns a zip's files. If all are in one folder, as when someone
// unpacked a zip and packed the folder, it returns that folder's.
func OpenZip(file io.ReaderAt, size int64) (fs.FS, error) {
	archive, err := zip.NewReader(file, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, fmt.Errorf("the zip is damaged or cut short (%w): copy or download it again", err)
	}
	if len(archive.File) > MaxEntries {
		return nil, fmt.Errorf("the zip holds more than %d files", MaxEntries)
	}
	// The zip reader fails on a file that is larger than it declares.
	var unpacked uint64
	for _, entry := range archive.File {
		if unpacked += min(entry.UncompressedSize64, 1<<40); unpacked > FreeSize && unpacked/MaxExpansion > uint64(size) {
			return nil, fmt.Errorf("the zip unpacks to more than %d times its size", MaxExpansion)
		}
	}
	top, _ := fs.ReadDir(archive, ".")
	top = slices.DeleteFunc(top, func(entry fs.DirEntry) bool {
		return entry.Name() == "__MACOSX" || strings.HasPrefix(entry.Name(), ".")
	})
	if len(top) == 1 && top[0].IsDir() {
		return fs.Sub(archive, top[0].Name())
	}
	return archive, nil
}

// Close releases the input.
func (in *Input) Close() {
	if in.zip != nil {
		_ = in.zip.Close()
	}
	if in.folder != nil {
		_ = in.folder.Close()
	}
}

// Digest identifies the input by its content: a folder's is that of the files directly in it.
func (in *Input) Digest() (string, error) {
	digest := sha256.New()
	var err error
	switch {
	case in.Data != nil:
		digest.Write(in.Data)
	case in.zip != nil:
		_, err = io.Copy(digest, io.NewSectionReader(in.zip, 0, 1<<62))
	default:
		err = digestFolder(digest, in.FS)
	}
	return hex.EncodeToString(digest.Sum(nil)), err
}

func digestFolder(digest io.Writer, folder fs.FS) error {
	entries, err := fs.ReadDir(folder, ".")
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		// What cannot be read is no part of the recording either.
		if data, err := ReadFile(folder, entry.Name()); err == nil {
			_, _ = fmt.Fprintf(digest, "%q %x\n", entry.Name(), sha256.Sum256(data))
		}
	}
	return err
}

// openRegular opens a file that is within the size limit, and never a pipe or a device.
func openRegular(files fs.FS, name string) (fs.File, int64, error) {
	info, err := fs.Stat(files, name)
	switch {
	case err != nil:
		return nil, 0, err
	case !info.Mode().IsRegular():
		return nil, 0, fmt.Errorf("%s is not a file", name)
	case info.Size() < 0 || info.Size() > MaxFileSize:
		return nil, 0, tooLarge(name)
	}
	file, err := files.Open(name)
	return file, info.Size(), err
}

// ReadFile returns a file of at most [MaxFileSize].
func ReadFile(files fs.FS, name string) ([]byte, error) {
	file, size, err := openRegular(files, name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return readAll(file, name, size)
}

func readAll(file io.Reader, name string, size int64) ([]byte, error) {
	if size > MaxFileSize {
		return nil, tooLarge(name)
	}
	data, err := io.ReadAll(io.LimitReader(file, size+1))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	return data, nil
}

func tooLarge(name string) error {
	return fmt.Errorf("%s is larger than %d MiB", name, MaxFileSize>>20)
}

// Lines calls visit with each line of a file that is not blank, without a byte
// order mark or a line end. The line is valid during the call only. An error of
// visit ends the reading, and is returned with the file's name and the line's number.
func Lines(files fs.FS, name string, visit func(line []byte) error) error {
	file, _, err := openRegular(files, name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	lines := bufio.NewScanner(io.LimitReader(file, MaxFileSize))
	lines.Buffer(nil, MaxLineSize)
	for number := 1; lines.Scan(); number++ {
		if line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff"))); len(line) > 0 {
			if err := visit(line); err != nil {
				return fmt.Errorf("%s, line %d: %w", name, number, err)
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("%s has a line of more than %d MiB", name, MaxLineSize>>20)
	}
	if lines.Err() != nil {
		return fmt.Errorf("read %s: %w", name, lines.Err())
	}
	return nil
}
