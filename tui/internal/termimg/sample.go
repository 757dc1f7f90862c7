package termimg

import (
	"image"
	"slices"
)

// sample returns the pixels at a grid of spots in box, appended to into.
func sample(into []rgb, pixels *image.RGBA, box image.Rectangle, across, down int) []rgb {
	for y := range down {
		for x := range across {
			into = append(into, pixelAt(pixels, box.Min.X+(2*x+1)*box.Dx()/(2*across), box.Min.Y+(2*y+1)*box.Dy()/(2*down)))
		}
	}
	return into
}

func mostFrequent(samples []rgb) (found rgb, most int) {
	for i := 0; len(samples)-i > most; i++ {
		count := 0
		for _, other := range samples[i:] {
			if other == samples[i] {
				count++
			}
		}
		if count > most {
			found, most = samples[i], count
		}
	}
	return found, most
}

// prevailing returns the colour that much of box has, or else mean.
func prevailing(pixels *image.RGBA, box image.Rectangle, mean rgb) rgb {
	var room [16]rgb
	if found, count := mostFrequent(sample(room[:0], pixels, box, 4, 4)); count >= 6 {
		return found
	}
	return mean
}

// commonest returns the background of the text in box. The top and bottom rows
// count extra, as letters seldom reach them.
func commonest(pixels *image.RGBA, box image.Rectangle) rgb {
	found, _ := mostFrequent(sample(sampleEdges(pixels, box), pixels, box, 11, 5))
	return found
}

// sampleEdges returns pixels along the top and the bottom of box.
func sampleEdges(pixels *image.RGBA, box image.Rectangle) []rgb {
	top := sample(nil, pixels, image.Rect(box.Min.X, box.Min.Y, box.Max.X, box.Min.Y+1), 8, 1)
	return sample(top, pixels, image.Rect(box.Min.X, box.Max.Y-1, box.Max.X, box.Max.Y), 8, 1)
}

// furthest returns the colour in box that is least like paper.
func furthest(pixels *image.RGBA, box image.Rectangle, paper rgb) rgb {
	return slices.MaxFunc(sample(nil, pixels, box, 41, 7), func(a, b rgb) int { return a.distance(paper) - b.distance(paper) })
}
