package computer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// Decode reads the arguments of a call, with errors that a model can act on. It
// refuses unknown fields, because ignoring one might change the action.
func Decode[T any](input json.RawMessage) (T, error) {
	var read T
	decoder := json.NewDecoder(bytes.NewReader(input))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&read)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return read, fmt.Errorf("%q cannot be a JSON %s", wrong.Field[strings.LastIndex(wrong.Field, ".")+1:], wrong.Value)
	}
	if err != nil {
		return read, errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	return read, nil
}
