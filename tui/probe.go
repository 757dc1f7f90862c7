package tui

import (
	"context"
	"image"
	"image/color"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/picture"
	"github.com/tabstep/tabstep/tui/internal/termimg"
)

// Graphics says how a terminal shows the page.
type Graphics struct {
	// Protocol is named as in [Options.Graphics].
	Protocol string
	// Description is for a person, and so is Advice on getting a better picture, if there is any.
	Description, Advice string
	// Pixels is set for real images, rather than characters.
	Pixels bool
}

// inspect asks the terminal about itself, and leaves it as it was.
func inspect(ctx context.Context, options Options) (terminal termimg.Terminal, cols int, err error) {
	w, err := openWindow(ctx, options)
	if err != nil {
		return terminal, 0, err
	}
	defer w.console.Close()
	cols, _ = w.console.Size()
	return w.terminal, cols, nil
}

// Probe asks the terminal what it can draw.
func Probe(ctx context.Context, options Options) (Graphics, error) {
	terminal, _, err := inspect(ctx, options)
	if err != nil {
		return Graphics{}, err
	}
	return Graphics{string(terminal.Mode), terminal.String(), terminal.Advice, picture.DrawsPixels(terminal)}, nil
}

// DrawSample prints a test image at the cursor: a band of colours with an outlined box.
func DrawSample(ctx context.Context, options Options) error {
	terminal, cols, err := inspect(ctx, options)
	if err != nil {
		return err
	}
	frame := sampleFrame()
	rendered, err := terminal.Render(termimg.View{Frame: frame, Target: frame.Elements[0].Box.Rect(), Cols: min(cols-1, 48), Rows: 6})
	if err != nil {
		return err
	}
	text := rendered.Graphic + strings.Join(rendered.Lines, "\n") + "\n"
	if rendered.Lines == nil {
		// Room is made first, since terminals disagree on where an image leaves the cursor.
		rows := strings.Repeat("\n", rendered.Rows)
		text = rows + ansi.CursorUp(rendered.Rows) + ansi.SaveCursor + rendered.Graphic + ansi.RestoreCursor + rows
	}
	_, out := options.streams()
	_, err = io.WriteString(out, text)
	return err
}

func sampleFrame() *session.Frame {
	const width, height = 384, 96
	button := session.Box{X: 132, Y: 32, Width: 120, Height: 32}
	pixels := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			shade := color.RGBA{R: uint8(255 * x / width), G: uint8(80 + 150*y/height), B: uint8(255 - 200*x/width), A: 255}
			if image.Pt(x, y).In(button.Rect()) {
				shade = color.RGBA{R: 255, G: 255, B: 255, A: 255}
			}
			pixels.SetRGBA(x, y, shade)
		}
	}
	return &session.Frame{
		Picture:  session.PictureFromImage(pixels),
		Elements: []session.Element{{Role: "button", Name: "tabstep", Box: button}},
		Text:     []session.TextBox{{Text: "tabstep", Box: session.Box{X: 164, Y: 40, Width: 56, Height: 16}}},
	}
}
