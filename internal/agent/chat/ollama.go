package chat

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/internal/plainjson"
)

// OllamaPort is the port on which Ollama listens by default.
const OllamaPort = "11434"

const showTimeout = 10 * time.Second

func isOllama(settings llm.Settings) bool {
	return strings.HasPrefix(settings.Label, "ollama/") || settings.BaseURL.Port() == OllamaPort
}

// askOllama asks an Ollama server whether the model takes images, because it
// drops them without an error if not. A server that does not answer is asked
// again before the next request; one that does not say is taken to pass them on.
func (c *Client) askOllama(ctx context.Context) {
	if !c.currentDialect().asksOllama {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, showTimeout)
	defer cancel()
	address := strings.TrimSuffix(c.settings.BaseURL.String(), "/v1") + "/api/show"
	exchange := &llm.Exchange{Settings: c.settings}
	failure := exchange.Post(ctx, address, c.settings.KeyHeader("Authorization", "Bearer "), []byte(`{"model":`+plainjson.Text(c.settings.Name)+"}"))
	if failure != nil && failure.Transient {
		return
	}
	var shown struct {
		Capabilities []string `json:"capabilities"`
	}
	_ = json.Unmarshal(exchange.Body, &shown) // another server's answer lists none
	adapted := c.currentDialect()
	adapted.asksOllama = false
	adapted.noImages = adapted.noImages || len(shown.Capabilities) > 0 && !slices.Contains(shown.Capabilities, "vision")
	c.setDialect(adapted)
}
