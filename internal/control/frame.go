package control

import (
	"bufio"
	"encoding/json"
	"image"
	"io"

	"github.com/tabstep/tabstep/session"
)

// frameHeader is a line of JSON. The frame's raw pixels follow it, since copying
// them over a local socket is far quicker than encoding and decoding a PNG.
type frameHeader struct {
	Frame *session.Frame `json:"frame"`
	Size  image.Point    `json:"size"`
}

func writeFrame(out io.Writer, frame *session.Frame) error {
	pixels := &image.RGBA{}
	if frame.Picture != nil {
		var err error
		if pixels, err = frame.Picture.Pixels(); err != nil {
			return err
		}
	}
	if err := json.NewEncoder(out).Encode(frameHeader{frame, pixels.Rect.Size()}); err != nil {
		return err
	}
	_, err := out.Write(pixels.Pix)
	return err
}

func readFrame(body io.Reader) (*session.Frame, error) {
	in := bufio.NewReader(body)
	line, err := in.ReadBytes('\n')
	if err != nil {
		return nil, err
	}
	var header frameHeader
	if err := json.Unmarshal(line, &header); err != nil {
		return nil, err
	}
	if header.Size != (image.Point{}) {
		pixels := image.NewRGBA(image.Rectangle{Max: header.Size})
		if _, err := io.ReadFull(in, pixels.Pix); err != nil {
			return nil, err
		}
		header.Frame.Picture = session.PictureFromImage(pixels)
	}
	return header.Frame, nil
}
