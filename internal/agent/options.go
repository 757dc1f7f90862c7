package agent

import (
	"net/http"
	"strings"
	"time"

	"github.com/tabstep/tabstep/internal/agent/llm"
)

// Price is what a model costs, in US dollars for a million tokens. Its fields
// carry the TOML names input, output, cache_read and cache_write.
type Price = llm.Price

// Options describe a model. Only Model is required. An option that is meant
// for another provider has no effect, so that one set serves a switch of model.
type Options struct {
	// Model is PROVIDER/NAME, with one of [Providers].
	Model string
	// BaseURL replaces the provider's endpoint.
	BaseURL string
	// Getenv reads the vendors' variables for keys and endpoints; nil reads none.
	Getenv func(name string) string

	// SystemPrompt is the text of the user's own rules.
	SystemPrompt string
	// Verify has a separate call judge the page before done is accepted.
	Verify bool
	// MaxOutputTokens caps a reply; zero takes the provider's default.
	MaxOutputTokens int
	// ReasoningEffort is one of [llm.Efforts], or empty for the model's default.
	ReasoningEffort string
	// Timeout is the longest wait for one reply; zero is [llm.DefaultTimeout].
	Timeout time.Duration
	// Prices are keyed by PROVIDER/NAME or by NAME.
	Prices map[string]Price
	// NeedPrice makes a model without a price an error. Set it with a cost limit.
	NeedPrice bool
	// Upload and JavaScript say that policy allows those actions, so that the
	// model is offered them.
	Upload, JavaScript bool
	// FirstRetry is the first wait of the back-off; zero is half a second.
	FirstRetry time.Duration
	// Transport is nil for the default one.
	Transport http.RoundTripper

	// Observe is marks, tree, both (the default) or pixels. For Chat Completions.
	Observe string
	// Coords is pixels or normalized; the default follows the model's name.
	// For Chat Completions.
	Coords string

	// Toolset is native for the model's own computer-use interface. For anthropic
	// it may also be browser (the default) or computer.
	Toolset string

	// Enable and Disable switch members of the toolset by name. For anthropic, as is the rest.
	Enable, Disable []string
	// NoBrowserState leaves out the browser_state block, which some relays refuse.
	NoBrowserState bool
	// Keyboard gives the computer toolset its keyboard even with no operator.
	Keyboard bool
}

func (o Options) native() bool { return strings.EqualFold(o.Toolset, "native") }
