package fakescreen

import (
	"crypto/sha256"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"time"
	"unicode/utf8"

	"golang.org/x/image/font"
	"golang.org/x/image/font/inconsolata"
	"golang.org/x/image/math/fixed"

	"github.com/tabstep/tabstep/session"
)

const (
	title         = "Synthetic screen"
	submittedText = "Submitted"
	tabID         = "t1"

	letterWidth, lineHeight, ascent = 8, 16, 13
	// shownLetters is how much of the value fits in the text box.
	shownLetters = 33

	paper, white, ink, grey = 0xf4f4f6, 0xffffff, 0x1f2430, 0x9aa0ac
	blue, paleBlue, green   = 0x2563eb, 0xbfdbfe, 0x16a34a
)

func (f form) frame() *session.Frame {
	return &session.Frame{
		At: time.Now(), Picture: session.PictureFromImage(f.paint()), URL: URL, Title: title,
		Tabs:     []session.Tab{{ID: tabID, URL: URL, Title: title, Active: true}},
		Elements: []session.Element{f.element(textBox), f.element(button)},
		Tree:     f.tree(), Text: f.textBoxes(),
		State: map[string]string{"form values": fmt.Sprintf("%.8x", sha256.Sum256([]byte(f.value)))},
	}
}

func label(text string, x, y int, colour uint32, bold bool) session.TextBox {
	box := session.Box{X: x, Y: y, Width: letterWidth * min(utf8.RuneCountInString(text), shownLetters), Height: lineHeight}
	return session.TextBox{Text: text, Box: box, Color: colour, Bold: bold}
}

func (f form) textBoxes() []session.TextBox {
	boxes := []session.TextBox{label(title, 20, 14, ink, true), label("Text", 20, 40, ink, false)}
	if f.value != "" {
		boxes = append(boxes, label(f.value, 28, 72, ink, false))
	}
	boxes = append(boxes, label("Submit", 66, 132, white, true))
	if f.submitted {
		boxes = append(boxes, label(submittedText, 176, 132, green, true))
	}
	return boxes
}

func (f form) paint() *image.RGBA {
	canvas := image.NewRGBA(image.Rect(0, 0, Width, Height))
	fill := func(area image.Rectangle, colour uint32) {
		draw.Draw(canvas, area, solid(colour), image.Point{}, draw.Src)
	}
	pick := func(condition bool, then, otherwise uint32) uint32 {
		if condition {
			return then
		}
		return otherwise
	}
	fill(canvas.Rect, paper)
	field := f.element(textBox).Box.Rect()
	fill(field, pick(f.focus == textBox, blue, grey))
	fill(field.Inset(2), pick(f.selected, paleBlue, white))
	fill(f.element(button).Box.Rect(), pick(f.submitted, green, blue))
	for _, text := range f.textBoxes() {
		face := inconsolata.Regular8x16
		if text.Bold {
			face = inconsolata.Bold8x16
		}
		clipped := canvas.SubImage(text.Box.Rect()).(*image.RGBA)
		pen := font.Drawer{Dst: clipped, Src: solid(text.Color), Face: face, Dot: fixed.P(text.Box.X, text.Box.Y+ascent)}
		pen.DrawString(text.Text)
	}
	return canvas
}

func solid(colour uint32) image.Image {
	return image.NewUniform(color.RGBA{R: uint8(colour >> 16), G: uint8(colour >> 8), B: uint8(colour), A: 0xff})
}
