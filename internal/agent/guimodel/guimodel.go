// Package guimodel drives the open models that are trained to use a screen, in
// their own syntax and coordinates, through any Chat Completions server. They get
// unmarked screenshots and no forced schema, which would suppress that syntax.
package guimodel

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/chat"
	"github.com/tabstep/tabstep/internal/agent/computer"
	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/session"
)

// family is the syntax of the models whose name matches pattern.
type family struct {
	name    string
	pattern *regexp.Regexp
	guide   func(llm.Space) string
	// read fills in the reply from the model's answer.
	read func(reply *computer.Reply, answer string, pointer *computer.Pointer) error
}

// families lists Qwen last, since the others are tuned from it and may be named after it too.
func families() []family {
	return []family{
		{"UI-TARS", regexp.MustCompile(`ui[-_]?tars`), tarsGuide, readTARS},
		{"Fara", regexp.MustCompile(`fara[-_]?1[._-]?5`), fara15().guide, fara15().read},
		{"Fara", regexp.MustCompile(`fara([-_:.\d]|$)`), fara().guide, fara().read},
		{"Holo", regexp.MustCompile(`holo([-_:.\d]|$)`), holoGuide, readHolo},
		{"Qwen-VL", regexp.MustCompile(`qwen.*vl|qwen[-_]?3[._][5-9]`), qwen().guide, qwen().read},
	}
}

func familyOf(model string) (found family, known bool) {
	for _, each := range families() {
		if each.pattern.MatchString(strings.ToLower(model)) {
			return each, true
		}
	}
	return family{}, false
}

// Knows reports whether the model's name is that of a family.
func Knows(model string) bool {
	_, known := familyOf(model)
	return known
}

// New returns the agent for a model's family. coords is --coords, or empty for the family's own.
func New(settings llm.Settings, coords string) (*computer.Agent, error) {
	chosen, known := familyOf(settings.Name)
	if !known {
		var names []string
		for _, each := range families() {
			names = append(names, each.name)
		}
		return nil, fmt.Errorf("--toolset native knows no interface for %s; leave it out, or serve the model under a name that has its family in it: %s",
			settings.Label, strings.Join(slices.Compact(names), ", "))
	}
	scale, err := chat.Scale(settings.Name, coords)
	if err != nil {
		return nil, err
	}
	// The limits fit a context of 16,384 tokens, which is what local servers are often given.
	profile := computer.Profile{Guide: chosen.guide, Scale: scale, MaxImages: 3, KeptImages: 3, MaxTokens: 12_000}
	return computer.NewAgent(settings, protocol{chat.NewClient(settings), chosen}, profile), nil
}

// temperature is as near to zero as servers take it, since a point must not be sampled.
const temperature = 0.01

type protocol struct {
	client *chat.Client
	family family
}

// Send implements [computer.Protocol].
func (p protocol) Send(ctx context.Context, request computer.Request) (computer.Reply, error) {
	var turn session.Turn
	answered, err := p.client.Complete(ctx, &turn, chat.Request{
		Parts: messages(request), MaxOutput: request.MaxOutput, Temperature: temperature, Report: request.Report,
	})
	reply := computer.Reply{Usage: turn.Usage, Transcript: turn.Reply, Thinking: answered.Thinking, Cut: answered.Cut}
	if errors.Is(err, chat.ErrNoImages) {
		err = errors.New("this model takes no images, which --toolset native needs; give the server the model's vision part " +
			"(--mmproj for llama.cpp), or leave out --toolset native")
	}
	if err != nil {
		return reply, err
	}
	answer := answered.Answer
	if request.Pointer == nil {
		reply.Text = answer
		return reply, nil
	}
	for _, call := range answered.ToolCalls { // as the model wrote it, before the server took it out
		answer += "\n<tool_call>\n" + `{"name": ` + plainjson.Text(call.Name) + `, "arguments": ` + call.Arguments + "}\n</tool_call>"
	}
	answer = strings.TrimSpace(answer)
	reply.Raw = json.RawMessage(plainjson.Text(llm.Clip(answer, maxKeptAnswer)))
	if err := p.family.read(&reply, answer, request.Pointer); err != nil {
		reply.Problem = computer.UnusableReply(err.Error())
	}
	return reply, nil
}

// maxKeptAnswer keeps one rambling reply from filling a small context.
const maxKeptAnswer = 4000

// messages alternates the roles strictly, as chat templates demand.
func messages(request computer.Request) []session.Part {
	parts := []session.Part{{Role: llm.System, Text: request.System}}
	for i, exchange := range request.Exchanges {
		var text string
		for _, result := range exchange.Results {
			text = llm.Paragraphs(text, result.Text)
		}
		parts = append(parts, session.Part{Role: llm.User, Text: cmp.Or(llm.Paragraphs(text, exchange.Text), "Go on with the task.")})
		if exchange.Image != nil {
			parts = append(parts, llm.ImagePart(exchange.Image))
		}
		if i < len(request.Exchanges)-1 {
			var answer string
			_ = json.Unmarshal(exchange.Reply, &answer) // a reply that was cut off is not kept
			parts = append(parts, session.Part{Role: llm.Assistant, Text: cmp.Or(answer, "(no answer)")})
		}
	}
	return parts
}
