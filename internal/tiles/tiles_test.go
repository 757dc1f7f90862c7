package tiles

import (
	"bytes"
	"image"
	"image/draw"
	"math/rand/v2"
	"slices"
	"testing"
)

func noise(random *rand.Rand, width, height int) *image.RGBA {
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	for i := range picture.Pix {
		picture.Pix[i] = byte(random.Uint32())
	}
	return picture
}

func clone(picture *image.RGBA) *image.RGBA {
	return &image.RGBA{Pix: slices.Clone(picture.Pix), Stride: picture.Stride, Rect: picture.Rect}
}

// scrolled moves all but a sidebar up by some rows, and fills the gap with noise.
func scrolled(random *rand.Rand, base *image.RGBA, sidebar, rows int) *image.RGBA {
	next := noise(random, base.Rect.Dx(), base.Rect.Dy())
	draw.Draw(next, next.Rect, base, image.Pt(0, rows), draw.Src)
	draw.Draw(next, image.Rect(0, 0, sidebar, base.Rect.Dy()), base, image.Point{}, draw.Src)
	return next
}

func TestAnyChangeComesBackExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		width, height := 1+random.IntN(150), 1+random.IntN(150)
		base := noise(random, width, height)
		next := scrolled(random, base, random.IntN(width), random.IntN(2*height)-height)
		for range random.IntN(4) {
			next.Pix[random.IntN(len(next.Pix))]++
		}
		if random.IntN(10) == 0 {
			next = noise(random, height, width)
		}
		patch := Diff(base, next, nil)
		if patch.Whole {
			base = nil
		}
		got, err := Apply(base, patch.Data)
		if err != nil || got.Rect != next.Rect || !bytes.Equal(got.Pix, next.Pix) {
			t.Fatalf("%dx%d: %v", width, height, err)
		}
	}
}

func TestAScrollBesideASidebarCostsOnlyWhatCameIntoView(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	base := noise(random, 640, 480)
	for _, rows := range []int{37, -37} {
		if patch := Diff(base, scrolled(random, base, 160, rows), nil); len(patch.Data) > len(base.Pix)/12 {
			t.Errorf("a scroll by %d takes %d of %d bytes", rows, len(patch.Data), len(base.Pix))
		}
	}
}

func TestAMalformedPatchIsAnError(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	base := noise(random, 70, 70)
	patch := Diff(base, scrolled(random, base, 0, 20), nil).Data
	if _, err := Apply(nil, patch); err == nil {
		t.Error("a patch was applied without its base")
	}
	for length := 0; length < len(patch); length += 97 {
		if _, err := Apply(clone(base), patch[:length]); err == nil {
			t.Errorf("%d bytes of a patch were accepted", length)
		}
	}
	for range 2000 {
		spoilt := slices.Clone(patch)
		spoilt[random.IntN(headerSize+15)] = byte(random.Uint32())
		if got, err := Apply(clone(base), spoilt); err == nil && got.Rect != base.Rect {
			t.Fatalf("a picture of %v came from % x", got.Rect, spoilt[:headerSize])
		}
	}
}
