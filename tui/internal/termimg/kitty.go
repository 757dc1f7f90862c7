package termimg

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"image"
	"strings"

	"github.com/charmbracelet/x/ansi/kitty"
	"github.com/klauspost/compress/zlib"
)

const (
	// Slots is how many images can be on the screen at once.
	Slots = 4
	// kittyLayer is the z-index of slot 0, by which its image is deleted.
	kittyLayer = 7400
	// placeholderLimit is how many rows and columns kitty's diacritics can number.
	placeholderLimit = 297
)

// Clear returns what removes the images of every slot, in the modes where
// writing text over an image does not.
func (t Terminal) Clear() string {
	if t.Mode != Kitty {
		return ""
	}
	var commands strings.Builder
	for slot := range Slots {
		if t.Passthrough {
			commands.WriteString(t.kittyCommand(fmt.Sprintf("a=d,d=I,i=%d", t.placeholderID(slot)), ""))
		} else {
			commands.WriteString(t.kittyDelete(slot))
		}
	}
	return commands.String()
}

// kittyCommand asks for no reply, which would arrive as keys.
func (t Terminal) kittyCommand(keys, payload string) string {
	if payload != "" {
		payload = ";" + payload
	}
	return t.wrap("\x1b_G" + keys + ",q=2" + payload + "\x1b\\")
}

func (t Terminal) kittyDelete(slot int) string {
	return t.kittyCommand(fmt.Sprintf("a=d,d=Z,z=%d", kittyLayer+slot), "")
}

// kitty sends the image under an id of its own and only then swaps it for the
// slot's old one, so that the pane is not blank while a slow link delivers it.
func (t Terminal) kitty(pixels *image.RGBA, cells image.Point, slot int) (Rendered, error) {
	data, err := deflateRGB(pixels)
	if err != nil {
		return Rendered{}, fmt.Errorf("compress the frame for kitty: %w", err)
	}
	rendered := Rendered{Cols: cells.X, Rows: cells.Y}
	format := fmt.Sprintf("f=24,o=z,s=%d,v=%d", pixels.Rect.Dx(), pixels.Rect.Dy())
	if t.Passthrough {
		id := t.placeholderID(slot)
		rendered.Graphic = t.kittySend(fmt.Sprintf("a=T,U=1,i=%d,p=1,c=%d,r=%d,%s", id, cells.X, cells.Y, format), data)
		rendered.Lines = placeholders(id, cells)
		return rendered, nil
	}
	id := 1<<30 | crc32.ChecksumIEEE(data)>>4<<2 | uint32(slot)
	place := func(layer int) string {
		return t.kittyCommand(fmt.Sprintf("a=p,i=%d,p=1,c=%d,r=%d,z=%d,C=1", id, cells.X, cells.Y, kittyLayer+layer), "")
	}
	// A delete also frees every image that is not placed, so the new one waits on a spare layer.
	rendered.Graphic = t.kittySend(fmt.Sprintf("a=t,i=%d,%s", id, format), data) + place(Slots) + t.kittyDelete(slot) + place(slot)
	return rendered, nil
}

func (t Terminal) kittySend(keys string, data []byte) string {
	var commands strings.Builder
	payload := base64.StdEncoding.EncodeToString(data)
	for keys += ","; len(payload) > kitty.MaxChunkSize; keys = "" {
		commands.WriteString(t.kittyCommand(keys+"m=1", payload[:kitty.MaxChunkSize]))
		payload = payload[kitty.MaxChunkSize:]
	}
	commands.WriteString(t.kittyCommand(keys+"m=0", payload))
	return commands.String()
}

func deflateRGB(pixels *image.RGBA) ([]byte, error) {
	packed := make([]byte, 0, len(pixels.Pix)/4*3)
	for rest := pixels.Pix; len(rest) >= 4; rest = rest[4:] {
		packed = append(packed, rest[0], rest[1], rest[2])
	}
	var out bytes.Buffer
	writer, err := zlib.NewWriterLevel(&out, 2)
	if err != nil {
		return nil, err
	}
	if _, err := writer.Write(packed); err != nil {
		return nil, err
	}
	err = writer.Close()
	return out.Bytes(), err
}

// placeholderID uses the two bytes of an id that survive tmux: the lowest,
// carried by a 256-colour foreground, and the highest, carried by a diacritic.
func (t Terminal) placeholderID(slot int) uint32 { return uint32(t.instance)<<24 | uint32(200+slot) }

// placeholders are text, so tmux can move and redraw the image with its pane.
func placeholders(id uint32, cells image.Point) []string {
	lines := make([]string, cells.Y)
	for row := range lines {
		var line strings.Builder
		fmt.Fprintf(&line, "\x1b[38;5;%dm", id&0xff)
		for column := range cells.X {
			line.WriteString(string([]rune{kitty.Placeholder, kitty.Diacritic(row), kitty.Diacritic(column), kitty.Diacritic(int(id >> 24))}))
		}
		lines[row] = line.String() + resetStyle
	}
	return lines
}
