package termimg

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"sync"

	"github.com/mattn/go-sixel"

	"github.com/tabstep/tabstep/internal/palette"
)

const (
	sixelBand = 6
	// tmuxSequenceLimit is a little under the length at which tmux drops a sequence.
	tmuxSequenceLimit = 1000 << 10
)

// sixelWriter holds the buffers that one encoding needs.
type sixelWriter struct {
	quantizer palette.Quantizer
	encoder   *sixel.Encoder
	out       bytes.Buffer
}

var sixelWriters = sync.Pool{New: func() any {
	writer := new(sixelWriter)
	writer.encoder = sixel.NewEncoder(&writer.out)
	// Otherwise terminals clear the area first, which flickers.
	writer.encoder.Transparent = true
	return writer
}}

func (t Terminal) registers() int {
	if t.Registers < 2 {
		return 256
	}
	return min(t.Registers, 256)
}

func (t Terminal) sixel(pixels *image.RGBA) (string, error) {
	for colors := t.registers(); ; colors /= 2 {
		sequence, err := encodeSixel(pixels, colors)
		if err != nil || !t.Tmux || len(sequence) <= tmuxSequenceLimit || colors < 4 {
			return t.wrap(sequence), err
		}
	}
}

func encodeSixel(pixels *image.RGBA, colors int) (string, error) {
	writer := sixelWriters.Get().(*sixelWriter)
	defer sixelWriters.Put(writer)
	writer.out.Reset()
	paletted := writer.quantizer.Quantize(pixels, colors)
	for i, entry := range paletted.Palette {
		red, green, blue, _ := entry.RGBA()
		paletted.Palette[i] = color.RGBA{sixelLevel(red), sixelLevel(green), sixelLevel(blue), 255}
	}
	if err := writer.encoder.Encode(paletted); err != nil {
		return "", fmt.Errorf("encode the frame as sixel: %w", err)
	}
	return writer.out.String(), nil
}

// sixelLevel returns the byte that go-sixel, which truncates, writes as the
// percentage nearest to a 16-bit value.
func sixelLevel(value uint32) uint8 {
	percent := (value*100 + 0x7fff) / 0xffff
	return uint8((percent*255 + 99) / 100)
}
