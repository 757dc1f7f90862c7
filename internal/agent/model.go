package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/chat"
	"github.com/tabstep/tabstep/internal/agent/claude"
	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

// NewModel returns the agent for a model. It dials nothing, and an error is the user's to fix.
func NewModel(options Options) (session.Agent, error) {
	provider, settings, err := options.settings()
	if err != nil {
		return nil, err
	}
	var model llm.Model
	if provider == providerAnthropic {
		model, err = claude.New(settings, claude.Options{
			Toolset: options.Toolset, Enable: options.Enable, Disable: options.Disable,
			NoBrowserState: options.NoBrowserState, Keyboard: options.Keyboard,
			Bearer: settings.KeyVariable == tokenVariable, Version: options.env("ANTHROPIC_VERSION"),
		})
	} else {
		model, err = chat.New(settings, options.Observe, options.Coords)
	}
	if err != nil {
		return nil, err
	}
	if options.Verify {
		return verified{model}, nil
	}
	return model, nil
}

func (o Options) settings() (provider string, settings llm.Settings, err error) {
	provider, name, _ := strings.Cut(strings.TrimSpace(o.Model), "/")
	provider = strings.ToLower(provider)
	if name == "" || !slices.Contains([]string{providerOpenAI, providerOllama, providerAnthropic}, provider) {
		return "", settings, fmt.Errorf("unknown model %q; write anthropic/NAME, ollama/NAME or openai/NAME "+
			"(the last, with --base-url, for any compatible server)", o.Model)
	}
	if o.MaxOutputTokens < 0 {
		return "", settings, fmt.Errorf("--max-output-tokens is %d; give a positive number", o.MaxOutputTokens)
	}
	settings = llm.Settings{
		Label: provider + "/" + name, Name: name, Rules: o.SystemPrompt, MaxOutput: o.MaxOutputTokens,
		Upload: o.Upload, JavaScript: o.JavaScript, FirstRetry: o.FirstRetry,
	}
	if settings.Price, err = o.price(settings.Label, name); err != nil {
		return "", settings, err
	}
	err = o.endpoint(provider, &settings)
	return provider, settings, err
}

func (o Options) price(label, name string) (*Price, error) {
	for _, key := range []string{label, name} {
		price, found := o.Prices[key]
		if !found {
			continue
		}
		if lowest := min(price.Input, price.Output, *cmp.Or(price.CacheRead, new(0.0)), *cmp.Or(price.CacheWrite, new(0.0))); !(lowest >= 0) {
			return nil, fmt.Errorf("a price under [prices.%q] in config.toml is below zero; give dollars for a million tokens", key)
		}
		return &price, nil
	}
	if o.NeedPrice {
		return nil, fmt.Errorf("a cost limit needs the price of %s; add [prices.%q] with input and output, "+
			"in dollars for a million tokens, to config.toml, or limit tokens instead", label, label)
	}
	return nil, nil
}
