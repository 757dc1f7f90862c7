package gif

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"testing"

	"golang.org/x/image/font/gofont/goregular"

	"github.com/tabstep/tabstep/internal/marks"
	"github.com/tabstep/tabstep/internal/runtest"
)

func TestTheAnimationShowsEachPageWithItsOwnCaption(t *testing.T) {
	run := runtest.Load(runtest.Sample("run1"))
	var out bytes.Buffer
	if err := Write(t.Context(), &out, &run.Recording, run.Line(2), run, func(string) {}); err != nil {
		t.Fatal(err)
	}
	animation, err := gif.DecodeAll(&out)
	if err != nil || len(animation.Image) != 8 || animation.LoopCount != 0 || animation.Delay[0] != 160 || animation.Delay[7] != 400 {
		t.Fatalf("%v, %+v", err, animation)
	}
	canvas, captions := image.NewRGBA(image.Rect(0, 0, minWidth, 200+captionHeight)), map[string]bool{}
	for i, step := range run.Line(2) {
		draw.Draw(canvas, animation.Image[i].Rect, animation.Image[i], animation.Image[i].Rect.Min, draw.Src)
		page, _ := run.Bulk.Frames[step.Before-1].Picture.Pixels()
		if step.Target != nil {
			page = marks.Outline(page, step.Target.Box.Rect())
		}
		off := 0
		for y := range 200 {
			for x := range 320 {
				if difference := int(canvas.RGBAAt(x+(minWidth-320)/2, y).G) - int(page.RGBAAt(x, y).G); difference*difference > 16*16 {
					off++
				}
			}
		}
		if off > 20 {
			t.Errorf("step %d: %d pixels are not the page's", step.ID, off)
		}
		captions[string(canvas.Pix[canvas.PixOffset(0, 200+progressHeight):])] = true
	}
	if len(captions) != 7 {
		t.Errorf("%d different captions", len(captions))
	}
}

func TestChineseIsDrawnInASystemFontOrElseSpelledOut(t *testing.T) {
	bare, _ := newLettering(fontSize, []string{"absent.ttf", "gif_test.go"})
	if got := bare.drawable("张 é\x1b\n三"); got != "<U+5F20> é<U+241B> <U+4E09>" || !bare.lacking {
		t.Errorf("without a font: %s", got)
	}
	letters, _ := newLettering(fontSize, systemFonts())
	drawn := map[string]bool{}
	for _, text := range []string{"", "张", "三"} {
		canvas := image.NewRGBA(image.Rect(0, 0, 100, 30))
		letters.draw(canvas, text, image.Pt(0, 22), 100, color.White)
		drawn[string(canvas.Pix)] = true
	}
	if len(drawn) != 3 || letters.lacking {
		t.Error("Chinese is not drawn; is a CJK font such as fonts-wqy-microhei installed?")
	}
}

func TestAFontWithUnalignedTablesIsRead(t *testing.T) {
	// The built-in font as a collection, with every table moved by 17 bytes.
	file := append([]byte("ttcf\x00\x01\x00\x00\x00\x00\x00\x01\x00\x00\x00\x11\x00"), goregular.TTF...)
	for table := range int(binary.BigEndian.Uint16(goregular.TTF[4:])) {
		offset := file[17+12+16*table+8:]
		binary.BigEndian.PutUint32(offset, binary.BigEndian.Uint32(offset)+17)
	}
	parsed, err := firstFont(file)
	if err != nil {
		t.Fatal(err)
	}
	if glyph, err := parsed.GlyphIndex(nil, 'é'); glyph == 0 || err != nil {
		t.Errorf("é is glyph %d: %v", glyph, err)
	}
	for _, size := range []int{0, 28, 100, len(file) / 2} {
		if _, err := firstFont(file[:size]); err == nil {
			t.Errorf("the first %d bytes passed for a font", size)
		}
	}
}
