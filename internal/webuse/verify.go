package webuse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/session"
)

func (s *Server) verify(ctx context.Context, r *servedRun, c *call) (answer, error) {
	checks := []session.Check{{Kind: session.CheckText, Want: c.Text}, {Kind: session.CheckURL, Want: c.URL}}
	checks = slices.DeleteFunc(checks, func(check session.Check) bool { return check.Want == "" })
	ctx, cancel := context.WithTimeout(ctx, s.options.Patience)
	defer cancel()
	text, passed := "", true
	for _, check := range checks {
		if r.open != nil && r.now().State == session.StateActing {
			return answer{}, fmt.Errorf("the page cannot be read while action %s is under way; wait for it first", r.open.ID)
		}
		check, err := r.check(ctx, check)
		if err != nil {
			return answer{}, fmt.Errorf("the page could not be checked: %w", err)
		}
		text, passed = paragraphs(text, describeCheck(check)), passed && check.Passed
	}
	return answer{text: text, structured: func(text string) any {
		return struct {
			Verified bool   `json:"verified"`
			Message  string `json:"message"`
		}{passed, text}
	}}, nil
}

func describeCheck(check session.Check) string {
	subject := map[session.CheckKind]string{session.CheckText: "the page's text", session.CheckURL: "the page's URL"}[check.Kind]
	if check.Passed {
		return fmt.Sprintf("Yes: %s contains %q.", subject, check.Want)
	}
	return fmt.Sprintf("No: %s does not contain %q. %s", subject, check.Want, check.Detail)
}

// check reads the live page. A frozen one, as after a stop or a rewind, cannot
// be asked, but neither can it change: its newest frame answers where it can.
func (r *servedRun) check(ctx context.Context, check session.Check) (session.Check, error) {
	result, err := r.run.Check(ctx, check)
	now := r.now()
	if err == nil || now.ended || !now.halted() {
		return result, err
	}
	frame, _ := r.frame(ctx, now.Frame) // The first error says more.
	switch {
	case frame == nil:
		return result, err
	case check.Kind == session.CheckURL:
		check.Passed, check.Detail = strings.Contains(frame.URL, check.Want), "It is "+frame.URL
	case strings.Contains(frame.VisibleText(), check.Want):
		check.Passed = true
	default:
		return result, fmt.Errorf("the text is not in view, and %w", err)
	}
	return check, nil
}
