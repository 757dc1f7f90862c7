package computer

import (
	"encoding/base64"
	"errors"
)

// ErrTooLong makes an agent start a new conversation, from a summary of the
// steps. Users see it only if that does not fit either.
var ErrTooLong = errors.New("the conversation no longer fits the model's context; shorten the task or --system-prompt")

// Size measures a conversation as it is sent. It also serves as a limit.
type Size struct{ Bytes, Images, Tokens int }

// AddImage counts an image, which is sent as base64.
func (s *Size) AddImage(data []byte) {
	s.Bytes += base64.StdEncoding.EncodedLen(len(data))
	s.Images++
}

// Exceeds reports whether any measure is over the limit's.
func (s Size) Exceeds(limit Size) bool {
	return s.Bytes > limit.Bytes || s.Images > limit.Images || s.Tokens > limit.Tokens
}

// keptImageBytes bounds the images that pruning keeps, however few they are.
const keptImageBytes = 8 << 20

// ImageBudget decides which images pruning keeps. Offer it the newest first.
type ImageBudget struct{ used, limit Size }

// NewImageBudget returns a budget for at most that many images.
func NewImageBudget(images int) *ImageBudget {
	return &ImageBudget{limit: Size{Bytes: keptImageBytes, Images: images}}
}

// Keeps counts the image, and reports whether it is within the budget.
func (b *ImageBudget) Keeps(data []byte) bool {
	b.used.AddImage(data)
	return !b.used.Exceeds(b.limit)
}

// PrunedImageNote stands in for an image that pruning removed.
const PrunedImageNote = "(An older screenshot was left out here.)"

// PrunedResultLength is how much of an old result pruning keeps, in characters.
const PrunedResultLength = 300
