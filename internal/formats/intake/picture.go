package intake

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/jpeg" // Playwright's frames
	_ "image/png"

	_ "golang.org/x/image/webp"

	"github.com/tabstep/tabstep/session"
)

// ErrImageTooLarge marks an image that is refused without being decoded.
var ErrImageTooLarge = errors.New("the image is too large")

// Picture decodes a PNG, JPEG or WebP image that is within the limits.
func Picture(data []byte) (*session.Picture, error) {
	format, err := measure(data)
	if err != nil {
		return nil, err
	}
	if format == "png" {
		picture := session.PictureFromPNG(data)
		if _, err := picture.Pixels(); err != nil {
			return nil, err
		}
		return picture, nil
	}
	decoded, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("decode the image: %w", err)
	}
	return session.PictureFromImage(decoded), nil
}

func measure(data []byte) (format string, err error) {
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	switch {
	case err != nil:
		return "", fmt.Errorf("decode the image: %w", err)
	case size.Width < 1 || size.Height < 1:
		return "", errors.New("the image is empty")
	case size.Width > MaxImageSide || size.Height > MaxImageSide || size.Width*size.Height > MaxPixels:
		return "", fmt.Errorf("%w: %dx%d, and the limit is %d a side and %d megapixels",
			ErrImageTooLarge, size.Width, size.Height, MaxImageSide, MaxPixels/1_000_000)
	}
	return format, nil
}
