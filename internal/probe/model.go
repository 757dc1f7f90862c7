package probe

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

// Verdict is how one check came out.
type Verdict int

// The verdicts. Unknown is for what the call could not show.
const (
	Works Verdict = iota
	Unknown
	Fails
)

// Finding is the outcome of one check of a model.
type Finding struct {
	Name    string
	Verdict Verdict
	Text    string
}

// The page is a picture of three circles, which no text describes. The red one
// lies where pixels and thousandths are far apart, and both are on the screen.
const (
	width, height = 1280, 720
	redX, redY    = 960, 216
	radius        = 70
)

const task = "Click the centre of the red circle. The screenshot is current, and the circle has no ref, so click a point at once."

func circles() *session.Frame {
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	colours := map[image.Point]color.RGBA{{redX, redY}: {220, 0, 0, 255}, {280, 180}: {0, 70, 220, 255}, {560, 540}: {0, 160, 60, 255}}
	for i := range picture.Pix {
		picture.Pix[i] = 255
	}
	for centre, colour := range colours {
		for y := -radius; y <= radius; y++ {
			for x := -radius; x <= radius; x++ {
				if x*x+y*y <= radius*radius {
					picture.SetRGBA(centre.X+x, centre.Y+y, colour)
				}
			}
		}
	}
	return &session.Frame{URL: "http://doctor.invalid/", Title: "A drawing", Picture: session.PictureFromImage(picture)}
}

// Model asks a model for one action, and returns what that shows of its key,
// its images, the form of its reply and its coordinates. Nothing is carried out.
func Model(ctx context.Context, model session.Agent, report func(string)) []Finding {
	turn, err := model.Next(ctx, session.Situation{Task: task, Frame: circles(), Attended: true, Report: report})
	if err != nil {
		return []Finding{{"call", Fails, err.Error()}}
	}
	key := Finding{"key", Works, "the server accepted the call"}
	if tokens := turn.Usage.Tokens(); tokens > 0 {
		key.Text += fmt.Sprintf(", which used %d tokens", tokens)
	}
	sawImage := slices.ContainsFunc(turn.Sent, func(part session.Part) bool { return part.Image != nil })
	points := coordinates(turn.Proposals, sawImage)
	images := Finding{"images", Unknown, "the server took the screenshot, but the reply does not show that the model saw it"}
	switch {
	case !sawImage:
		images.Text = "the model takes none, so it gets the element tree alone and cannot use a canvas"
	case points.found:
		images = Finding{"images", Works, "the model found the red circle in the screenshot"}
	}
	return []Finding{key, images, form(turn), points.Finding}
}

func form(turn *session.Turn) Finding {
	for _, proposal := range turn.Proposals {
		if proposal.Problem != "" {
			return Finding{"schema", Fails, "the model was told: " + proposal.Problem + " Choose a larger model, or a server that enforces a JSON schema."}
		}
	}
	if slices.ContainsFunc(turn.Sent, func(part session.Part) bool { return part.Role == llm.Assistant }) {
		return Finding{"schema", Unknown, "the first reply was not a valid action, and a second call was needed"}
	}
	return Finding{"schema", Works, "the reply is a valid action"}
}

type pointFinding struct {
	Finding
	// found is set if the model meant the red circle, in whatever coordinates.
	found bool
}

func coordinates(proposals []session.Proposal, sawImage bool) pointFinding {
	finding := func(verdict Verdict, found bool, text string) pointFinding {
		return pointFinding{Finding{"coords", verdict, text}, found}
	}
	at := slices.IndexFunc(proposals, func(p session.Proposal) bool { return p.Action.X != nil && p.Action.Y != nil })
	switch {
	case !sawImage:
		return finding(Unknown, false, "a model without images points with refs alone")
	case at < 0:
		return finding(Unknown, false, fmt.Sprintf("not tested: the model answered with %s, and gave no point", proposals[0].Action.Kind))
	}
	x, y := float64(*proposals[at].Action.X), float64(*proposals[at].Action.Y)
	hits := func(x, y float64) bool { return math.Hypot(x-redX, y-redY) <= radius }
	missed := fmt.Sprintf("its click lands at (%g, %g), and the circle is at (%d, %d)", x, y, redX, redY)
	switch {
	case hits(x, y):
		return finding(Works, true, "its click lands on the red circle")
	case hits(x*width/1000, y*height/1000):
		return finding(Fails, true, missed+"; it points in thousandths, so pass --coords normalized")
	case hits(x*1000/width, y*1000/height):
		return finding(Fails, true, missed+"; it points in pixels, so pass --coords pixels")
	}
	return finding(Fails, false, missed+"; let it point with refs (--observe tree), or choose a model that is trained to point")
}
