package modeltest

import (
	"bytes"
	"encoding/base64"
	"errors"
	"image"
	"image/png"
	"strings"
	"testing"
)

// Gesture is something that a model does, in no vendor's syntax. Verb is click,
// fill (type Text into the field At), navigate, dialog (accept), ask, fail or done.
type Gesture struct {
	Verb string
	// At is in viewport pixels. Each server converts it as its model would.
	At   image.Point
	Text string
}

// Batch is the reply of a computer-use model.
type Batch struct {
	Say      string
	Gestures []Gesture
	// SafetyCheck is the warning of a safety check on the first gesture, where the vendor has those.
	SafetyCheck string
	// Cut ends the reply at the output cap.
	Cut bool
	// Raw, if not nil, is sent instead.
	Raw *Raw
}

// View is a request to a computer-use model.
type View struct {
	System string
	// Text is what follows the model's last reply, and Everything is all the text that it did not write.
	Text, Everything string
	// Images are the sizes of the screenshots, oldest first.
	Images []image.Point
	// Replies counts the model's own turns in the conversation.
	Replies int
	// Acknowledged is set if the last results acknowledge a safety check.
	Acknowledged bool
	// Plain is set for a question without tools, which is answered with Say alone.
	Plain     bool
	MaxOutput int
	Effort    string
}

func (v *View) addText(text string) {
	v.Text, v.Everything = v.Text+text+"\n", v.Everything+text+"\n"
}

func (v *View) addReply() {
	v.Text, v.Acknowledged = "", false
	v.Replies++
}

// addImage passes over the single pixel that stands in for a pruned screenshot.
func (v *View) addImage(data []byte) error {
	config, err := png.DecodeConfig(bytes.NewReader(data))
	if err == nil && config.Width > 1 {
		v.Images = append(v.Images, image.Pt(config.Width, config.Height))
	}
	return err
}

func (v *View) addDataURL(address string) error {
	encoded, isPNG := strings.CutPrefix(address, "data:image/png;base64,")
	data, err := base64.StdEncoding.DecodeString(encoded)
	if !isPNG || err != nil {
		return errors.New("an image must be a PNG in a data URL")
	}
	return v.addImage(data)
}

func (v *View) newestImage() image.Point { return v.Images[len(v.Images)-1] }

func thousandths() image.Point { return image.Pt(1000, 1000) }

func rescale(at, from, to image.Point) image.Point {
	return image.Pt((at.X*to.X+from.X/2)/from.X, (at.Y*to.Y+from.Y/2)/from.Y)
}

// Interface is a stand-in for one vendor's computer-use interface.
type Interface struct {
	// Model is a value for --model that selects it.
	Model string
	// Start starts a server whose model looks at a viewport of that size.
	Start func(t testing.TB, viewport image.Point, model func(View) Batch) *Server[View]
	// HasSafetyChecks is set if it has those, and OneAction if a reply holds only one gesture.
	HasSafetyChecks, OneAction bool
}

// Interfaces lists every interface that --toolset native selects, apart from Claude's.
func Interfaces() []Interface {
	return []Interface{
		{Model: "openai/gpt-5.4", Start: newResponses, HasSafetyChecks: true},
		{Model: "gemini/gemini-3.5-flash", Start: geminiServer(currentCalls), HasSafetyChecks: true},
		{Model: "gemini/gemini-2.5-computer-use-preview-10-2025", Start: geminiServer(earlierCalls), HasSafetyChecks: true},
		{Model: "openai/Qwen/Qwen3-VL-8B-Instruct", Start: openModel{write: qwenAnswer, thousandths: true, parsesCalls: true}.start},
		{Model: "ollama/qwen2.5vl:7b", Start: openModel{write: qwenAnswer}.start},
		{Model: "openai/ByteDance-Seed/UI-TARS-1.5-7B", Start: openModel{write: tarsAnswer}.start},
		{Model: "openai/ui-tars-7b-dpo", Start: openModel{write: tarsAnswer, thousandths: true}.start},
		{Model: "openai/microsoft/Fara-7B", Start: openModel{write: faraAnswer}.start},
		{Model: "openai/microsoft/Fara1.5-9B", Start: openModel{write: qwenAnswer, thousandths: true}.start},
		{Model: "openai/Hcompany/Holo1-7B", Start: openModel{write: holoAnswer}.start, OneAction: true},
		{Model: "openai/Hcompany/Holo2-8B", Start: openModel{write: holoAnswer, thousandths: true}.start, OneAction: true},
	}
}

// Batches is a model that gives the replies in order, and then says that it has finished.
func Batches(batches ...Batch) func(View) Batch {
	return func(View) Batch {
		if len(batches) == 0 {
			return Batch{Say: "That is all.", Gestures: []Gesture{{Verb: "done", Text: "Finished."}}}
		}
		defer func() { batches = batches[1:] }()
		return batches[0]
	}
}
