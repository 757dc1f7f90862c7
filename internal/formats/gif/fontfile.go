package gif

import (
	"encoding/binary"
	"errors"
	"slices"

	"golang.org/x/image/font/opentype"
)

// firstFont parses a font file, or the first font of a collection.
func firstFont(file []byte) (*opentype.Font, error) {
	aligned, err := alignTables(file)
	if err != nil {
		return nil, err
	}
	return opentype.Parse(aligned)
}

// alignTables copies the first font's tables so that each starts at a multiple
// of four. The parser insists on that, and WenQuanYi's fonts do not comply.
func alignTables(file []byte) ([]byte, error) {
	const headerSize, recordSize = 12, 16
	malformed := errors.New("not a font file")
	number := func(data []byte) uint64 { return uint64(binary.BigEndian.Uint32(data)) }
	if len(file) < headerSize+recordSize {
		return nil, malformed
	}
	directory := file
	if string(file[:4]) == "ttcf" {
		directory = file[min(number(file[12:]), uint64(len(file)-headerSize)):]
	}
	size := headerSize + recordSize*int(binary.BigEndian.Uint16(directory[4:]))
	if size > len(directory) {
		return nil, malformed
	}
	aligned := slices.Clone(directory[:size])
	for record := headerSize; record < size; record += recordSize {
		offset, length := number(directory[record+8:]), number(directory[record+12:])
		if offset+length > uint64(len(file)) || len(aligned) > 2*len(file) {
			return nil, malformed
		}
		aligned = append(aligned, make([]byte, -len(aligned)&3)...)
		binary.BigEndian.PutUint32(aligned[record+8:], uint32(len(aligned)))
		aligned = append(aligned, file[offset:offset+length]...)
	}
	return aligned, nil
}
