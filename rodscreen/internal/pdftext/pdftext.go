// Package pdftext reads the text of a PDF file.
package pdftext

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/ledongthuc/pdf"
)

// largestPage caps one page's drawing commands, in bytes once unpacked.
const largestPage = 8 << 20

// ErrUnreadable is the error for a file that is damaged, locked or no PDF.
var ErrUnreadable = errors.New("the file is damaged, needs a password, or is not a PDF")

// Lines returns the text line by line, with a line such as "[Page 1 of 3]"
// before each page. It gives up when ctx ends.
func Lines(ctx context.Context, file []byte) ([]string, error) {
	type result struct {
		lines []string
		err   error
	}
	done := make(chan result, 1)
	go func() {
		read := result{err: ErrUnreadable}
		defer func() {
			_ = recover() // the library panics on a damaged file
			done <- read
		}()
		read.lines, read.err = readPages(ctx, file)
	}()
	select {
	case read := <-done:
		return read.lines, read.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func readPages(ctx context.Context, file []byte) ([]string, error) {
	reader, err := pdf.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil || reader.NumPage() < 1 || reader.NumPage() > len(file) {
		return nil, ErrUnreadable
	}
	var lines []string
	for number := 1; number <= reader.NumPage() && ctx.Err() == nil; number++ {
		lines = append(lines, fmt.Sprintf("[Page %d of %d]", number, reader.NumPage()))
		lines = append(lines, pageLines(reader.Page(number))...)
	}
	return lines, ctx.Err()
}

func pageLines(page pdf.Page) []string {
	if contents := page.V.Key("Contents"); unpackedSize(contents) > largestPage {
		return []string{"[This page is too large to read.]"}
	}
	var text strings.Builder
	var last pdf.Text
	for _, glyph := range page.Content().Text {
		if glyph.S == "\n" || glyph.S == "\ufffd" { // the library ends each run of glyphs with one of these
			continue
		}
		size, gap := math.Abs(glyph.FontSize), glyph.X-last.X-last.W
		switch {
		case math.Abs(glyph.Y-last.Y) > size/2:
			text.WriteByte('\n')
		// Many files place their words and hold no spaces. Some fonts give no widths.
		case last.W > 0 && gap > 0.15*size, gap > 1.5*size:
			text.WriteByte(' ')
		}
		text.WriteString(glyph.S)
		last = glyph
	}
	var lines []string
	for line := range strings.Lines(text.String()) {
		if words := strings.Fields(line); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	if len(lines) == 0 {
		return []string{"[No text could be read from this page. It may be a picture; a screenshot shows it.]"}
	}
	return lines
}

// unpackedSize measures a stream or an array of streams, up to just past largestPage.
func unpackedSize(contents pdf.Value) (size int64) {
	for i := 0; i < max(contents.Len(), 1) && size <= largestPage; i++ {
		stream := contents
		if contents.Kind() == pdf.Array {
			stream = contents.Index(i)
		}
		read, _ := io.Copy(io.Discard, io.LimitReader(stream.Reader(), largestPage+1)) // reading the text meets the same error
		size += read
	}
	return size
}
