package page

import (
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/session"
)

func (target *Target) handleConsole(event chrome.Event) *session.Event {
	var (
		called proto.RuntimeConsoleAPICalled
		thrown proto.RuntimeExceptionThrown
		level  = "error"
		text   string
		stack  *proto.RuntimeStackTrace
	)
	switch {
	case event.As(&called):
		words := make([]string, len(called.Args))
		for i, argument := range called.Args {
			words[i] = DescribeValue(argument)
		}
		level, text, stack = string(called.Type), strings.Join(words, " "), called.StackTrace
	case event.As(&thrown):
		text, stack = "Uncaught "+DescribeException(thrown.ExceptionDetails), thrown.ExceptionDetails.StackTrace
	default:
		return nil
	}
	c := target.Context
	line := level + ": " + dom.Shorten(text, 2000)
	c.console.add(line)
	if c.trace != nil && level == "error" && !stackHas(stack, backgroundMark) {
		c.trace.errors = append(c.trace.errors, text)
	}
	return &session.Event{Kind: session.EventConsole, Text: line}
}

// TakeConsole returns the console messages since the last call, as text for an agent.
func (c *Context) TakeConsole() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.console.take("console messages")
}
