// Package llm holds what the model agents share: their settings, prices, the
// back-off, image scaling, and the text that describes a run to a model.
package llm

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/tabstep/tabstep/session"
)

// Model is an agent that can also be asked a single question.
type Model interface {
	session.Agent
	// Ask sends the parts as a conversation of their own. It returns a turn
	// with Sent, Reply and Usage, even with an error, and the reply's answer
	// without any thinking.
	Ask(ctx context.Context, report func(string), parts []session.Part) (turn *session.Turn, answer string, err error)
}

// Settings are what every provider needs to know.
type Settings struct {
	// Label is PROVIDER/NAME, and Name what the server calls the model.
	Label, Name string
	BaseURL     *url.URL
	// Key is the credential, and KeyVariable where users set it.
	Key, KeyVariable string
	// Rules are the user's own additions to the system prompt.
	Rules string
	// MaxOutput is zero for the provider's default.
	MaxOutput          int
	Price              *Price
	Upload, JavaScript bool
	// Effort is one of [Efforts], or empty for the model's default.
	Effort string
	// ReplyTimeout is zero for the default; see [Settings.Timeout].
	ReplyTimeout time.Duration
	// FirstRetry is the first wait of the back-off; zero is half a second.
	FirstRetry time.Duration
	// Transport is nil for the default one.
	Transport http.RoundTripper
}

// DefaultTimeout is long because a local model on a CPU needs minutes.
const DefaultTimeout = 10 * time.Minute

// Timeout is the longest wait for one reply.
func (s Settings) Timeout() time.Duration { return cmp.Or(s.ReplyTimeout, DefaultTimeout) }

// NoAction is the kind of the failed step that stands for an unusable reply.
const NoAction session.Kind = "no_action"

// The roles of a [session.Part].
const (
	System    = "system"
	User      = "user"
	Assistant = "assistant"
)
