package recognize

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/tabstep/tabstep/session"
)

// stagehand knows version 3, whose functions are minified: it goes by the
// parts that a minifier keeps.
func stagehand(s *script) (Reading, bool) {
	has := func(text string) bool { return strings.Contains(s.Source, text) }
	this := Element{ObjectID: s.ObjectID}
	switch {
	case has("__stagehandLocatorScripts.fillElementValue.call("):
		return fill(s.text(0), this, func(result json.RawMessage) (Progress, string) {
			if bytes.Contains(result, []byte(`"needsinput"`)) {
				return InputFollows, ""
			}
			return Complete, ""
		}), true
	case has("__stagehand"):
	case s.ObjectID == "" || !strings.HasPrefix(s.Source, "function ") || strings.Contains(s.Source, "\n"):
		return Reading{}, false
	case has("this instanceof HTMLSelectElement") && has("dispatchEvent"):
		return act(session.Select, s.text(0), this), true
	case has(`new MouseEvent("click"`):
		return act(session.Click, "", this), true
	case has(`{try{typeof this.focus=="function"&&this.focus()}catch{}}`):
		return focus(this, undefinedResult), true
	case has(`behavior:"smooth"`):
		return act(session.JavaScript, "scroll the element to "+s.text(0), this), true
	case has("new DataTransfer"):
		return act(session.JavaScript, "element.files = […]", this), true
	case !has("try{"):
		return Reading{}, false
	}
	return Reading{}, true
}
