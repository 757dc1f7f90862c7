package recognize

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/program/devtools"
)

// olderWrapper is the function with which older versions of Playwright run every
// script. Its arguments are the utility script, isFunction, returnByValue, the
// source, the number of values, the values, and then the handles.
const olderWrapper = "(utilityScript, ...args) => utilityScript.evaluate(...args)"

// inNewerForm rewrites an older Playwright's script as a newer one writes it, and returns any other as it is.
func inNewerForm(s *script) *script {
	const firstValue = 5
	if !strings.HasPrefix(s.Source, olderWrapper) || len(s.Arguments) < firstValue {
		return s
	}
	firstHandle := firstValue + devtools.Decode[int](s.Arguments[firstValue-1].Value)
	if firstHandle < firstValue || firstHandle > len(s.Arguments) {
		return s
	}
	values := []json.RawMessage{}
	for _, argument := range s.Arguments[firstValue:firstHandle] {
		values = append(values, newerValue(argument.Value))
	}
	newer := *s
	newer.Source = fmt.Sprintf("(utilityScript, ...handles) => utilityScript.evaluate(%s, true, %s, %s, handles)",
		cmp.Or(string(s.Arguments[1].Value), "undefined"), s.Arguments[3].Value, devtools.Encode(values))
	newer.Arguments = slices.Concat(s.Arguments[:1], s.Arguments[firstHandle:])
	return &newer
}

// newerValue converts a list written as {"a": [ITEM…]}, or an object written as {"o": [{"k": KEY, "v": VALUE}…]}.
func newerValue(value json.RawMessage) json.RawMessage {
	older := devtools.Decode[struct {
		List  []json.RawMessage `json:"a"`
		Pairs []struct {
			Key   json.RawMessage `json:"k"`
			Value json.RawMessage `json:"v"`
		} `json:"o"`
	}](value)
	items := []json.RawMessage{json.RawMessage(`"a"`)}
	if older.Pairs != nil {
		items[0] = json.RawMessage(`"o"`)
	} else if older.List == nil {
		return value
	}
	for _, item := range older.List {
		items = append(items, newerValue(item))
	}
	for _, pair := range older.Pairs {
		items = append(items, pair.Key, newerValue(pair.Value))
	}
	return devtools.Encode(items)
}
