package termimg

import (
	"bytes"
	"fmt"
	"image"
	"sync"

	"github.com/mattn/go-sixel"
)

const (
	sixelBand = 6
	// tmuxSequenceLimit is a little under the length at which tmux drops a sequence.
	tmuxSequenceLimit = 1000 << 10
)

// sixelWriter holds the buffers that one encoding needs.
type sixelWriter struct {
	quantizer quantizer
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
	if err := writer.encoder.Encode(writer.quantizer.quantize(pixels, colors)); err != nil {
		return "", fmt.Errorf("encode the frame as sixel: %w", err)
	}
	return writer.out.String(), nil
}
