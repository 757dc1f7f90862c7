package browseruse

import (
	"regexp"
	"strings"

	"github.com/tabstep/tabstep/internal/formats/foreign"
	"github.com/tabstep/tabstep/session"
)

var (
	// sensitivePattern matches browser-use's own stand-in for a secret.
	sensitivePattern = regexp.MustCompile(`<secret>(.*?)</secret>`)
	// keyPattern matches what send_keys takes as a key, not as text.
	keyPattern = regexp.MustCompile(`(?i)^(?:(?:Control|Ctrl|Shift|Alt|Meta|ControlOrMeta)\+.+|Enter|Tab|Escape|Backspace|Delete|Home|End|Page(?:Up|Down)|Arrow\w+)$`)
)

// typist follows the focus, to mask what is typed into password fields.
type typist struct {
	run        *foreign.Builder
	inPassword bool
}

func (t *typist) mask(step *session.Step) {
	action := &step.Action
	if step.Target != nil || !action.Place().IsZero() || action.Kind == session.Navigate {
		t.inPassword = step.Target != nil && step.Target.Password
	}
	isKey := action.Kind == session.Press && keyPattern.MatchString(action.Value)
	switch {
	case action.Kind != session.Type && action.Kind != session.Press:
	case isKey:
		t.inPassword = t.inPassword && !strings.HasSuffix(action.Value, "Tab")
	case t.inPassword && sensitivePattern.ReplaceAllString(action.Value, "") != "":
		action.Value = t.run.Password(action.Value)
	default:
		action.Value = sensitivePattern.ReplaceAllString(action.Value, "{{$1}}")
	}
}
