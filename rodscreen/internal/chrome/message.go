package chrome

import (
	"encoding/json"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"
	fastjson "github.com/segmentio/encoding/json"
)

// Message is a DevTools call, answer or event as it is on the wire.
type Message struct {
	ID      int                   `json:"id,omitempty"`
	Session proto.TargetSessionID `json:"sessionId,omitempty"`
	Method  string                `json:"method,omitempty"`
	Params  json.RawMessage       `json:"params,omitempty"`
	Result  json.RawMessage       `json:"result,omitempty"`
	Error   json.RawMessage       `json:"error,omitempty"`
}

// refusal returns an answer's error, or nil if it has none.
func (m Message) refusal() error {
	var refusal *cdp.Error
	if len(m.Error) == 0 {
		return nil
	}
	if err := json.Unmarshal(m.Error, &refusal); err != nil || refusal == nil {
		return err
	}
	return refusal
}

// decode reads what the browser sent. Bodies and snapshots run to megabytes, and
// all else waits behind them, so encoding/json only has the last word on an error.
func decode(data []byte, into any) error {
	if fastjson.Unmarshal(data, into) == nil {
		return nil
	}
	return json.Unmarshal(data, into)
}
