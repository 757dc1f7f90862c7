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
	return read, plainError(err)
}

// DecodeKnown is Decode for a vocabulary that gains fields with each release of
// a model. It ignores unknown ones, and takes no input as no arguments.
func DecodeKnown[T any](input json.RawMessage) (T, error) {
	var read T
	if len(input) == 0 {
		return read, nil
	}
	err := json.Unmarshal(input, &read)
	return read, plainError(err)
}

func plainError(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%q cannot be a JSON %s", wrong.Field[strings.LastIndex(wrong.Field, ".")+1:], wrong.Value)
	}
	if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

// KeyList reads keys that are given as a list or as one text. Any other shape is no keys.
func KeyList(value json.RawMessage) []string {
	var keys []string
	if json.Unmarshal(value, &keys) == nil {
		return keys
	}
	var chord string
	if json.Unmarshal(value, &chord) == nil {
		return []string{chord}
	}
	return nil
}
