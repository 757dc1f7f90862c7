package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tabstep/tabstep/internal/agent"
	"github.com/tabstep/tabstep/internal/textfile"
	"github.com/tabstep/tabstep/session"
)

const scriptAgent = "script"

// actor is an agent with its name, and what it suggests where the user is silent.
type actor struct {
	session.Agent
	name     string
	task     string
	url      string
	viewport viewport
}

// namesActor reports whether the command line itself names a script or a model.
func (s *settings) namesActor() bool { return s.Script != "" || s.given("model") }

// actor loads the script or the model that s names. Its errors are bad usage.
func (a *app) actor(s *settings) (actor, error) {
	switch {
	case s.Script != "" && s.given("model"):
		return actor{}, usagef("--script and --model both say who acts; give one of them")
	case s.Script != "":
		script, err := agent.LoadScript(s.Script)
		if err != nil {
			return actor{}, badUsage(err)
		}
		task := cmp.Or(script.Title, filepath.Base(s.Script))
		return actor{script, scriptAgent, task, script.URL, viewport{script.Width, script.Height}}, nil
	case s.Model != "":
		model, err := a.newModel(s, s.Model)
		return actor{Agent: model, name: s.Model}, badUsage(err)
	}
	return actor{}, usagef("nobody is there to act; give --model PROVIDER/NAME or --script FILE, or try `tabstep demo`")
}

// newModel makes the named model. It dials nothing.
func (a *app) newModel(s *settings, name string) (session.Agent, error) {
	options := agent.Options{
		Model: name, BaseURL: s.baseURLFor(name), Getenv: a.Getenv, Verify: s.Verify, MaxOutputTokens: int(s.MaxOutputTokens),
		Prices: s.Prices, NeedPrice: s.MaxCost > 0 || s.MaxDayCost > 0,
		Upload: s.UploadDir != "", JavaScript: s.JavaScript,
		Observe: s.Observe.word, Coords: s.Coords.word,
		Toolset: s.Toolset.word, Enable: s.EnableMember, Disable: s.DisableMember,
		NoBrowserState: s.NoBrowserState, Keyboard: s.AllowKeyboard,
	}
	if s.SystemPrompt != "" {
		var err error
		if options.SystemPrompt, err = textfile.Read(s.SystemPrompt, maxTextFile); err != nil {
			return nil, fmt.Errorf("--system-prompt needs a text file that can be read: %w", err)
		}
	}
	return agent.NewModel(options)
}

// baseURLFor keeps one provider's key from the server that was named for another.
func (s *settings) baseURLFor(model string) string {
	if provider(model) != provider(cmp.Or(s.baseURLModel, s.Model, model)) {
		return ""
	}
	return s.BaseURL
}

func provider(model string) string {
	name, _, _ := strings.Cut(strings.ToLower(model), "/")
	return name
}

// idleAgent ends a run as soon as its page is open.
type idleAgent struct{}

func (idleAgent) Next(context.Context, session.Situation) (*session.Turn, error) {
	return nil, session.ErrFinished
}
