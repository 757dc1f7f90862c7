package recorder

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"slices"
)

// wireRecord is a turn's Wire with the images of its prompt cut out, so that
// each is stored once and not as base64.
type wireRecord struct {
	rest []byte
	cuts []wireCut
}

// wireCut says that an image was cut at an offset of what then remained.
type wireCut struct{ offset, image int }

// cut takes out every copy of an image's base64, and reports whether there was one.
func (w *wireRecord) cut(encoded []byte, image int) (found bool) {
	for offset := bytes.Index(w.rest, encoded); offset >= 0; offset = bytes.Index(w.rest, encoded) {
		w.rest = slices.Concat(w.rest[:offset], w.rest[offset+len(encoded):])
		w.cuts, found = append(w.cuts, wireCut{offset, image}), true
	}
	return found
}

// marshal writes the number of cuts and each cut's two numbers as uvarints, then the rest.
func (w *wireRecord) marshal() []byte {
	data := binary.AppendUvarint(nil, uint64(len(w.cuts)))
	for _, cut := range w.cuts {
		data = binary.AppendUvarint(binary.AppendUvarint(data, uint64(cut.offset)), uint64(cut.image))
	}
	return append(data, w.rest...)
}

// restoreWire undoes marshal and cut, given the turn's images.
func restoreWire(data []byte, images [][]byte) ([]byte, error) {
	malformed := errors.New("malformed wire record")
	var numbers []int
	for len(numbers) == 0 || len(numbers) <= 2*numbers[0] {
		number, size := binary.Uvarint(data)
		if size <= 0 || number > maxDecodedSize {
			return nil, malformed
		}
		numbers, data = append(numbers, int(number)), data[size:]
	}
	for i := len(numbers) - 2; i > 0; i -= 2 {
		offset, image := numbers[i], numbers[i+1]
		if offset > len(data) || image >= len(images) {
			return nil, malformed
		}
		data = slices.Concat(data[:offset], base64.StdEncoding.AppendEncode(nil, images[image]), data[offset:])
	}
	return data, nil
}
