package playwright

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
)

// serialized is a JavaScript value as Playwright sends it: one field is set.
type serialized struct {
	S       *string
	N, B    json.RawMessage
	V, D, U string
	A       []serialized
	O       []struct {
		K string
		V serialized
	}
}

// spell writes a call's result as JavaScript would, or else as it was recorded.
func spell(result json.RawMessage) string {
	return cmp.Or(part[serialized](result).spell(0), string(result))
}

func (v serialized) spell(depth int) string {
	const deepest = 8
	var members []string
	switch {
	case depth > deepest:
		return "…"
	case v.S != nil:
		return strconv.Quote(*v.S)
	case v.A != nil:
		for _, item := range v.A {
			members = append(members, item.spell(depth+1))
		}
		return "[" + strings.Join(members, ", ") + "]"
	case v.O != nil:
		for _, member := range v.O {
			members = append(members, member.K+": "+member.V.spell(depth+1))
		}
		return "{" + strings.Join(members, ", ") + "}"
	}
	return cmp.Or(string(v.N), string(v.B), v.V, v.D, v.U)
}
