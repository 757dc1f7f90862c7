package termimg

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
)

// photoBytes is the size of PNG beyond which a frame is sent as JPEG. It keeps
// photographs quick, and under the length of sequence that tmux passes on.
const photoBytes = 600 << 10

func (t Terminal) iterm2(pixels *image.RGBA, cells image.Point) (string, error) {
	var file bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&file, pixels)
	if err == nil && file.Len() > photoBytes {
		file.Reset()
		err = jpeg.Encode(&file, pixels, &jpeg.Options{Quality: 88})
	}
	if err != nil {
		return "", fmt.Errorf("encode the frame for iTerm2: %w", err)
	}
	return t.wrap(fmt.Sprintf("\x1b]1337;File=inline=1;size=%d;width=%d;height=%d;preserveAspectRatio=0;doNotMoveCursor=1:%s\a",
		file.Len(), cells.X, cells.Y, base64.StdEncoding.EncodeToString(file.Bytes()))), nil
}
