package html

import (
	"fmt"
	"html/template"
	"slices"
	"strings"
	"time"

	"github.com/tabstep/tabstep/internal/money"
	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/internal/prompt"
	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
)

// wording returns the templates' functions. Text from a page or a model goes
// through line or text, since a browser obeys bidi characters too.
func wording() template.FuncMap {
	return template.FuncMap{
		"line":     safetext.Line,
		"text":     safetext.Block,
		"words":    func(status any) string { return strings.ReplaceAll(fmt.Sprint(status), "_", " ") },
		"json":     asJSON,
		"took":     took,
		"percent":  func(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) },
		"cost":     money.Cost,
		"isImage":  prompt.IsImage,
		"sign":     sign,
		"describe": describe,
		"notable":  func(events []session.Event) []session.Event { return filter(events, true) },
		"routine":  func(events []session.Event) []session.Event { return filter(events, false) },
	}
}

func asJSON(action session.Action) string {
	action.Reason = ""
	return safetext.Line(plainjson.Text(action))
}

func took(from, to time.Time) string {
	if from.IsZero() || to.Before(from) {
		return ""
	}
	if to.Sub(from) < time.Minute {
		return to.Sub(from).Round(time.Millisecond).String()
	}
	return to.Sub(from).Round(time.Second).String()
}

func sign(status session.Status) string {
	switch status {
	case session.OK:
		return "✓"
	case session.Failed, session.Vetoed, session.Blocked:
		return "✗"
	case session.Unknown:
		return "?"
	}
	return "–"
}

// filter returns the events that a reader should not have to unfold, or the others.
func filter(events []session.Event, notable bool) []session.Event {
	return slices.DeleteFunc(slices.Clone(events), func(event session.Event) bool {
		routine := event.Kind == session.EventConsole || event.Kind == session.EventOperator
		return routine == notable || event.Kind == session.EventRequest // those are listed apart
	})
}

func describe(event session.Event) string {
	facts := []string{event.Method, event.URL, event.Text}
	if event.Status != 0 {
		facts = append(facts, fmt.Sprintf("→ %d", event.Status))
	}
	if event.Download != nil {
		facts = append(facts, event.Download.Name, event.Download.State)
	}
	return safetext.Block(strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), " "))
}
