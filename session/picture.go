package session

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"slices"
	"sync"
)

// Picture is an immutable image that converts between PNG and pixels at most
// once, however many readers it has. It is safe for concurrent use.
type Picture struct {
	png    func() ([]byte, error)
	pixels func() (*image.RGBA, error)
}

// PictureFromPNG wraps encoded bytes, which the caller must not change afterwards.
func PictureFromPNG(data []byte) *Picture {
	return &Picture{
		png: func() ([]byte, error) { return data, nil },
		pixels: sync.OnceValues(func() (*image.RGBA, error) {
			decoded, err := png.Decode(bytes.NewReader(data))
			if err != nil {
				return nil, fmt.Errorf("decode the frame's image: %w", err)
			}
			return asRGBA(decoded), nil
		}),
	}
}

// PictureFromImage wraps pixels, which the caller must not change afterwards.
func PictureFromImage(source image.Image) *Picture {
	pixels := asRGBA(source)
	return &Picture{
		pixels: func() (*image.RGBA, error) { return pixels, nil },
		png: sync.OnceValues(func() ([]byte, error) {
			var encoded bytes.Buffer
			err := png.Encode(&encoded, pixels)
			return encoded.Bytes(), err
		}),
	}
}

// PNG returns the encoded image. Do not change it.
func (p *Picture) PNG() ([]byte, error) { return p.png() }

// Pixels returns the image with its origin at (0, 0) and no row padding. Do not change it.
func (p *Picture) Pixels() (*image.RGBA, error) { return p.pixels() }

func asRGBA(source image.Image) *image.RGBA {
	bounds := source.Bounds()
	if pixels, ok := source.(*image.RGBA); ok && bounds.Min == (image.Point{}) && len(pixels.Pix) == 4*bounds.Dx()*bounds.Dy() {
		return pixels
	}
	pixels := image.NewRGBA(image.Rectangle{Max: bounds.Size()})
	draw.Draw(pixels, pixels.Rect, source, bounds.Min, draw.Src)
	return pixels
}

// Changed returns the share of pixels, 0 to 1, that differ between two
// pictures. It is 0 if either is nil, and 1 if they cannot be compared.
func Changed(before, after *Picture) float64 { return changedOutside(before, after, nil) }

func changedOutside(before, after *Picture, ignored []Box) float64 {
	if before == nil || after == nil || before == after {
		return 0
	}
	old, oldErr := before.Pixels()
	now, nowErr := after.Pixels()
	if oldErr != nil || nowErr != nil || old.Rect != now.Rect {
		return 1
	}
	width, height := old.Rect.Dx(), old.Rect.Dy()
	differing := 0
	for y := range height {
		oldRow, nowRow := old.Pix[y*old.Stride:][:4*width], now.Pix[y*now.Stride:][:4*width]
		if string(oldRow) == string(nowRow) {
			continue
		}
		for x := range width {
			if binary.LittleEndian.Uint32(oldRow[4*x:]) != binary.LittleEndian.Uint32(nowRow[4*x:]) &&
				!slices.ContainsFunc(ignored, func(box Box) bool { return image.Pt(x, y).In(box.Rect()) }) {
				differing++
			}
		}
	}
	return float64(differing) / float64(max(width*height, 1))
}
