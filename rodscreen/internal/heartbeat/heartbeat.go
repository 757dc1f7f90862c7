// Package heartbeat recognises the messages that only keep a WebSocket open.
package heartbeat

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// maxBytes is the size past which a message is taken to carry something.
const maxBytes = 200

var (
	// word is a heartbeat's name, with a counter or a time after it.
	word = regexp.MustCompile(`(?i)^[[:punct:]]*(?:(?:pusher|primus):+)?(?:ping|pong|heart[-_ ]?beat|keep[-_ ]?alive|hb|ka)[[:punct:]\s\d]*$`)
	// fixed are those of Engine.IO, Socket.IO 0.9 and SignalR.
	fixed = []string{"2", "3", "2probe", "3probe", "2::", "{\"type\":6}\x1e"}
	// kindKeys are the members of a JSON object that say what kind of message it is.
	kindKeys = []string{"type", "event", "op", "action", "method", "msg", "cmd", "command", "kind", "t"}
)

// Is reports whether a message that a page sends is a heartbeat, by its content
// alone. It errs toward no, since a heartbeat is neither held nor counted as a write.
func Is(payload []byte) bool {
	if len(payload) > maxBytes {
		return false
	}
	text := strings.TrimSpace(string(payload))
	if text == "" || slices.Contains(fixed, text) || word.MatchString(text) {
		return true // STOMP's is a bare line break
	}
	var phoenix []json.RawMessage
	if json.Unmarshal(payload, &phoenix) == nil {
		return len(phoenix) == 5 && string(phoenix[2]) == `"phoenix"` && string(phoenix[3]) == `"heartbeat"`
	}
	var members map[string]json.RawMessage
	return json.Unmarshal(payload, &members) == nil && isObject(members)
}

// isObject wants a member that names a heartbeat, and no other that carries content.
func isObject(members map[string]json.RawMessage) bool {
	named := false
	for key, value := range members {
		switch {
		case slices.Contains(kindKeys, key) && word.Match(value):
			named = true
		case slices.Contains([]string{"id", "ref", "join_ref", "topic", "jsonrpc"}, key):
		case !blank.Match(value):
			return false
		}
	}
	return named
}

// blank is a JSON value that is empty, or only a counter or a time.
var blank = regexp.MustCompile(`^(?:null|\{\s*\}|\[\s*\]|"?[\d.:TZ-]*"?)$`)
