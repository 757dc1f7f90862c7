package termimg

import (
	"cmp"
	"image"
	"slices"
	"strings"
)

// phrase is text that stays together: runs that touch on the page.
type phrase struct {
	glyphs []glyph
	column int
	// wanted is the column that it has on the page.
	wanted  int
	wrapped bool
	// control is the button or field that holds the phrase, if one does.
	control image.Rectangle
}

func (p phrase) width() int {
	width := 0
	for _, letter := range p.glyphs {
		width += letter.width
	}
	return width
}

// line is the phrases that share a line of the page and fit in one row.
type line struct {
	phrases     []phrase
	top, bottom int // in the page's pixels
	row         int
}

// collides reports whether two lines would touch if they shared a row.
func (l line) collides(other line) bool {
	for _, mine := range l.phrases {
		for _, theirs := range other.phrases {
			if mine.column <= theirs.column+theirs.width() && theirs.column <= mine.column+mine.width() {
				return true
			}
		}
	}
	return false
}

// setLines gives every run its columns, as near to its place in crop as its
// neighbours allow. It wraps what is too wide, and drops nothing.
func setLines(runs []run, crop image.Rectangle, columns int) []line {
	runs = slices.Clone(runs)
	slices.SortStableFunc(runs, func(a, b run) int { return cmp.Compare(middle(a.box).Y, middle(b.box).Y) })
	var lines []line
	for len(runs) > 0 {
		count, band := 1, runs[0].box
		for ; count < len(runs) && level(runs[0].box, runs[count].box); count++ {
			band = band.Union(runs[count].box)
		}
		for _, phrases := range wrap(joinRuns(runs[:count], crop, columns), columns) {
			spread(phrases, columns)
			lines = append(lines, line{phrases: phrases, top: band.Min.Y, bottom: band.Max.Y})
		}
		runs = runs[count:]
	}
	shareMargins(lines)
	return lines
}

// level reports whether b, whose middle is not above a's, reads as on a's line.
func level(a, b image.Rectangle) bool {
	return 2*(middle(b).Y-middle(a).Y) <= min(a.Dy(), b.Dy())
}

// joinRuns turns the runs of one line into phrases, each at the column that it wants.
func joinRuns(runs []run, crop image.Rectangle, columns int) []phrase {
	slices.SortStableFunc(runs, func(a, b run) int { return cmp.Compare(a.box.Min.X, b.box.Min.X) })
	var phrases []phrase
	for i, text := range runs {
		letters := text.glyphs()
		if len(letters) == 0 {
			continue
		}
		if len(phrases) > 0 {
			before, last := runs[i-1], &phrases[len(phrases)-1]
			if gap, height := text.box.Min.X-before.box.Max.X, min(text.box.Dy(), before.box.Dy()); 2*gap < height && gap > -height && text.control == before.control {
				last.column = min(last.column, columnAt(before.box.Min.X, crop, columns))
				if 8*gap > height || strings.HasSuffix(before.text, " ") || strings.HasPrefix(text.text, " ") || text.ref != "" {
					space := glyph{text: " ", width: 1, style: before.style}
					space.target = before.target && text.target
					last.glyphs = append(last.glyphs, space)
				}
				last.glyphs = append(last.glyphs, letters...)
				continue
			}
		}
		next := phrase{glyphs: letters, control: text.control}
		next.column = text.column(next.width(), crop, columns)
		phrases = append(phrases, next)
	}
	return phrases
}

// wrap deals phrases into as many rows as they need.
func wrap(phrases []phrase, columns int) [][]phrase {
	var rows [][]phrase
	free := 0
	for _, whole := range phrases {
		for _, piece := range breakWords(whole, columns) {
			if len(rows) == 0 || piece.width() > free {
				rows, free = append(rows, nil), columns
			}
			rows[len(rows)-1] = append(rows[len(rows)-1], piece)
			free -= piece.width() + 1
		}
	}
	return rows
}

// breakWords cuts a phrase that is wider than a row, at spaces where it has any.
func breakWords(text phrase, columns int) []phrase {
	var pieces []phrase
	for rest := text.glyphs; len(rest) > 0; {
		end, space := 0, 0
		for width := 0; end < len(rest); end++ {
			if rest[end].text == " " {
				space = end
			}
			if width += rest[end].width; width > columns {
				break
			}
		}
		next := end
		switch {
		case end == 0: // a wide character in a single column
			rest[0].text, rest[0].width = "…", 1
			continue
		case end < len(rest) && space > 0:
			end, next = space, space+1
		}
		pieces, rest = append(pieces, phrase{glyphs: rest[:end], column: text.column, wrapped: end < len(text.glyphs), control: text.control}), rest[next:]
	}
	return pieces
}

// spread moves phrases right until they are apart, then left until they fit.
func spread(phrases []phrase, columns int) {
	edge := 0
	for i := range phrases {
		phrases[i].wanted, phrases[i].column = phrases[i].column, max(phrases[i].column, edge)
		edge = phrases[i].column + phrases[i].width() + 1
	}
	edge = columns
	for i := len(phrases) - 1; i >= 0; i-- {
		phrases[i].column = min(phrases[i].column, edge-phrases[i].width())
		edge = phrases[i].column - 1
	}
}

// shareMargins gives a paragraph a straight left edge again, after its lines
// were pulled left by different amounts.
func shareMargins(lines []line) {
	margins := map[int]int{}
	for _, text := range lines {
		for _, piece := range text.phrases {
			if margin, found := margins[piece.wanted]; !found || piece.column < margin {
				margins[piece.wanted] = piece.column
			}
		}
	}
	for _, text := range lines {
		edge := 0
		for i := range text.phrases {
			piece := &text.phrases[i]
			if piece.wrapped || piece.column < piece.wanted {
				piece.column = max(edge, margins[piece.wanted])
			}
			edge = piece.column + piece.width() + 1
		}
	}
}
