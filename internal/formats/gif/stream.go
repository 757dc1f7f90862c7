package gif

import (
	"bytes"
	"image"
	"image/draw"
	"image/gif"
	"io"
	"time"

	"github.com/tabstep/tabstep/internal/palette"
)

const (
	// headerSize is that of a GIF's signature and screen descriptor, without a global palette.
	headerSize = 13
	loopAlways = "\x21\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"
	trailer    = "\x3b"
	colors     = 256
)

// stream writes an animation frame by frame. image/gif wants all frames at
// once, so each is encoded as a GIF of its own and its image block is spliced in.
type stream struct {
	out       io.Writer
	quantizer palette.Quantizer
	shown     *image.RGBA
}

// add shows canvas, which it keeps, for a while.
func (s *stream) add(canvas *image.RGBA, delay time.Duration) error {
	changed := canvas.Rect
	if s.shown != nil {
		changed = changedRows(s.shown, canvas)
	}
	part := image.NewRGBA(image.Rectangle{Max: changed.Size()})
	draw.Draw(part, part.Rect, canvas, changed.Min, draw.Src)
	paletted := s.quantizer.Quantize(part, colors)
	paletted.Rect = changed

	var single bytes.Buffer
	err := gif.EncodeAll(&single, &gif.GIF{
		Image: []*image.Paletted{paletted}, Delay: []int{int(delay / (10 * time.Millisecond))}, Disposal: []byte{gif.DisposalNone},
		Config: image.Config{Width: canvas.Rect.Dx(), Height: canvas.Rect.Dy()},
	})
	if err != nil {
		return err
	}
	block := single.Bytes()[headerSize : single.Len()-len(trailer)]
	if s.shown == nil {
		block = bytes.Join([][]byte{single.Bytes()[:headerSize], []byte(loopAlways), block}, nil)
	}
	s.shown = canvas
	_, err = s.out.Write(block)
	return err
}

func (s *stream) end() error {
	_, err := io.WriteString(s.out, trailer)
	return err
}

// changedRows returns the band in which two canvases differ, at least one row.
func changedRows(a, b *image.RGBA) image.Rectangle {
	same := func(y int) bool { return bytes.Equal(a.Pix[y*a.Stride:][:a.Stride], b.Pix[y*b.Stride:][:b.Stride]) }
	band := b.Rect
	for band.Dy() > 1 && same(band.Min.Y) {
		band.Min.Y++
	}
	for band.Dy() > 1 && same(band.Max.Y-1) {
		band.Max.Y--
	}
	return band
}
