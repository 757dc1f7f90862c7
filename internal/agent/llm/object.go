package llm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// SplitThinking separates a reply's answer from the <think> block before it,
// whose opening tag may be missing. A block that is never closed leaves no answer.
func SplitThinking(reply string) (thinking, answer string) {
	reply = strings.TrimSpace(reply)
	if json.Valid([]byte(reply)) {
		return "", reply
	}
	if end := strings.LastIndex(reply, "</think>"); end >= 0 {
		thinking, reply = reply[:end], reply[end+len("</think>"):]
	}
	answer, unfinished, _ := strings.Cut(reply, "<think>")
	return strings.TrimSpace(strings.TrimPrefix(thinking, "<think>") + unfinished), strings.TrimSpace(answer)
}

// ErrNoObject is returned for an answer with no JSON object in it.
var ErrNoObject = errors.New("the reply holds no JSON object")

// objectStart passes over braces in prose, such as a secret's {{NAME}}.
var objectStart = regexp.MustCompile(`\{\s*("|'|\w+\s*:)`)

// FindObject returns the members of the one JSON object in an answer, which
// may stand in a code fence or in prose. Their names are in lower case. It
// never takes a part of a broken object, and never chooses between two.
func FindObject(answer string) (map[string]json.RawMessage, error) {
	var found json.RawMessage
	for {
		start := objectStart.FindStringIndex(answer)
		if start == nil {
			break
		}
		var object json.RawMessage
		decoder := json.NewDecoder(strings.NewReader(answer[start[0]:]))
		if err := decoder.Decode(&object); err != nil {
			return nil, fmt.Errorf("the reply is not valid JSON: %w", err)
		}
		if found != nil && !bytes.Equal(found, object) {
			return nil, errors.New("the reply holds several JSON objects; give exactly one")
		}
		found, answer = object, answer[start[0]+int(decoder.InputOffset()):]
	}
	if found == nil {
		return nil, ErrNoObject
	}
	return members(found)
}

func members(object json.RawMessage) (map[string]json.RawMessage, error) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if _, err := decoder.Token(); err != nil {
		return nil, err
	}
	found := map[string]json.RawMessage{}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return nil, err
		}
		name := strings.ToLower(strings.TrimSpace(fmt.Sprint(token)))
		if earlier, twice := found[name]; twice && !bytes.Equal(earlier, value) {
			return nil, fmt.Errorf("%q is given twice; keep one", name)
		}
		found[name] = value
	}
	return found, nil
}
