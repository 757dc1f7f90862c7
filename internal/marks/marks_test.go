package marks

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"testing"

	"github.com/tabstep/tabstep/session"
)

func whitePage(width, height int) *image.RGBA {
	page := image.NewRGBA(image.Rect(0, 0, width, height))
	fill(page, page.Rect, color.RGBA{255, 255, 255, 255})
	return page
}

func count(canvas *image.RGBA, box image.Rectangle, want color.RGBA) int {
	found := 0
	for y := box.Min.Y; y < box.Max.Y; y++ {
		for x := box.Min.X; x < box.Max.X; x++ {
			if canvas.RGBAAt(x, y) == want {
				found++
			}
		}
	}
	return found
}

func TestDrawLabelsACopyAndSparesThePagesText(t *testing.T) {
	page, caption := whitePage(200, 100), session.Box{X: 40, Y: 22, Width: 120, Height: 16}
	marked, err := Draw(&session.Frame{
		Picture:  session.PictureFromImage(page),
		Elements: []session.Element{{Ref: "E0", Box: session.Box{X: 40, Y: 40, Width: 120, Height: 30}}},
		Text:     []session.TextBox{{Text: "Full name", Box: caption}},
	})
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(page.Pix, whitePage(200, 100).Pix) {
		t.Error("the frame's own picture was drawn on")
	}
	if count(marked, caption.Rect(), markColor(0)) != 0 {
		t.Error("the label hides the caption")
	}
	label := image.Rect(42, 42, 58, 55)
	if painted := count(marked, label, markColor(0)); painted < area(label)/4 || painted > area(label)*9/10 {
		t.Errorf("%d of the label's %d pixels are its background; want letters on it", painted, area(label))
	}
}

func TestLabelsOfCrowdedElementsStayApartAndOnThePage(t *testing.T) {
	page := image.Rect(0, 0, 200, 100)
	var labels []image.Rectangle
	for i := range 3 {
		label := placeLabel(image.Pt(24, labelHeight), image.Rect(i*14, 0, i*14+12, 20), page, labels, nil)
		for _, earlier := range labels {
			if label.Overlaps(earlier) {
				t.Errorf("label %v covers %v", label, earlier)
			}
		}
		if !label.In(page) {
			t.Errorf("label %v is off the page", label)
		}
		labels = append(labels, label)
	}
}

func TestAMissingPictureIsAnError(t *testing.T) {
	if _, err := Draw(&session.Frame{}); !errors.Is(err, ErrNoPicture) {
		t.Errorf("Draw: %v", err)
	}
	if _, err := Difference(nil, nil); !errors.Is(err, ErrNoPicture) {
		t.Errorf("Difference: %v", err)
	}
}

func TestOutlineSurroundsTheBoxAndLeavesItsInside(t *testing.T) {
	box := image.Rect(20, 20, 60, 40)
	outlined := Outline(whitePage(100, 60), box)
	if count(outlined, box, Highlight()) != 0 || outlined.RGBAAt(16, 30) != Highlight() || outlined.RGBAAt(40, 43) != Highlight() {
		t.Error("want a ring outside the box only")
	}
	if off := Outline(whitePage(100, 60), image.Rect(0, 62, 50, 90)); count(off, off.Rect, Highlight()) != 0 {
		t.Error("a box below the picture was outlined")
	}
}

func TestDifferenceColoursOnlyWhatChanged(t *testing.T) {
	after := whitePage(32, 24)
	after.SetRGBA(3, 3, color.RGBA{A: 255})
	shown, err := Difference(session.PictureFromImage(whitePage(32, 16)), session.PictureFromImage(after))
	if err != nil {
		t.Fatal(err)
	}
	for point, coloured := range map[image.Point]bool{{3, 3}: true, {6, 6}: true, {20, 3}: false, {20, 20}: true} {
		if pixel := shown.RGBAAt(point.X, point.Y); (pixel.R != pixel.G) != coloured {
			t.Errorf("pixel %v is %v", point, pixel)
		}
	}
}
