package claude

import (
	"encoding/json"
	"slices"

	"github.com/tabstep/tabstep/internal/agent/computer"
	"github.com/tabstep/tabstep/internal/agent/llm"
)

// Pruning loses the thinking and the prompt cache, so it is done rarely and in
// one batch: before the API's limits of 32 MB, 100 images and 200,000 tokens.
const (
	pruneAtBytes  = 24 << 20
	pruneAtImages = 90
	pruneAtTokens = 150_000

	keptImages = 3
	// Results older than the last keptMessages are shortened.
	keptMessages = 6
	// maxNewImages bounds one message, however many screenshots a batch took.
	maxNewImages = 10
)

func (c *conversation) needsPruning(added record) bool {
	if c == nil {
		return false
	}
	total := computer.Size{Tokens: c.last.Tokens}
	for _, each := range slices.Concat(c.messages, added.Messages) {
		addBlocks(&total, each.Blocks)
		for _, raw := range each.Verbatim {
			total.Bytes += len(raw)
		}
	}
	return total.Exceeds(computer.Size{Bytes: pruneAtBytes, Images: pruneAtImages, Tokens: pruneAtTokens})
}

func addBlocks(total *computer.Size, blocks []block) {
	for _, each := range blocks {
		total.Bytes += len(each.Text)
		if each.Source != nil {
			total.AddImage(each.Source.Data)
		}
		addBlocks(total, each.Content)
	}
}

// pruned returns the messages without thinking, old screenshots and the bulk of
// old results. Stored runs are rebuilt through it, so after a change here
// their forks have one request refused and lose their thinking.
func pruned(messages []message) []message {
	messages = slices.Clone(messages)
	budget := computer.NewImageBudget(keptImages)
	for i, each := range slices.Backward(messages) {
		if each.Role == llm.Assistant {
			messages[i].Verbatim = orPlaceholder(slices.DeleteFunc(slices.Clone(each.Verbatim),
				func(raw json.RawMessage) bool { return readBlock(raw).isThinking() }))
			continue
		}
		messages[i].Blocks = keepImages(budget, each.Blocks)
		if i < len(messages)-keptMessages {
			shortenResults(messages[i].Blocks)
		}
	}
	return messages
}

// keepImages returns a deep copy of the blocks with the newest images that the
// budget allows, and a note in place of each other one.
func keepImages(budget *computer.ImageBudget, blocks []block) []block {
	blocks = slices.Clone(blocks)
	for i, each := range slices.Backward(blocks) {
		blocks[i].Content = keepImages(budget, each.Content)
		if each.Source != nil && !budget.Keeps(each.Source.Data) {
			blocks[i] = textBlock(computer.PrunedImageNote)
		}
	}
	return blocks
}

func shortenResults(blocks []block) {
	for _, result := range blocks {
		for i := range result.Content {
			result.Content[i].Text = llm.Clip(result.Content[i].Text, computer.PrunedResultLength)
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
