package html

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"io"
	"slices"

	"github.com/tabstep/tabstep/internal/tiles"
	"github.com/tabstep/tabstep/session"
)

const (
	// maxLayers bounds the images that a browser must combine for one picture.
	maxLayers = 24
	// patchMargin is the real pixels around a patch, which a scaled picture blends in at its edges.
	patchMargin = 2
)

// layer is an image of the report, moved up by some rows.
type layer struct{ image, shift int }

// pictureWriter writes each picture as SVG that combines parts of images. Only
// the tiles that the picture before lacks go into a new image. No script is needed.
type pictureWriter struct {
	out io.Writer
	// ids numbers the pictures from 1, by their pixels.
	ids    map[[sha256.Size]byte]int
	images int

	last *image.RGBA
	// rows holds, for each pixel row and tile column of last, the layer that shows it.
	rows [][]layer
}

func newPictureWriter(out io.Writer) *pictureWriter {
	return &pictureWriter{out: out, ids: map[[sha256.Size]byte]int{}}
}

// write returns N for the picture's element, picture-N, which it writes unless the report has it.
func (w *pictureWriter) write(picture *session.Picture, pixels *image.RGBA) (int, error) {
	digest := sha256.New()
	digest.Write([]byte(pixels.Rect.String()))
	digest.Write(pixels.Pix)
	key := [sha256.Size]byte(digest.Sum(nil))
	if id := w.ids[key]; id != 0 {
		return id, nil
	}
	id := len(w.ids) + 1
	w.ids[key] = id

	added := layer{image: w.images + 1}
	w.rows, w.last = w.changedRows(pixels, added), pixels
	order, areas := regions(w.rows, pixels.Rect)
	if len(order) > maxLayers {
		w.mergeInto(added, largest(order, areas))
		order, areas = regions(w.rows, pixels.Rect)
	}
	var svg bytes.Buffer
	svg.WriteString(`<svg class="stock"><defs>`)
	if len(areas[added]) > 0 {
		w.images++
		if err := writeImage(&svg, added.image, picture, pixels, areas[added]); err != nil {
			return 0, err
		}
	}
	writeLayers(&svg, id, order, areas)
	svg.WriteString("</defs></svg>\n")
	_, err := svg.WriteTo(w.out)
	return id, err
}

// changedRows returns the rows of a new picture, whose fresh tiles come from added.
func (w *pictureWriter) changedRows(pixels *image.RGBA, added layer) [][]layer {
	rows := make([][]layer, pixels.Rect.Dy())
	for y := range rows {
		if rows[y] = make([]layer, (pixels.Rect.Dx()+tiles.Width-1)/tiles.Width); y < len(w.rows) {
			copy(rows[y], w.rows[y])
		}
	}
	changes := tiles.Compare(w.last, pixels)
	for _, tile := range changes.Shifted {
		for column, y := tile.Min.X/tiles.Width, tile.Min.Y; y < tile.Max.Y; y++ {
			rows[y][column] = w.rows[y+changes.Shift][column]
			rows[y][column].shift += changes.Shift
		}
	}
	for _, tile := range changes.Fresh {
		for y := tile.Min.Y; y < tile.Max.Y; y++ {
			rows[y][tile.Min.X/tiles.Width] = added
		}
	}
	return rows
}

// mergeInto moves everything that kept does not show into added.
func (w *pictureWriter) mergeInto(added, kept layer) {
	for _, row := range w.rows {
		for column := range row {
			if row[column] != kept {
				row[column] = added
			}
		}
	}
}

// regions returns the layers of a picture, and the rectangles that each shows.
func regions(rows [][]layer, bounds image.Rectangle) (order []layer, areas map[layer][]image.Rectangle) {
	areas = map[layer][]image.Rectangle{}
	for top, bottom := 0, 0; top < len(rows); top = bottom {
		row := rows[top]
		for bottom < len(rows) && slices.Equal(rows[bottom], row) {
			bottom++
		}
		for left, right := 0, 0; left < len(row); left = right {
			for right < len(row) && row[right] == row[left] {
				right++
			}
			if areas[row[left]] == nil {
				order = append(order, row[left])
			}
			areas[row[left]] = append(areas[row[left]], image.Rect(left*tiles.Width, top, right*tiles.Width, bottom).Intersect(bounds))
		}
	}
	return order, areas
}

func largest(layers []layer, areas map[layer][]image.Rectangle) layer {
	size := func(of layer) (pixels int) {
		for _, area := range areas[of] {
			pixels += area.Dx() * area.Dy()
		}
		return pixels
	}
	return slices.MaxFunc(layers, func(a, b layer) int { return size(a) - size(b) })
}

// writeImage writes some areas of a picture as one PNG that is empty between them.
func writeImage(svg *bytes.Buffer, id int, picture *session.Picture, pixels *image.RGBA, areas []image.Rectangle) (err error) {
	var bounds image.Rectangle
	for _, area := range areas {
		bounds = bounds.Union(area.Inset(-patchMargin).Intersect(pixels.Rect))
	}
	var encoded []byte
	if areas[0] == pixels.Rect {
		encoded, err = picture.PNG()
	} else {
		patch, buffer := image.NewRGBA(bounds), new(bytes.Buffer)
		for _, area := range areas {
			area = area.Inset(-patchMargin)
			draw.Draw(patch, area, pixels, area.Min, draw.Src)
		}
		err = png.Encode(buffer, patch)
		encoded = buffer.Bytes()
	}
	fmt.Fprintf(svg, `<image id="image-%d" x="%d" y="%d" width="%d" height="%d" href="data:image/png;base64,%s"/>`,
		id, bounds.Min.X, bounds.Min.Y, bounds.Dx(), bounds.Dy(), base64.StdEncoding.EncodeToString(encoded))
	return err
}

func writeLayers(svg *bytes.Buffer, id int, order []layer, areas map[layer][]image.Rectangle) {
	for i, layer := range order {
		// Smoothed edges would show as seams in a scaled picture.
		fmt.Fprintf(svg, `<clipPath id="clip-%d-%d"><path shape-rendering="crispEdges" d="`, id, i)
		for _, area := range areas[layer] {
			fmt.Fprintf(svg, "M%d %dH%dV%dH%[1]dz", area.Min.X, area.Min.Y, area.Max.X, area.Max.Y)
		}
		svg.WriteString(`"/></clipPath>`)
	}
	fmt.Fprintf(svg, `<g id="picture-%d">`, id)
	for i, layer := range order {
		fmt.Fprintf(svg, `<g clip-path="url(#clip-%d-%d)"><use href="#image-%d" y="%d"/></g>`, id, i, layer.image, -layer.shift)
	}
	svg.WriteString("</g>")
}
