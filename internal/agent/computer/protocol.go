package computer

import (
	"context"
	"encoding/json"
	"image"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

// Protocol is one vendor's interface for computer use. It only translates: the
// [Agent] keeps the conversation.
type Protocol interface {
	// Send gets one reply. With an error, the reply's Usage still counts.
	Send(ctx context.Context, request Request) (Reply, error)
}

// Profile says what a model is shown.
type Profile struct {
	// Guide is the part of the system prompt that describes the interface.
	Guide func(llm.Space) string
	// Scale gives the size of the screenshot for a viewport, and the model's coordinates.
	Scale func(viewport image.Point) (size image.Point, space llm.Space)
	// Once a conversation has more than MaxImages, all but KeptImages are pruned.
	MaxImages, KeptImages int
	// A conversation of more than MaxTokens starts again, from a summary.
	MaxTokens int
}

// Request is a whole conversation. Its last exchange has no reply yet.
type Request struct {
	System    string
	Exchanges []Exchange
	MaxOutput int
	// Pointer reads the reply's points. It is nil for a plain question, which is
	// sent without tools and answered in Reply.Text.
	Pointer *Pointer
	// Report shows the operator a passing status. It may be nil.
	Report func(status string)
}

// Exchange is what one turn added to the conversation: our message, and the model's reply.
type Exchange struct {
	// Results answer the calls of the reply before, in order.
	Results []Result `json:"results,omitempty"`
	Text    string   `json:"text,omitempty"`
	// Image is a PNG of the page, unless a result carries that or it was pruned.
	Image []byte `json:"image,omitempty"`
	// Reply is [Reply.Raw].
	Reply json.RawMessage `json:"reply,omitempty"`
}

// Result answers one [Call].
type Result struct {
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
	Text string `json:"text"`
	// Failed is set unless every action of the call was carried out.
	Failed bool   `json:"failed,omitempty"`
	URL    string `json:"url,omitempty"`
	// Image is a PNG of the page after the call, if the call wants one and it was not pruned.
	Image []byte `json:"image,omitempty"`
	// Acknowledged is the call's SafetyCheck, which the operator has confirmed.
	Acknowledged json.RawMessage `json:"acknowledged,omitempty"`
}

// Reply is a model's answer.
type Reply struct {
	// Raw is what the protocol must send back in later requests, in its own form. It may be nil.
	Raw json.RawMessage
	// Transcript is the whole answer, for people to read.
	Transcript     string
	Thinking, Text string
	// Calls are the actions that it asks for. With none and no Problem, the task is done.
	Calls []Call
	// Note is a fact that the model wants to keep.
	Note string
	// Problem tells the model why nothing in the reply can be done.
	Problem string
	// Cut is set if the output cap ended the reply.
	Cut   bool
	Usage session.Usage
}

// Call is one call of a reply. It gets one [Result], however many steps it makes.
type Call struct {
	ID, Name string
	// Reason replaces the reply's text as the reason of the call's steps.
	Reason    string
	Proposals []session.Proposal
	// WantsImage is set if the result must carry a screenshot.
	WantsImage bool
	// SafetyCheck, if not nil, is the vendor's demand for a person's consent, in
	// the vendor's form, and SafetyWarning says the same in words.
	SafetyCheck   json.RawMessage
	SafetyWarning string
}

// UnusableReply is the Problem of a reply that has the fault.
func UnusableReply(fault string) string {
	return "Your reply could not be used, and nothing was done: " + llm.Clip(fault, 600) + "."
}

// FitWithin returns a [Profile.Scale] that shrinks screenshots to the bounds.
// The model points in their pixels, or else in thousandths.
func FitWithin(bounds image.Point, thousandths bool) func(image.Point) (image.Point, llm.Space) {
	return func(viewport image.Point) (image.Point, llm.Space) {
		size := llm.Fit(viewport, bounds, bounds.X*bounds.Y)
		if thousandths {
			return size, llm.Space{Viewport: viewport, Model: image.Pt(1000, 1000)}
		}
		return size, llm.Space{Viewport: viewport, Model: size}
	}
}
