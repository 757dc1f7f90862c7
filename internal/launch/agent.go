package launch

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/assets"
	"github.com/tabstep/tabstep/internal/agent"
	"github.com/tabstep/tabstep/session"
)

// The names under which agents that are not models are recorded.
const (
	ScriptAgent = "script"
	DemoAgent   = "scripted demo"
	MCPAgent    = "mcp"
)

// Agent is a session's agent with its name, and the defaults that it brings for
// settings that the user left out.
type Agent struct {
	session.Agent
	Name          string
	Task, URL     string
	Width, Height int
	Device        session.BrowserSettings
}

// IsModel reports whether an agent's name is that of a model, PROVIDER/NAME.
func IsModel(name string) bool { return strings.Contains(name, "/") }

// Provider returns the first part of a model's name.
func Provider(model string) string {
	name, _, _ := strings.Cut(strings.ToLower(model), "/")
	return name
}

// LoadScript returns the agent that plays a script file.
func LoadScript(path string) (Agent, error) {
	script, err := agent.LoadScript(path)
	if err != nil {
		return Agent{}, err
	}
	return Agent{script, ScriptAgent, cmp.Or(script.Title, filepath.Base(path)), script.URL, script.Width, script.Height, script.Device}, nil
}

// Demo returns the built-in agent for a backend.
func Demo(backend string) (Agent, error) {
	script, task, err := demoScript(backend)
	return Agent{Agent: script, Name: DemoAgent, Task: task}, err
}

func demoScript(backend string) (script *agent.Script, task string, err error) {
	text, task := assets.DemoScript(), assets.DemoTask
	if backend == BackendFake {
		text, task = assets.SyntheticScript(), assets.SyntheticTask
	}
	script, err = agent.ParseScript("the demo script", text)
	return script, task, err
}

// RecordedAgent returns an agent that offers a stored branch's steps again, starting with from.
func RecordedAgent(stored *session.Recording, from *session.Step, branch session.BranchID) (Agent, error) {
	if cmp.Or(stored.OnBranch(branch).Agent, stored.Agent) == DemoAgent {
		if rest, found := demoFrom(stored.Backend, from); found {
			return rest, nil
		}
	}
	var actions []session.Action
	var answers agent.Answers
	for _, step := range stored.Path(stored.Tip(branch)) {
		kind := step.Action.Kind
		ran := !step.Started.IsZero() || kind == session.Done || (kind == session.Ask || kind == session.Fail) && step.Status.Succeeded()
		offered := step.ID == from.ID || step.ID > from.ID && ran
		if offered {
			actions = append(actions, answers.Numbered(step.Action))
		}
		if offered || step.ID < from.ID && agent.WasAsked(step) {
			answers.Add(step)
		}
	}
	data, err := json.Marshal(actions)
	if err != nil {
		return Agent{}, err
	}
	script, err := agent.ParseScript("the recorded steps", data)
	return Agent{Agent: script, Name: ScriptAgent}, err
}

// demoFrom returns the demo's agent from the action that became step on.
func demoFrom(backend string, step *session.Step) (rest Agent, found bool) {
	script, _, err := demoScript(backend)
	if err != nil {
		return Agent{}, false
	}
	at := slices.IndexFunc(script.Actions, func(action session.Action) bool { return action.Reason == step.Reason })
	if at < 0 {
		return Agent{}, false
	}
	script.Actions = script.Actions[at:]
	return Agent{Agent: script, Name: DemoAgent}, true
}

// IdleAgent ends a run as soon as its page is open.
type IdleAgent struct{}

// Next implements [session.Agent].
func (IdleAgent) Next(context.Context, session.Situation) (*session.Turn, error) {
	return nil, session.ErrFinished
}
