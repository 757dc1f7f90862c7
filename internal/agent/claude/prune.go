package claude

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"

	"github.com/tabstep/tabstep/internal/agent/llm"
)

// Pruning costs the thinking and the prompt cache, so it is done rarely and in
// one batch: before the API's limits of 32 MB, 100 images and 200,000 tokens.
const (
	pruneAtBytes  = 24 << 20
	pruneAtImages = 90
	pruneAtTokens = 150_000

	keptImages     = 3
	keptImageBytes = 8 << 20
	// Results older than the last keptMessages are cut to prunedTextLength.
	keptMessages     = 6
	prunedTextLength = 300
	// maxNewImages bounds one message, however many screenshots a batch took.
	maxNewImages = 10
)

// errOutgrown asks for a new conversation, which starts from a summary.
var errOutgrown = errors.New("the conversation no longer fits the model's context; shorten the task or --system-prompt")

func (c *conversation) needsPruning(added record) bool {
	if c == nil {
		return false
	}
	var total weight
	for _, each := range slices.Concat(c.messages, added.Messages) {
		total.add(each.Blocks)
		for _, raw := range each.Verbatim {
			total.bytes += len(raw)
		}
	}
	return total.bytes > pruneAtBytes || total.images > pruneAtImages || c.last.Tokens > pruneAtTokens
}

type weight struct{ bytes, images int }

func (w *weight) add(blocks []block) {
	for _, each := range blocks {
		w.bytes += len(each.Text)
		if each.Source != nil {
			w.bytes += base64.StdEncoding.EncodedLen(len(each.Source.Data))
			w.images++
		}
		w.add(each.Content)
	}
}

// pruned returns the messages without thinking, old screenshots and the bulk of
// old results. Stored runs are rebuilt through it, so a change here costs
// their forks one refused request and their thinking.
func pruned(messages []message) []message {
	messages = slices.Clone(messages)
	budget := weight{bytes: keptImageBytes, images: keptImages}
	for i, each := range slices.Backward(messages) {
		if each.Role == llm.Assistant {
			messages[i].Verbatim = orPlaceholder(slices.DeleteFunc(slices.Clone(each.Verbatim),
				func(raw json.RawMessage) bool { return readBlock(raw).isThinking() }))
			continue
		}
		messages[i].Blocks = budget.keepImages(each.Blocks)
		if i < len(messages)-keptMessages {
			shortenResults(messages[i].Blocks)
		}
	}
	return messages
}

// keepImages returns a deep copy of the blocks with the newest images that the
// budget pays for, and a note in place of each other one.
func (w *weight) keepImages(blocks []block) []block {
	blocks = slices.Clone(blocks)
	for i, each := range slices.Backward(blocks) {
		blocks[i].Content = w.keepImages(each.Content)
		if each.Source == nil {
			continue
		}
		w.images--
		w.bytes -= base64.StdEncoding.EncodedLen(len(each.Source.Data))
		if w.images < 0 || w.bytes < 0 {
			blocks[i] = textBlock("(An older screenshot was left out here.)")
		}
	}
	return blocks
}

func shortenResults(blocks []block) {
	for _, result := range blocks {
		for i := range result.Content {
			result.Content[i].Text = llm.Clip(result.Content[i].Text, prunedTextLength)
		}
	}
}

// orPlaceholder gives a message of thinking alone, or of nothing, the text that
// the API needs to take it back.
func orPlaceholder(blocks []json.RawMessage) []json.RawMessage {
	if len(blocks) > 0 && !readBlock(blocks[len(blocks)-1]).isThinking() {
		return blocks
	}
	return append(blocks, json.RawMessage(`{"type":"text","text":"(no reply)"}`))
}
