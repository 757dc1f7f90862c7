package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tabstep/tabstep/internal/traffic"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
)

// shownStep is what show --step --json prints. Step is nil for the opening page.
type shownStep struct {
	*session.Step
	Requests []*traffic.Request `json:"requests"`
	Console  []session.Event    `json:"console"`
	// Prompt has an image's media type, and not the image.
	Prompt []session.Part `json:"prompt"`
	Reply  string         `json:"reply,omitempty"`
}

// showStep prints a step or, for nil, what happened while the opening page loaded.
func showStep(ctx context.Context, c console, view *recorder.View, step *session.Step, options showOptions) error {
	var id session.StepID
	if step != nil {
		id = step.ID
	}
	requests, err := traffic.NewLog(view).OfStep(ctx, id)
	if err != nil {
		return err
	}
	if number := int(options.request); number > len(requests) {
		return usagef("step %d has %s, so no request %d", id, plural(len(requests), "request"), number)
	} else if number > 0 {
		return showRequest(c, requests[number-1], options.asJSON)
	}
	events, err := view.Events(ctx, id)
	if err != nil {
		return err
	}
	if options.asJSON {
		shown := shownStep{Step: step, Requests: array(requests), Prompt: []session.Part{}}
		shown.Console = array(slices.DeleteFunc(events, func(event session.Event) bool { return event.Kind != session.EventConsole }))
		if step != nil && step.Turn != 0 {
			turn, err := view.TurnText(ctx, step.Turn)
			if err != nil {
				return err
			}
			shown.Prompt, shown.Reply = array(turn.Sent), turn.Reply
		}
		return printJSON(c.Stdout, shown)
	}
	var text document
	if step != nil {
		describeStepInFull(&text, step)
	} else {
		text.field("Step", "0, the opening page")
	}
	for _, event := range events {
		if event.Kind != session.EventRequest {
			text.field(string(event.Kind), describeEvent(event))
		}
	}
	describeRequests(&text, requests)
	return text.writeTo(c.Stdout)
}

func describeStepInFull(text *document, step *session.Step) {
	actionText := func(action session.Action) string {
		action.Reason = ""
		encoded, _ := json.Marshal(action) // it holds only text and finite numbers
		return string(encoded)
	}
	text.field("Step", fmt.Sprintf("%d, on branch %d: %s", step.ID, step.Branch, step.Headline()))
	text.field("Status", string(step.Status))
	text.field("Decider", string(step.DecidedBy))
	text.field("Action", actionText(step.Action))
	if step.Proposed != nil {
		text.field("Proposed", actionText(*step.Proposed))
	}
	text.field("Told", strings.Join(step.Instructions, "\n"))
	text.field("Reason", step.Reason)
	text.field("Risk", step.Risk)
	text.field("Note", step.Note)
	text.field("Result", step.Result)
	text.field("Changed", fmt.Sprintf("%.2f%% of the pixels", 100*step.Changed))
	text.field("URL", step.URL)
	text.field("Started", describePeriod(step.Started, step.Ended.Add(-step.Held)))
	if step.Held > 0 {
		text.field("Held", step.Held.Round(time.Millisecond).String()+" more, for the operator")
	}
	text.field("Usage", describeUsage(step.Usage))
}

func requestLine(request *traffic.Request) string {
	line := fmt.Sprint(request.Method, " ", request.URL, " ", request.Outcome())
	if facts := request.Facts(); len(facts) > 0 {
		line += " (" + strings.Join(facts, ", ") + ")"
	}
	return line
}

// describeRequests numbers the requests, and gives the start of a failed one's bodies.
func describeRequests(text *document, requests []*traffic.Request) {
	const shownLength = 2000
	for i, request := range requests {
		text.printf("request   %d. %s\n", i+1, requestLine(request))
		if !request.Failed() {
			continue
		}
		for _, section := range request.Sections() {
			if section.Body {
				section.Text = shorten(section.Text, shownLength)
				describeSection(text, "             ", section)
			}
		}
	}
	if len(requests) > 0 {
		text.printf("          --request K prints one with all its headers and bodies\n")
	}
}

func describeSection(text *document, indent string, section traffic.Section) {
	text.printf(indent+"%s:\n", section.Title)
	for line := range strings.Lines(section.Text) {
		text.printf(indent+"  %s\n", strings.TrimRight(line, "\r\n"))
	}
	if section.Remark != "" {
		text.printf(indent+"  (%s)\n", section.Remark)
	}
}

func showRequest(c console, request *traffic.Request, asJSON bool) error {
	if asJSON {
		return printJSON(c.Stdout, request)
	}
	var text document
	text.printf("%s\n", requestLine(request))
	for _, section := range request.Sections() {
		describeSection(&text, "", section)
	}
	if request.Type != traffic.TypeSocket {
		describeSection(&text, "", traffic.Section{Title: "As a command", Text: request.Curl()})
	}
	return text.writeTo(c.Stdout)
}
