package chrome

import "github.com/segmentio/encoding/json"

// Decode reads a result or an event. Bodies and snapshots run to megabytes and
// a step waits for them, so it uses a faster decoder than encoding/json.
// That decoder refuses [] for a Go array: use a slice where a list may be empty.
func Decode(data []byte, into any) error { return json.Unmarshal(data, into) }
