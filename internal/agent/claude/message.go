package claude

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/session"
)

// message is one message of a conversation. Ours have Blocks. Claude's have
// Verbatim, since fields that we do not know must go back as they came.
type message struct {
	Role     string            `json:"role"`
	Blocks   []block           `json:"blocks,omitempty"`
	Verbatim []json.RawMessage `json:"verbatim,omitempty"`
}

// block is a content block that we write: text, image, tool_result or
// browser_state. Unlike the SDK's unions, it reads back exactly as it was written.
type block struct {
	Type   string  `json:"type"`
	Text   string  `json:"text,omitempty"`
	Source *source `json:"source,omitempty"`

	ToolUseID   string  `json:"tool_use_id,omitempty"`
	ToolsetName string  `json:"toolset_name,omitempty"`
	IsError     bool    `json:"is_error,omitempty"`
	Content     []block `json:"content,omitempty"`

	Tabs         []tab         `json:"tabs,omitzero"`
	StateChanges []stateChange `json:"state_changes,omitempty"`

	CacheControl *cacheControl `json:"cache_control,omitempty"`
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

type cacheControl struct {
	Type string `json:"type"`
}

// textBlock never returns an empty text, which the API refuses.
func textBlock(text string) block {
	if strings.TrimSpace(text) == "" {
		text = "(empty)"
	}
	return block{Type: "text", Text: strings.ToValidUTF8(text, "\ufffd")}
}

func imageBlock(mediaType string, data []byte) block {
	return block{Type: "image", Source: &source{Type: "base64", MediaType: mediaType, Data: data}}
}

// The API refuses a screenshot that is too large; it does not scale it. These
// bounds hold for any number of images, and on the cloud providers too.
const (
	maxImageSide  = 2000
	maxImageArea  = 3_400_000
	maxImageBytes = 3_700_000
)

// spaceOf returns the size in which Claude sees the frame.
func spaceOf(frame *session.Frame) llm.Space {
	viewport, err := llm.Size(frame)
	if err != nil {
		return llm.Space{}
	}
	return llm.Space{Viewport: viewport, Model: llm.Fit(viewport, image.Pt(maxImageSide, maxImageSide), maxImageArea)}
}

// screenshot returns a region of the frame, as large as a whole screenshot
// would be. An empty region is the whole frame.
func screenshot(frame *session.Frame, region image.Rectangle) (block, error) {
	space := spaceOf(frame)
	if space == (llm.Space{}) {
		return textBlock("No screenshot could be taken."), nil
	}
	whole, size := image.Rectangle{Max: space.Viewport}, space.Model
	if region = region.Intersect(whole); region.Empty() {
		region = whole
	} else {
		size = llm.Fit(region.Size().Mul(maxImageSide), space.Model, maxImageArea)
	}
	data, err := llm.Encode(frame.Picture, region, size)
	if err != nil || len(data) <= maxImageBytes {
		return imageBlock("image/png", data), err
	}
	pixels, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return block{}, err
	}
	var smaller bytes.Buffer
	err = jpeg.Encode(&smaller, pixels, nil)
	return imageBlock("image/jpeg", smaller.Bytes()), err
}

// replyBlock is what we read of one of Claude's content blocks.
type replyBlock struct {
	Type        string          `json:"type"`
	Text        string          `json:"text"`
	Thinking    string          `json:"thinking"`
	ID          string          `json:"id"`
	Name        string          `json:"name"`
	ToolsetName string          `json:"toolset_name"`
	Input       json.RawMessage `json:"input"`
}

func readBlock(raw json.RawMessage) replyBlock {
	var read replyBlock
	_ = json.Unmarshal(raw, &read) // a field of the wrong type stays empty
	return read
}

func (b replyBlock) isCall() bool { return b.Type == "tool_use" }

func (b replyBlock) isThinking() bool { return b.Type == "thinking" || b.Type == "redacted_thinking" }

// transcript writes Claude's blocks for people: all but signatures.
func transcript(blocks []json.RawMessage) string {
	lines := make([]string, len(blocks))
	for i, raw := range blocks {
		switch read := readBlock(raw); {
		case read.Type == "text":
			lines[i] = read.Text
		case read.isThinking():
			lines[i] = "<think>" + read.Thinking + "</think>"
		case read.isCall():
			lines[i] = fmt.Sprintf("%s %s", strings.TrimPrefix(read.ToolsetName+"."+read.Name, "."), read.Input)
		default:
			lines[i] = string(raw)
		}
	}
	return strings.Join(lines, "\n")
}

// shownParts writes our blocks for people.
func shownParts(role string, blocks []block) []session.Part {
	var parts []session.Part
	for _, each := range blocks {
		switch {
		case each.IsError:
			parts = append(parts, shownParts("tool error", each.Content)...)
		case each.Content != nil:
			parts = append(parts, shownParts("tool", each.Content)...)
		case each.Source != nil:
			parts = append(parts, session.Part{Role: role, Image: each.Source.Data, MediaType: each.Source.MediaType})
		case each.Text != "":
			parts = append(parts, session.Part{Role: role, Text: each.Text})
		default:
			parts = append(parts, session.Part{Role: role, Text: plainjson.Text(each)})
		}
	}
	return parts
}
