// Package tiles codes a picture as the tiles in which it differs from the one
// before, allowing for a vertical scroll. It is lossless, and leaves
// compression to its caller.
//
// A patch is three big-endian int32s (width, height, shift), one byte for each
// tile in reading order, and then the RGBA bytes of the fresh tiles, row by row
// across the whole picture.
package tiles

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/maphash"
	"image"
	"iter"
	"slices"
)

// Width is the width of a tile, in pixels.
const Width = 32

const (
	tileHeight = 16
	headerSize = 12
	pixelSize  = 4
)

// What a tile holds.
const (
	kept    byte = iota // the base's pixels at the same place
	shifted             // the base's pixels shift rows further down
	fresh               // pixels from the patch
)

var errMalformed = errors.New("malformed picture patch")

// grid is the tiling of one picture.
type grid struct {
	width, height, shift int
	modes                []byte
}

func (g grid) across() int { return (g.width + Width - 1) / Width }
func (g grid) tiles() int  { return g.across() * ((g.height + tileHeight - 1) / tileHeight) }
func (g grid) stride() int { return g.width * pixelSize }

func (g grid) tile(index int) image.Rectangle {
	x, y := index%g.across()*Width, index/g.across()*tileHeight
	return image.Rect(x, y, min(x+Width, g.width), min(y+tileHeight, g.height))
}

// spans yields the byte ranges, in order, of the pixels in tiles of one mode.
func (g grid) spans(mode byte) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for y := range g.height {
			modes := g.modes[y/tileHeight*g.across():][:g.across()]
			for from := 0; from < len(modes); from++ {
				to := from
				for to < len(modes) && modes[to] == mode {
					to++
				}
				row := y * g.stride()
				if to > from && !yield(row+from*Width*pixelSize, row+min(to*Width, g.width)*pixelSize) {
					return
				}
				from = to
			}
		}
	}
}

// Patch is a coded picture.
type Patch struct {
	Data []byte
	// Whole is set if the patch needs no base.
	Whole bool
	// Cost is the number of bytes that applying it moves.
	Cost int
}

// compare gives each tile of picture its mode.
func compare(base, picture *image.RGBA) grid {
	g := grid{width: picture.Rect.Dx(), height: picture.Rect.Dy()}
	g.modes = bytes.Repeat([]byte{fresh}, g.tiles())
	if base != nil && base.Rect == picture.Rect {
		if left := g.match(base, picture, kept, 0); left > len(g.modes)/16 {
			if g.shift = findShift(base, picture, g); g.shift != 0 {
				g.match(base, picture, shifted, g.shift)
			}
		}
	}
	return g
}

// Changes lists the tiles in which a picture differs from its base.
type Changes struct {
	// Shifted tiles show what the base has Shift rows further down.
	Shifted []image.Rectangle
	Shift   int
	// Fresh tiles are not in the base.
	Fresh []image.Rectangle
}

// Compare takes pictures as [Diff] does, for a caller that codes the changes itself.
func Compare(base, picture *image.RGBA) Changes {
	g := compare(base, picture)
	changes := Changes{Shift: g.shift}
	for i, mode := range g.modes {
		switch mode {
		case shifted:
			changes.Shifted = append(changes.Shifted, g.tile(i))
		case fresh:
			changes.Fresh = append(changes.Fresh, g.tile(i))
		}
	}
	return changes
}

// Diff codes picture against base, which may be nil or of another size. Both
// have their origin at (0, 0) and no row padding. It appends to buffer[:0].
func Diff(base, picture *image.RGBA, buffer []byte) Patch {
	g := compare(base, picture)
	patch := Patch{Data: buffer[:0], Whole: bytes.Count(g.modes, []byte{fresh}) == len(g.modes)}
	for _, number := range []int{g.width, g.height, g.shift} {
		patch.Data = binary.BigEndian.AppendUint32(patch.Data, uint32(int32(number)))
	}
	patch.Data = append(patch.Data, g.modes...)
	patch.Data = slices.Grow(patch.Data, bytes.Count(g.modes, []byte{fresh})*Width*tileHeight*pixelSize)
	for from, to := range g.spans(fresh) {
		patch.Data = append(patch.Data, picture.Pix[from:to]...)
	}
	patch.Cost = len(patch.Data)
	if g.shift != 0 {
		patch.Cost += len(picture.Pix) / 2
	}
	return patch
}

// match gives mode to the fresh tiles that base has, shift rows further down,
// and returns how many stay fresh.
func (g grid) match(base, picture *image.RGBA, mode byte, shift int) (left int) {
	for i := range g.modes {
		if g.modes[i] != fresh {
			continue
		}
		if same(base, picture, g.tile(i), shift) {
			g.modes[i] = mode
		} else {
			left++
		}
	}
	return left
}

func same(base, picture *image.RGBA, tile image.Rectangle, shift int) bool {
	if tile.Min.Y+shift < 0 || tile.Max.Y+shift > base.Rect.Max.Y {
		return false
	}
	size := tile.Dx() * pixelSize
	for y := tile.Min.Y; y < tile.Max.Y; y++ {
		if !bytes.Equal(picture.Pix[picture.PixOffset(tile.Min.X, y):][:size], base.Pix[base.PixOffset(tile.Min.X, y+shift):][:size]) {
			return false
		}
	}
	return true
}

// findShift returns the scroll distance that most moved rows agree on, or 0.
// It looks at upright strips one by one, since a sidebar does not scroll along.
func findShift(base, picture *image.RGBA, g grid) int {
	const strips, repeated = 4, -1
	seed := maphash.MakeSeed()
	votes := make([]int, 2*g.height)
	rows := make(map[uint64]int, g.height)
	for strip := range strips {
		from, to := g.width*strip/strips*pixelSize, g.width*(strip+1)/strips*pixelSize
		digest := func(of *image.RGBA, y int) uint64 { return maphash.Bytes(seed, of.Pix[y*of.Stride:][from:to]) }
		clear(rows)
		for y := range g.height {
			key := digest(base, y)
			if _, seen := rows[key]; seen {
				rows[key] = repeated
			} else {
				rows[key] = y
			}
		}
		for y := range g.height {
			if was, found := rows[digest(picture, y)]; found && was != repeated && was != y {
				votes[was-y+g.height]++
			}
		}
	}
	if len(votes) == 0 || slices.Max(votes) < tileHeight {
		return 0
	}
	return slices.Index(votes, slices.Max(votes)) - g.height
}

// Apply returns the picture that patch codes. It builds it in base's memory,
// which must be the caller's own; base is nil for a whole patch.
func Apply(base *image.RGBA, patch []byte) (*image.RGBA, error) {
	g, pixels, err := parse(patch)
	if err != nil {
		return nil, err
	}
	bounds := image.Rect(0, 0, g.width, g.height)
	if base == nil && len(pixels) == g.height*g.stride() {
		base = image.NewRGBA(bounds)
	}
	if base == nil || base.Rect != bounds {
		return nil, errMalformed
	}
	if err := g.scroll(base); err != nil {
		return nil, err
	}
	for from, to := range g.spans(fresh) {
		if len(pixels) < to-from {
			return nil, errMalformed
		}
		pixels = pixels[copy(base.Pix[from:to], pixels):]
	}
	return base, nil
}

func parse(patch []byte) (g grid, pixels []byte, err error) {
	if len(patch) < headerSize {
		return g, nil, errMalformed
	}
	number := func(index int) int { return int(int32(binary.BigEndian.Uint32(patch[4*index:]))) }
	g = grid{width: number(0), height: number(1), shift: number(2)}
	if g.width <= 0 || g.height <= 0 || g.tiles() > len(patch)-headerSize {
		return g, nil, errMalformed
	}
	g.modes = patch[headerSize:][:g.tiles()]
	return g, patch[headerSize+g.tiles():], nil
}

// scroll fills the shifted tiles in place, in the order that reads each row before it is overwritten.
func (g grid) scroll(picture *image.RGBA) error {
	if g.shift == 0 {
		return nil
	}
	var spans [][2]int
	for from, to := range g.spans(shifted) {
		spans = append(spans, [2]int{from, to})
	}
	if g.shift < 0 {
		slices.Reverse(spans)
	}
	offset := g.shift * g.stride()
	for _, span := range spans {
		if span[0]+offset < 0 || span[1]+offset > len(picture.Pix) {
			return errMalformed
		}
		copy(picture.Pix[span[0]:span[1]], picture.Pix[span[0]+offset:])
	}
	return nil
}
