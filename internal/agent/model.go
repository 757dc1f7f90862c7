package agent

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

// NewModel returns the agent for a model. It dials nothing, and an error is the user's to fix.
func NewModel(options Options) (session.Agent, error) {
	model, err := NewBareModel(options)
	if err != nil {
		return nil, err
	}
	if options.Verify {
		return verified{model}, nil
	}
	return model, nil
}

// NewBareModel is [NewModel] without Verify, for a caller that also asks single questions.
func NewBareModel(options Options) (llm.Model, error) {
	provider, settings, err := options.settings()
	if err != nil {
		return nil, err
	}
	return provider.newModel(settings, options)
}

func (o Options) settings() (provider Provider, settings llm.Settings, err error) {
	_, name, _ := strings.Cut(strings.TrimSpace(o.Model), "/")
	provider, known := ProviderOf(o.Model)
	if name == "" || !known {
		return provider, settings, fmt.Errorf("unknown model %q; write %s (the last, with --base-url, for any compatible server)", o.Model, ModelForms())
	}
	if o.MaxOutputTokens < 0 {
		return provider, settings, fmt.Errorf("--max-output-tokens is %d; give a positive number", o.MaxOutputTokens)
	}
	settings = llm.Settings{
		Label: provider.Name + "/" + name, Name: name, Rules: o.SystemPrompt, Transport: o.Transport, MaxOutput: o.MaxOutputTokens,
		Upload: o.Upload, JavaScript: o.JavaScript, FirstRetry: o.FirstRetry, Effort: o.ReasoningEffort, ReplyTimeout: o.Timeout,
	}
	if settings.Price, err = o.Price(settings.Label, name); err != nil {
		return provider, settings, err
	}
	err = o.endpoint(provider, &settings)
	return provider, settings, err
}

// Price returns the price that is set for PROVIDER/NAME or else for NAME. Without
// one it returns nil, or an error if NeedPrice is set.
func (o Options) Price(label, name string) (*Price, error) {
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
