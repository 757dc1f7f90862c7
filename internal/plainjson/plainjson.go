// Package plainjson writes JSON in which <, > and & stand as they are, for
// people and models to read, and for text that must keep its bytes.
package plainjson

import (
	"bytes"
	"encoding/json"
	"io"
	"regexp"
)

// NewEncoder returns an encoder that ends each value with a line break.
func NewEncoder(out io.Writer) *json.Encoder {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder
}

// Marshal returns value on one line, without a line break.
func Marshal(value any) ([]byte, error) { return marshal(value, "") }

// Text is [Marshal] for a value that always encodes, such as one that was decoded from JSON.
func Text(value any) string {
	data, _ := marshal(value, "")
	return string(data)
}

// Indented is [Text] with a member on each line.
func Indented(value any) string {
	data, _ := marshal(value, "  ")
	return string(data)
}

func marshal(value any, indent string) ([]byte, error) {
	var data bytes.Buffer
	encoder := NewEncoder(&data)
	encoder.SetIndent("", indent)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(data.Bytes(), []byte("\n")), err
}

var quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// MapStrings passes each string of a JSON document through change, and keeps all other bytes.
func MapStrings(document []byte, change func(string) string) []byte {
	return quoted.ReplaceAllFunc(document, func(written []byte) []byte {
		var text string
		if json.Unmarshal(written, &text) != nil {
			return written
		}
		if changed := change(text); changed != text {
			return []byte(Text(changed))
		}
		return written
	})
}
