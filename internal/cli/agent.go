package cli

import (
	"cmp"
	"time"

	"github.com/tabstep/tabstep/internal/agent"
	"github.com/tabstep/tabstep/internal/launch"
	"github.com/tabstep/tabstep/session"
)

// namesAgent reports whether the command line itself names a script or a model.
func (s *settings) namesAgent() bool { return s.Script != "" || s.given("model") }

// agent loads the script or the model that s names. Its errors are bad usage.
func (pl planner) agent(s *settings) (launch.Agent, error) {
	switch {
	case s.Script != "" && s.given("model"):
		return launch.Agent{}, usagef("--script and --model cannot be used together; give one of them")
	case s.Script != "":
		script, err := launch.LoadScript(s.Script)
		return script, badUsage(err)
	case s.Model != "":
		model, err := pl.newModel(s, s.Model)
		return launch.Agent{Agent: model, Name: s.Model}, badUsage(err)
	}
	return launch.Agent{}, usagef("no agent: give --model PROVIDER/NAME or --script FILE, or try `tabstep demo`")
}

// newModel makes the named model. It dials nothing.
func (pl planner) newModel(s *settings, name string) (session.Agent, error) {
	options, err := pl.modelOptions(s, name)
	if err != nil {
		return nil, err
	}
	return agent.NewModel(options)
}

func (pl planner) modelOptions(s *settings, name string) (options agent.Options, err error) {
	options = agent.Options{
		Model: name, BaseURL: s.baseURLFor(name), Getenv: pl.getenv, Verify: s.Verify, MaxOutputTokens: int(s.MaxOutputTokens),
		ReasoningEffort: s.ReasoningEffort.word, Timeout: time.Duration(s.ModelTimeout),
		Prices: s.Prices, NeedPrice: s.MaxCost > 0 || s.MaxDayCost > 0,
		Upload: s.UploadDir != "", JavaScript: s.JavaScript,
		Observe: s.Observe.word, Coords: s.Coords.word,
		Toolset: s.Toolset.word, Enable: s.EnableMember, Disable: s.DisableMember,
		NoBrowserState: s.NoBrowserState, Keyboard: s.AllowKeyboard,
	}
	options.SystemPrompt, err = s.systemPrompt()
	return options, err
}

// baseURLFor returns --base-url only for the provider that it was set for, so
// that no key is sent to another provider's server.
func (s *settings) baseURLFor(model string) string {
	if launch.Provider(model) != launch.Provider(cmp.Or(s.baseURLModel, s.Model, model)) {
		return ""
	}
	return s.BaseURL
}
