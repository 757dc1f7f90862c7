package session_test

import (
	"testing"

	"github.com/tabstep/tabstep/session"
)

func TestAHeadlineNamesThePageItselfOnce(t *testing.T) {
	for want, step := range map[string]session.Step{
		"click the page at (5, 9)": {Action: session.Action{Kind: session.Click, X: new(5), Y: new(9)}, Target: &session.Target{Element: session.Element{Role: "html"}, Selector: "html"}},
		"click the page":           {Action: session.Action{Kind: session.Click, Selector: "body"}, Target: &session.Target{Element: session.Element{Role: "body"}, Selector: "body"}},
		"click canvas":             {Action: session.Action{Kind: session.Click, Target: "E1"}, Target: &session.Target{Element: session.Element{Role: "canvas"}, Selector: "canvas"}},
	} {
		if got := step.Headline(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
