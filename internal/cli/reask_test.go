package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/agent/modeltest"
	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/internal/program/modelproxy"
	"github.com/tabstep/tabstep/internal/reask"
	"github.com/tabstep/tabstep/internal/runtest"
	"github.com/tabstep/tabstep/session"
)

func TestReaskGroupsAnswersAndLeavesTheRunAlone(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.write("data/config.toml", "[prices.m]\ninput = 1\noutput = 20")
	follow, answers := modeltest.Follow(modeltest.Move{Action: "type", Name: "Text", Value: "hi"}, modeltest.Move{Action: "click", Name: "Submit"}), []string(nil)
	model := modeltest.NewChat(t, func(prompt modeltest.Prompt) (completion modeltest.Completion) {
		if len(answers) == 0 {
			return follow(prompt)
		}
		completion.Content, answers = answers[0], answers[1:]
		return completion
	})
	s.ok("run", "Greet", "--backend", "fake", "--model", "openai/m", "--base-url", model.URL, "--approve", "none", "--system-prompt", s.write("old.txt", "Be brief."))
	recorded, then := s.ok("show", "last", "--json"), model.Requests()[1]

	wantText(t, s.ok("reask", "last", "--step", "2"), `1× click button "Submit"  (as then)`, "$0.0020")
	if again := model.Requests()[3]; again.System != then.System || again.Text != then.Text || len(again.Images) != 1 {
		t.Errorf("the prompt differs from the recorded one:\n%s\n%s", again.Text, then.Text)
	}
	answers = []string{
		`{"reason":"by ref","action":"click","target":"E1"}`, `{"reason":"enough","action":"done","value":"a"}`, `{"reason":"by name","action":"click","name":"Submit"}`,
	}
	report := fromJSON[reask.Report](t, s.ok("reask", "last", "--step", "2", "--times", "3", "--json", "--system-prompt", s.write("new.txt", "Be bold.")))
	if first := report.Proposals[0]; len(report.Proposals) != 2 || first.Count != 2 || !first.AsRecorded || len(first.Reasons) != 2 || report.Usage.Tokens() != 3150 {
		t.Errorf("%+v", report)
	}
	if system := model.Requests()[4].System; !strings.Contains(system, "Be bold.") || strings.Contains(system, "Be brief.") {
		t.Error(system)
	}

	s.env["EDITOR"] = "sed -i.old s/^Greet$/Welcome/"
	s.ok("reask", "last", "--step", "2", "--edit")
	if sent := model.Requests(); len(sent) != 8 || sent[7].Text != strings.Replace(then.Text, "Greet", "Welcome", 1) {
		t.Errorf("%d calls, the last with:\n%s", len(sent), sent[len(sent)-1].Text)
	}
	s.env["EDITOR"] = "sed -i.old /=====.user/d"
	wantText(t, s.start("reask", "last", "--step", "2", "--edit").exits(exitUsage).stderr.String(), "has lost the line")
	if s.ok("show", "last", "--json") != recorded {
		t.Error("the run has changed")
	}
}

func TestReaskPutsAScriptsStepToClaude(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.ok(s.onFake(greeting, "--approve", "none")...)
	wantText(t, s.start("reask", "last", "--step", "2").exits(exitUsage).stderr.String(), "--model")
	claude := modeltest.NewMessages(t, func(modeltest.Conversation) modeltest.Message { return modeltest.Message{Text: "It is done."} })
	s.env["ANTHROPIC_API_KEY"], s.env["EDITOR"] = modeltest.Key, "sed -i.old s/hello/goodbye/"
	wantText(t, s.ok("reask", "last", "--step", "2", "--times", "2", "--edit", "--model", "anthropic/m", "--base-url", claude.URL), "2× done")
	wantText(t, fmt.Sprint(claude.Requests()[1]), "goodbye")
}

func TestReaskSendsAProgramsCallAgainWithoutItsSecrets(t *testing.T) {
	t.Parallel()
	s, run := newShell(t), runtest.Sample("run1")
	run.Run.Agent, run.Secrets = "exec", []session.Secret{{Name: "PIN", Value: "open sesame"}}
	turn := run.Turns[0]
	turn.Model, turn.Reply, turn.Sent = "openai/old", `{"thinking":"a","action":[{"click":3}]}`, []session.Part{{Role: "user", Text: "Say {{PIN}}"}}
	turn.Wire = []byte(plainjson.Text(modelproxy.Wire{API: modelproxy.ChatCompletions, Path: "/chat/completions", Body: []byte(
		`{"model":"old","stream":true,"temperature":0.9,"max_tokens":77,"messages":[{"role":"system","content":"Answer in JSON."},{"role":"user","content":"Say open sesame"}]}`)}))
	s.store(run)
	model := modeltest.NewChat(t, func(modeltest.Prompt) modeltest.Completion {
		return modeltest.Completion{Content: `{"thinking": "b", "action": [{"click": 3}]}`}
	})
	wantText(t, s.ok("reask", "run1", "--step", "1", "--model", "openai/new", "--base-url", model.URL), `1× {"action":[{"click":3}]}  (as then)`)
	if sent := model.Requests()[0]; sent.Model != "new" || *sent.Temperature != 0.9 || !strings.Contains(sent.Text, "Say {{PIN}}") {
		t.Errorf("%+v", sent)
	}
	claude := modeltest.NewMessages(t, func(modeltest.Conversation) modeltest.Message {
		return modeltest.Message{Text: `{"action":[{"click":4}]}`}
	})
	s.env["ANTHROPIC_API_KEY"] = modeltest.Key
	wantText(t, s.ok("reask", "run1", "--step", "1", "--model", "anthropic/m", "--base-url", claude.URL), "1× {\"action\":[{\"click\":4}]}\n")
}
