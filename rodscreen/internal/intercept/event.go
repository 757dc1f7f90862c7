package intercept

import (
	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
)

// Event is any event of a tab, frame or worker, with the fields that the gate and the tape read.
type Event struct {
	Session proto.TargetSessionID
	Method  string

	RequestID   proto.NetworkRequestID `json:"requestId"`
	FrameID     proto.PageFrameID      `json:"frameId"`
	Type        string                 `json:"type"`
	Disposition string                 `json:"disposition"`
	Timestamp   float64                `json:"timestamp"`
	WallTime    float64                `json:"wallTime"`
	URL         string                 `json:"url"`
	Data        []byte                 `json:"data"`
	DataLength  int                    `json:"dataLength"`
	StatusCode  int                    `json:"statusCode"`
	Headers     map[string]string      `json:"headers"`
	Request     struct {
		URL string `json:"url"`
	} `json:"request"`
	Response struct {
		Opcode      int               `json:"opcode"`
		PayloadData string            `json:"payloadData"`
		Headers     map[string]string `json:"headers"`
	} `json:"response"`
	Name    string                          `json:"name"`
	Payload string                          `json:"payload"`
	Context proto.RuntimeExecutionContextID `json:"executionContextId"`
}

// ParseEvent decodes an event, and returns nil if it is malformed.
func ParseEvent(raw chrome.Event) *Event {
	event := &Event{Session: raw.Session, Method: raw.Method}
	if !raw.As(event) {
		return nil
	}
	return event
}

// ProtoEvent implements proto.Event, for whichever event this is.
func (e *Event) ProtoEvent() string { return e.Method }
