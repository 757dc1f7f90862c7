package agent

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/chat"
	"github.com/tabstep/tabstep/internal/agent/llm"
)

func (o Options) env(name string) string {
	if o.Getenv == nil {
		return ""
	}
	return strings.TrimSpace(o.Getenv(name))
}

// endpoint fills in where a provider's server is and which key it gets.
func (o Options) endpoint(provider Provider, settings *llm.Settings) error {
	base, err := provider.Server(o.BaseURL, o.env(provider.ServerVariable))
	if err != nil {
		return err
	}
	host, keys := base.Hostname(), provider.keyVariables
	if host == chat.OpenRouterHost && provider.viaOpenRouter {
		keys = append([]string{"OPENROUTER_API_KEY"}, keys...)
	}
	settings.BaseURL, settings.KeyVariable = base, keys[0]
	for _, variable := range keys {
		if key := o.env(variable); key != "" {
			settings.Key, settings.KeyVariable = key, variable
			return checkKey(key, variable)
		}
	}
	if needsKey(host) {
		return fmt.Errorf("%s needs a key; set %s, or name another server with --base-url", settings.Label, keys[0])
	}
	return nil
}

func checkKey(key, variable string) error {
	if strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return fmt.Errorf("%s holds a line break or another character that no key has; set it again", variable)
	}
	return nil
}

// ollamaAddress reads OLLAMA_HOST as Ollama does: the scheme and port are optional.
func ollamaAddress(host string) string {
	if strings.Contains(host, "://") {
		return host
	}
	name, port, err := net.SplitHostPort(host)
	if err != nil {
		name, port = strings.Trim(host, "[]"), chat.OllamaPort
	}
	if name == "" || net.ParseIP(name).IsUnspecified() {
		name = "localhost"
	}
	return "http://" + net.JoinHostPort(name, port)
}

// parseBaseURL accepts an address without a scheme, or with the endpoint's own
// path at its end. Errors do not repeat it, since it may hold a password.
func parseBaseURL(address string) (*url.URL, error) {
	bare := !strings.Contains(address, "://")
	if bare {
		address = "https://" + address
	}
	base, err := url.Parse(address)
	if err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https" || base.RawQuery != "" {
		return nil, errors.New("the model's base URL is not a plain http or https address; write for example --base-url http://localhost:8000/v1")
	}
	base.Host = strings.ToLower(base.Host)
	if ip := net.ParseIP(base.Hostname()); bare && (ip.IsLoopback() || ip.IsPrivate() || ip == nil && !strings.Contains(base.Hostname(), ".")) {
		base.Scheme = "http"
	}
	base.Path, base.Fragment = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/chat/completions"), ""
	return base, nil
}

// ollamaPath leads from Ollama's own API to its OpenAI-compatible one.
func ollamaPath(path string) string {
	if path == "" || path == "/api" {
		return "/v1"
	}
	return path
}
