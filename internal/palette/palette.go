// Package palette reduces a screenshot to at most 256 colours, for sixel and GIF.
package palette

import (
	"encoding/binary"
	"image"
	"image/color"
	"math"
)

const (
	// binCount is the size of a histogram with six bits a channel.
	binCount = 1 << 18
	// fineError is a mean squared error a channel, 52 dB, below which more
	// colours would not show, and only cost time and bytes.
	fineError = 0.4
)

// bin sums the pixels that fall in one cell of the histogram.
type bin struct {
	key   uint32
	count float64
	sum   [3]float64
}

// cluster is a set of bins that will share a palette entry.
type cluster struct {
	bins   []bin
	mean   [3]float64
	spread [3]float64 // the squared error in each channel
}

// Quantizer reduces an image to a palette by splitting the cluster with the
// largest error at its mean. It does not dither, which would blur text and
// triple the bytes. The zero value is ready. It keeps large tables between
// images, so reuse one, on one goroutine at a time.
type Quantizer struct {
	slots [binCount]uint32 // while counting: the bin's place in bins, plus one
	index [binCount]uint8
	bins  []bin
}

func binKey(pixel uint32) uint32 {
	return pixel>>2&0x3f | pixel>>4&0xfc0 | pixel>>6&0x3f000
}

// Quantize takes an opaque image without row padding, and 2 to 256 colours.
func (q *Quantizer) Quantize(source *image.RGBA, colors int) *image.Paletted {
	q.count(source.Pix)
	clusters := split(q.bins, colors, fineError*3*float64(len(source.Pix)/4))
	palette := make(color.Palette, len(clusters))
	for i, group := range clusters {
		palette[i] = color.RGBA{level(group.mean[0]), level(group.mean[1]), level(group.mean[2]), 255}
		for _, member := range group.bins {
			q.index[member.key], q.slots[member.key] = uint8(i), 0
		}
	}
	paletted := image.NewPaletted(source.Rect, palette)
	for at := 0; at < len(source.Pix); {
		pixel, length := runAt(source.Pix, at)
		entry, run := q.index[binKey(pixel)], paletted.Pix[at/4:][:length]
		if entry != 0 {
			for i := range run {
				run[i] = entry
			}
		}
		at += 4 * length
	}
	return paletted
}

// runAt returns the pixel at a byte offset and how often it repeats.
func runAt(pix []byte, at int) (pixel uint32, length int) {
	pixel = binary.LittleEndian.Uint32(pix[at:])
	pair, rest := uint64(pixel)<<32|uint64(pixel), pix[at+4:]
	for len(rest) >= 16 && binary.LittleEndian.Uint64(rest) == pair && binary.LittleEndian.Uint64(rest[8:]) == pair {
		rest = rest[16:]
	}
	for len(rest) >= 4 && binary.LittleEndian.Uint32(rest) == pixel {
		rest = rest[4:]
	}
	return pixel, (len(pix) - len(rest) - at) / 4
}

func (q *Quantizer) count(pix []byte) {
	q.bins = q.bins[:0]
	for at := 0; at < len(pix); {
		pixel, length := runAt(pix, at)
		key := binKey(pixel)
		if q.slots[key] == 0 {
			q.bins = append(q.bins, bin{key: key})
			q.slots[key] = uint32(len(q.bins))
		}
		found, weight := &q.bins[q.slots[key]-1], float64(length)
		found.count += weight
		found.sum[0] += weight * float64(uint8(pixel))
		found.sum[1] += weight * float64(uint8(pixel>>8))
		found.sum[2] += weight * float64(uint8(pixel>>16))
		at += 4 * length
	}
}

func newCluster(bins []bin) cluster {
	group := cluster{bins: bins}
	var count float64
	var sum, squares [3]float64
	for i := range bins {
		member := &bins[i]
		count += member.count
		for channel, value := range member.sum {
			sum[channel] += value
			squares[channel] += value * value / member.count
		}
	}
	for channel := range sum {
		group.mean[channel] = sum[channel] / count
		if len(bins) > 1 {
			group.spread[channel] = squares[channel] - sum[channel]*group.mean[channel]
		}
	}
	return group
}

func (c *cluster) error() float64 { return c.spread[0] + c.spread[1] + c.spread[2] }

// split makes at most limit clusters, and fewer once their error is tolerable.
func split(bins []bin, limit int, tolerable float64) []cluster {
	clusters := append(make([]cluster, 0, limit), newCluster(bins))
	for len(clusters) < limit {
		worst, total := &clusters[0], 0.0
		for i := range clusters {
			total += clusters[i].error()
			if clusters[i].error() > worst.error() {
				worst = &clusters[i]
			}
		}
		if total <= tolerable {
			break
		}
		low, high := worst.halves()
		if len(low) == 0 || len(high) == 0 {
			break
		}
		*worst = newCluster(low)
		clusters = append(clusters, newCluster(high))
	}
	return clusters
}

// halves parts the bins at the mean of the channel that varies most.
func (c *cluster) halves() (low, high []bin) {
	channel := 0
	for i, spread := range c.spread {
		if spread > c.spread[channel] {
			channel = i
		}
	}
	cut := 0
	for i := range c.bins {
		if c.bins[i].sum[channel] < c.mean[channel]*c.bins[i].count {
			c.bins[i], c.bins[cut] = c.bins[cut], c.bins[i]
			cut++
		}
	}
	return c.bins[:cut], c.bins[cut:]
}

func level(mean float64) uint8 { return uint8(math.Round(mean)) }
