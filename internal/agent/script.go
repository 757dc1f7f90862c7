// Package agent makes the agents that a run can be given: a script of actions,
// or a model behind a Chat Completions or Messages endpoint.
package agent

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tabstep/tabstep/internal/textfile"
	"github.com/tabstep/tabstep/session"
)

// Script is an agent that offers a fixed list of actions, one a turn. It finds
// its place from the path, so one Script may serve many runs at once.
type Script struct {
	Actions []session.Action
	// Title, URL, Width, Height and Device stand in for a task, a start URL, a
	// viewport and a device that the user did not give. An exported script has
	// the URL, and a Chrome DevTools Recorder file may have them all.
	Title         string
	URL           string
	Width, Height int
	Device        session.BrowserSettings

	// adapt holds, by index, what settles an action once its page is known.
	adapt map[int]adapter
	// prefix marks the steps that this very Script proposed, so that a fork's
	// script does not count those of the script that made the recording.
	prefix string
}

// adapter returns the action as it fits the page, or false if it is not needed there.
type adapter func(session.Action, *session.Frame) (session.Action, bool)

// LoadScript reads a script file. An error is the user's to fix, and names the line.
func LoadScript(path string) (*Script, error) {
	text, err := textfile.Load("script", path)
	if err != nil {
		return nil, err
	}
	return ParseScript(path, []byte(text))
}

// ParseScript reads a JSON array of actions, one action a line, or a Chrome
// DevTools Recorder file. name stands for the file in errors.
func ParseScript(name string, data []byte) (*Script, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	script, err := parseScript(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	script.prefix = "script-" + strings.ToLower(rand.Text()[:8]) + "#"
	return script, nil
}

// Next offers the action after the last one that was settled on the path.
func (s *Script) Next(_ context.Context, situation session.Situation) (*session.Turn, error) {
	for next := s.position(situation.Path); next < len(s.Actions); next++ {
		action, needed := s.Actions[next], true
		if adapt := s.adapt[next]; adapt != nil {
			action, needed = adapt(action, situation.Frame)
		}
		if needed {
			proposal := session.Proposal{Action: action, Call: s.prefix + strconv.Itoa(next)}
			return &session.Turn{Proposals: []session.Proposal{withAnswers(proposal, situation.Path)}}, nil
		}
	}
	return nil, session.ErrFinished
}

func (s *Script) position(path []*session.Step) int {
	for _, step := range slices.Backward(path) {
		number, ours := strings.CutPrefix(step.Call, s.prefix)
		index, err := strconv.Atoi(number)
		if !ours || err != nil {
			continue
		}
		// The operator withdraws a step by stopping, taking over or asking
		// again. None of those is a verdict on the action.
		if step.Status == session.Withdrawn && step.DecidedBy == session.ByOperator {
			return index
		}
		return index + 1
	}
	return 0
}
