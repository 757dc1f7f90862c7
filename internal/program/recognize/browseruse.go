package recognize

import (
	"encoding/json"
	"strings"

	"github.com/tabstep/tabstep/session"
)

// browserUse applies only once the library is known, since its scripts carry no mark.
func (r *Recognizer) browserUse(s *script) (Reading, bool) {
	if r.Library.Name != BrowserUse {
		return Reading{}, false
	}
	has := func(text string) bool { return strings.Contains(s.Source, text) }
	this := Element{ObjectID: s.ObjectID}
	switch {
	case s.ObjectID == "":
		// Its evaluate action waits for a promise, and its own reads and overlays do not.
		if s.AwaitPromise && !has("browser-use") {
			return userScript(s.Source), true
		}
	case has("function(targetText)"):
		return act(session.Select, s.text(0), this), true
	case s.Source == "function() { this.click(); }":
		return act(session.Click, "", this), true
	case has("const hasContentEditable"):
		emptying := act(session.Type, "", this)
		emptying.Input, emptying.Progress = Clear, func(json.RawMessage) (Progress, string) { return InputFollows, "" }
		return emptying, true
	case has("const oldValue = this.value;"):
		// A date or a colour is set by a script that has the value in its text.
		_, rest, _ := strings.Cut(s.Source, "nativeInputValueSetter.call(this, ")
		var value string
		if json.NewDecoder(strings.NewReader(rest)).Decode(&value) == nil {
			return fill(value, this, nil), true
		}
	}
	return Reading{}, true
}
