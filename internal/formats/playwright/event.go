package playwright

import (
	"cmp"
	"encoding/json"
	"errors"

	"github.com/tabstep/tabstep/internal/tapeformat"
)

// event is a line of a .trace or .network file, in any version. Times are
// milliseconds on the file's own clock, but for those named wall.
type event struct {
	Type string

	Version       int
	Title         string
	MonotonicTime float64
	WallTime      float64
	Options       struct{ Viewport size }

	CallID, StepID, ParentID, PageID string
	Class, Method, APIName           string
	StartTime, EndTime, Time         float64
	Params, Result                   json.RawMessage
	Error                            *failure
	Point                            *point
	Box                              *rectangle
	Log                              []string
	Message                          string

	MessageType, Text string
	Initializer       consoleMessage

	SHA1, File                   string
	Width, Height                float64
	Timestamp, FrameSwapWallTime float64

	Snapshot snapshot

	// Metadata holds the call or event in version 3, with its class as its Type.
	Metadata *event
	ID       string
	Internal bool
}

type size struct{ Width, Height float64 }

type point struct{ X, Y float64 }

type rectangle struct {
	point
	size
}

type consoleMessage struct{ Type, Text string }

// failure is an error, which version 3 and page errors wrap once more.
type failure struct {
	Message string
	Error   *struct{ Message string }
}

func (f *failure) text() string {
	if f.Error != nil {
		return cmp.Or(f.Error.Message, "failed")
	}
	return cmp.Or(f.Message, "failed")
}

// snapshot is a page's DOM, or a request in HAR form.
type snapshot struct {
	CallID, Phase, SnapshotName string
	PageID, FrameURL            string
	IsMainFrame                 bool
	Timestamp                   float64
	HTML                        json.RawMessage

	MonotonicTime float64 `json:"_monotonicTime"`
	Time          float64
	ResourceType  string `json:"_resourceType"`
	Request       struct {
		Method, URL string
		Headers     []tapeformat.Header
		PostData    content
	}
	Response struct {
		Status      int
		StatusText  string
		FailureText string `json:"_failureText"`
		Headers     []tapeformat.Header
		Content     content
	}
}

// decode fills in what fits. Playwright uses one name for values of several
// types, so a field of an unexpected type is not an error.
func decode[Shape any](data []byte) (Shape, error) {
	var shape Shape
	err := json.Unmarshal(data, &shape)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
		err = nil
	}
	return shape, err
}

// part decodes a piece of a line that is already known to be JSON, or absent.
func part[Shape any](data json.RawMessage) Shape {
	shape, _ := decode[Shape](data)
	return shape
}

// modern rewrites a version 3 event in the later form.
func (e event) modern() event {
	if e.Metadata == nil {
		return e
	}
	inner := *e.Metadata
	inner.Class, inner.Type, inner.CallID, inner.Time = inner.Type, e.Type, inner.ID, inner.StartTime
	return inner
}
