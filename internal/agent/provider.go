package agent

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/chat"
	"github.com/tabstep/tabstep/internal/agent/claude"
	"github.com/tabstep/tabstep/internal/agent/gemini"
	"github.com/tabstep/tabstep/internal/agent/guimodel"
	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/internal/agent/responses"
)

// Provider is a row of the table of providers: what comes before the slash in --model.
type Provider struct {
	Name string
	// ServerVariable is the environment variable in which the vendor's own
	// clients take another server's address.
	ServerVariable string

	// defaultServer is used if neither --base-url nor the variable names one.
	defaultServer string
	// readVariable, if set, turns the variable's value into an address.
	readVariable func(value string) string
	// basePath, if set, turns a path as users write it into the one that the client needs.
	basePath func(path string) string
	// keyVariables are tried in order.
	keyVariables []string
	// viaOpenRouter is set if OpenRouter's own key is tried first on its host.
	viaOpenRouter bool
	newModel      func(llm.Settings, Options) (llm.Model, error)
}

// Providers returns the table of providers, in the order in which messages list them.
func Providers() []Provider {
	return []Provider{
		{
			Name: "anthropic", ServerVariable: "ANTHROPIC_BASE_URL", defaultServer: "https://api.anthropic.com",
			basePath: claude.BasePath, keyVariables: []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"}, newModel: newClaude,
		},
		{
			Name: "gemini", ServerVariable: "GOOGLE_GEMINI_BASE_URL", defaultServer: "https://generativelanguage.googleapis.com",
			basePath: gemini.BasePath, keyVariables: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}, newModel: newGemini,
		},
		{
			Name: "ollama", ServerVariable: "OLLAMA_HOST", defaultServer: "http://localhost:" + chat.OllamaPort,
			readVariable: ollamaAddress, basePath: ollamaPath, keyVariables: []string{"OLLAMA_API_KEY"}, newModel: newOpenModel,
		},
		{
			Name: "openai", ServerVariable: "OPENAI_BASE_URL", defaultServer: "https://" + chat.OpenAIHost + "/v1",
			keyVariables: []string{"OPENAI_API_KEY"}, viaOpenRouter: true, newModel: newOpenAI,
		},
	}
}

func newClaude(settings llm.Settings, o Options) (llm.Model, error) {
	if o.native() { // both of Claude's toolsets are its own
		o.Toolset = ""
	}
	return claude.New(settings, claude.Options{
		Toolset: o.Toolset, Enable: o.Enable, Disable: o.Disable, NoBrowserState: o.NoBrowserState, Keyboard: o.Keyboard,
		Version: o.env("ANTHROPIC_VERSION"),
	})
}

func newGemini(settings llm.Settings, o Options) (llm.Model, error) {
	if o.native() || strings.Contains(settings.Name, "computer-use") { // such a model takes no other request
		return gemini.New(settings), nil
	}
	settings.BaseURL = settings.BaseURL.JoinPath("/", gemini.ChatPath)
	return chat.New(settings, o.Observe, o.Coords)
}

func newOpenAI(settings llm.Settings, o Options) (llm.Model, error) {
	if o.native() && !guimodel.Knows(settings.Name) {
		return responses.New(settings), nil
	}
	return newOpenModel(settings, o)
}

func newOpenModel(settings llm.Settings, o Options) (llm.Model, error) {
	if o.native() {
		return guimodel.New(settings, o.Coords)
	}
	return chat.New(settings, o.Observe, o.Coords)
}

// ProviderOf returns the provider of a model that is written as PROVIDER/NAME.
func ProviderOf(model string) (provider Provider, known bool) {
	name, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(model)), "/")
	for _, provider := range Providers() {
		if provider.Name == name {
			return provider, true
		}
	}
	return Provider{}, false
}

// ModelForms lists the ways to write a model: "anthropic/NAME, … or openai/NAME".
func ModelForms() string {
	var forms []string
	for _, provider := range Providers() {
		forms = append(forms, provider.Name+"/NAME")
	}
	last := len(forms) - 1
	return strings.Join(forms[:last], ", ") + " or " + forms[last]
}

// Server returns the provider's base URL, given --base-url and the value of
// its ServerVariable. Either may be empty.
func (p Provider) Server(baseURL, variable string) (*url.URL, error) {
	if p.readVariable != nil && variable != "" {
		variable = p.readVariable(variable)
	}
	base, err := parseBaseURL(cmp.Or(strings.TrimSpace(baseURL), variable, p.defaultServer))
	if err == nil && p.basePath != nil {
		base.Path = p.basePath(base.Path)
	}
	return base, err
}

// needsKey reports whether the host is a hosted service, which answers nobody without a key.
func needsKey(host string) bool {
	return host == chat.OpenRouterHost || slices.ContainsFunc(Providers(), func(p Provider) bool {
		return strings.HasPrefix(p.defaultServer+"/", "https://"+host+"/")
	})
}
