package termimg

import "image"

// alignment is the part of a run that stays in place, as its text is seldom as
// wide in cells as it was on the page.
type alignment int

const (
	alignLeft alignment = iota
	alignCenter
	alignRight
)

func near(a, b int) bool { return max(a-b, b-a) <= 2 }

// align infers each run's alignment from the edge that it shares with a run of another width.
func align(runs []run, crop image.Rectangle) {
	edges := [...]func(image.Rectangle) int{
		alignLeft:   func(box image.Rectangle) int { return box.Min.X },
		alignCenter: func(box image.Rectangle) int { return middle(box).X },
		alignRight:  func(box image.Rectangle) int { return box.Max.X },
	}
	type span struct{ narrowest, widest int }
	// An alignment that is tried later wins.
	for _, tried := range []alignment{alignRight, alignCenter, alignLeft} {
		widths := map[int]span{}
		if tried == alignCenter {
			widths[middle(crop).X] = span{crop.Dx(), crop.Dx()}
		}
		for _, text := range runs {
			at, width := edges[tried](text.box), text.box.Dx()
			known, found := widths[at]
			if !found {
				known = span{width, width}
			}
			widths[at] = span{min(known.narrowest, width), max(known.widest, width)}
		}
		for i, text := range runs {
			for off := -1; off <= 1; off++ {
				if known, found := widths[edges[tried](text.box)+off]; found && max(known.widest-text.box.Dx(), text.box.Dx()-known.narrowest) > 4 {
					runs[i].align = tried
				}
			}
		}
	}
}

// columnAt returns the boundary between columns that is nearest to x.
func columnAt(x int, crop image.Rectangle, columns int) int {
	return ((x-crop.Min.X)*columns + crop.Dx()/2) / crop.Dx()
}

// column returns where a text of width cells starts.
func (r run) column(width int, crop image.Rectangle, columns int) int {
	switch r.align {
	case alignCenter:
		return (columnAt(middle(r.box).X, crop, 2*columns) - width) / 2
	case alignRight:
		return columnAt(r.box.Max.X, crop, columns) - width
	}
	return columnAt(r.box.Min.X, crop, columns)
}
