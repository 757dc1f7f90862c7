package chrome

import (
	"encoding/json"

	fastjson "github.com/segmentio/encoding/json"
)

// decode reads a result or an event. Bodies and snapshots run to megabytes, and
// a step waits for them, so encoding/json only has the last word on an error.
func decode(data []byte, into any) error {
	if fastjson.Unmarshal(data, into) == nil {
		return nil
	}
	return json.Unmarshal(data, into)
}
