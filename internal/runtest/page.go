package runtest

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math/rand/v2"
	"strings"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/tabstep/tabstep/session"
)

const lineHeight = 22

// Page is a synthetic page of prose beside a form, drawn with a real font.
type Page struct {
	Width, Height int
	// Fields holds the form's values, and Scroll moves the prose up by that many pixels.
	Fields []string
	Scroll int
	// Seed picks the prose.
	Seed uint64
}

// Frame draws the page, with its elements, tree and text boxes.
func (p Page) Frame(id session.FrameID) *session.Frame {
	frame := &session.Frame{
		ID: id, At: At(int(id)), URL: fmt.Sprintf("http://shop.test/page/%d", p.Seed), Title: "Checkout 结账",
		Tabs:  []session.Tab{{ID: "T1", URL: "http://shop.test/", Active: true}},
		State: map[string]string{"scroll": fmt.Sprint(p.Scroll)},
	}
	pixels := image.NewRGBA(image.Rect(0, 0, p.Width, p.Height))
	draw.Draw(pixels, pixels.Rect, image.White, image.Point{}, draw.Src)
	pen := newPen(pixels)
	write := func(text string, x, y int) {
		pen.Dot = fixed.P(x, y+lineHeight-6)
		pen.DrawString(text)
		frame.Text = append(frame.Text, session.TextBox{Text: text, Box: session.Box{X: x, Y: y, Width: pen.Dot.X.Ceil() - x, Height: lineHeight}})
	}
	for line := p.Scroll / lineHeight; line*lineHeight-p.Scroll < p.Height; line++ {
		text := prose(p.Seed, line, p.Width/13)
		write(text, p.Width/3, line*lineHeight-p.Scroll)
		frame.Tree += fmt.Sprintf("text %q\n", text)
	}
	for i, value := range p.Fields {
		field := session.Element{
			Ref: fmt.Sprintf("E%d", i), Role: "textbox", Name: fmt.Sprintf("Field %d", i), Value: value,
			Box: session.Box{X: 10, Y: 10 + i*(lineHeight+10), Width: p.Width/3 - 20, Height: lineHeight},
		}
		draw.Draw(pixels, field.Box.Rect(), image.NewUniform(color.RGBA{R: 0xe8, G: 0xee, B: 0xf8, A: 0xff}), image.Point{}, draw.Src)
		write(value, field.Box.X+4, field.Box.Y)
		frame.Elements = append(frame.Elements, field)
		frame.Tree += fmt.Sprintf("%s [%s] = %q\n", field, field.Ref, value)
	}
	frame.Picture = session.PictureFromImage(pixels)
	return frame
}

func newPen(pixels *image.RGBA) *font.Drawer {
	parsed, err := opentype.Parse(goregular.TTF)
	if err != nil {
		panic(err)
	}
	face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: 15, DPI: 72, Hinting: font.HintingFull})
	if err != nil {
		panic(err)
	}
	return &font.Drawer{Dst: pixels, Src: image.NewUniform(color.RGBA{R: 0x22, G: 0x22, B: 0x33, A: 0xff}), Face: face}
}

func prose(seed uint64, line, length int) string {
	words := strings.Fields(`the kettle order delivery within three working days returns are free of charge unless
		goods were made to measure we keep your address only for shipping prices include tax and may change without notice`)
	random := rand.New(rand.NewPCG(seed, uint64(line)))
	var text strings.Builder
	for text.Len() < length {
		text.WriteString(words[random.IntN(len(words))] + " ")
	}
	return strings.TrimSpace(text.String())
}

// Dither returns a picture of random black and white dots, which nothing stores smaller than its PNG.
func Dither() *session.Picture {
	dots, random := image.NewPaletted(image.Rect(0, 0, 200, 150), color.Palette{color.Black, color.White}), rand.New(rand.NewPCG(1, 1))
	for i := range dots.Pix {
		dots.Pix[i] = byte(random.IntN(2))
	}
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, dots); err != nil {
		panic(err)
	}
	return session.PictureFromPNG(encoded.Bytes())
}
