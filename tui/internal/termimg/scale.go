package termimg

import (
	"bytes"
	"encoding/binary"
	"image"
)

// taps are the source pixels that one output pixel covers along an axis.
type taps struct {
	first   int
	weights []uint64 // they sum to 256
}

func coverage(from, to int) []taps {
	all, weights := make([]taps, to), make([]uint64, 0, from+to)
	for i := range all {
		// Positions count in 1/to of a source pixel.
		start, end, begin, given := i*from, (i+1)*from, len(weights), 0
		for source := start / to; source*to < end; source++ {
			share := ((min(end, (source+1)*to)-start)*256 + from/2) / from
			weights, given = append(weights, uint64(share-given)), share
		}
		all[i] = taps{first: start / to, weights: weights[begin:]}
	}
	return all
}

// A pixel is spread over four 16-bit lanes, so that one multiplication weighs
// all its channels.
const (
	laneMask = 0x00ff00ff00ff00ff
	laneHalf = 0x0080008000800080
)

// scale returns a new image of part of source. Each pixel is the mean of the
// area that it covers, which keeps thin lines at any reduction and edges crisp
// at any enlargement.
func scale(source *image.RGBA, part image.Rectangle, size image.Point) *image.RGBA {
	scaled := image.NewRGBA(image.Rectangle{Max: size})
	sourceRow := func(y int) []byte { return source.Pix[source.PixOffset(part.Min.X, part.Min.Y+y):][:4*part.Dx()] }
	columns := coverage(part.Dx(), size.X)
	mixed, previous, lanes := make([]byte, 4*part.Dx()), make([]byte, 4*part.Dx()), make([]uint64, part.Dx())
	for y, rows := range coverage(part.Dy(), size.Y) {
		mixRows(mixed, rows, sourceRow)
		out := scaled.Pix[y*scaled.Stride:][:scaled.Stride]
		switch {
		case size.X == part.Dx():
			copy(out, mixed)
		case y > 0 && bytes.Equal(mixed, previous):
			copy(out, scaled.Pix[(y-1)*scaled.Stride:])
		default:
			mixColumns(out, mixed, columns, lanes)
		}
		mixed, previous = previous, mixed
	}
	return scaled
}

// mixRows weighs two pixels at a time, unless the rows are all alike.
func mixRows(mixed []byte, rows taps, sourceRow func(int) []byte) {
	first, alike := sourceRow(rows.first), true
	for i := 1; i < len(rows.weights) && alike; i++ {
		alike = bytes.Equal(first, sourceRow(rows.first+i))
	}
	if alike {
		copy(mixed, first)
		return
	}
	sources := make([][]byte, len(rows.weights))
	for i := range sources {
		sources[i] = sourceRow(rows.first + i)
	}
	at := 0
	for ; at+8 <= len(mixed); at += 8 {
		even, odd := uint64(laneHalf), uint64(laneHalf)
		for i, weight := range rows.weights {
			pair := binary.LittleEndian.Uint64(sources[i][at:])
			even += pair & laneMask * weight
			odd += pair >> 8 & laneMask * weight
		}
		binary.LittleEndian.PutUint64(mixed[at:], even>>8&laneMask|odd&^laneMask)
	}
	for ; at < len(mixed); at++ {
		sum := uint64(128)
		for i, weight := range rows.weights {
			sum += uint64(sources[i][at]) * weight
		}
		mixed[at] = byte(sum >> 8)
	}
}

func mixColumns(out, row []byte, columns []taps, lanes []uint64) {
	for x := range lanes {
		pixel := uint64(binary.LittleEndian.Uint32(row[4*x:]))
		lanes[x] = (pixel | pixel<<24) & laneMask
	}
	for x, column := range columns {
		sum, covered := uint64(laneHalf), lanes[column.first:][:len(column.weights)]
		for i, weight := range column.weights {
			sum += covered[i] * weight
		}
		sum = sum >> 8 & laneMask
		binary.LittleEndian.PutUint32(out[4*x:], uint32(sum|sum>>24))
	}
}
