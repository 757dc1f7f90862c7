package probe

import (
	"fmt"
	"image"
	"net/http"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/agent"
	"github.com/tabstep/tabstep/internal/agent/modeltest"
)

// redCentre looks at the picture as a model would.
func redCentre(picture image.Image) image.Point {
	var sum image.Point
	count := 0
	for y := 0; y < picture.Bounds().Dy(); y += 4 {
		for x := 0; x < picture.Bounds().Dx(); x += 4 {
			if r, g, _, _ := picture.At(x, y).RGBA(); r > 0xc000 && g < 0x2000 {
				sum, count = sum.Add(image.Pt(x, y)), count+1
			}
		}
	}
	return sum.Div(count)
}

func TestOneCallShowsWhatWorks(t *testing.T) {
	clicks := func(move func(image.Point) image.Point) func(modeltest.Prompt) modeltest.Completion {
		return func(prompt modeltest.Prompt) modeltest.Completion {
			at := move(redCentre(prompt.Images[0]))
			return modeltest.Completion{Content: fmt.Sprintf(`{"reason":"r","action":"click","target":{"x":%d,"y":%d}}`, at.X, at.Y)}
		}
	}
	inPixels := clicks(func(at image.Point) image.Point { return at })
	inThousandths := clicks(func(at image.Point) image.Point { return image.Pt(at.X*1000/width, at.Y*1000/height) })
	for _, c := range []struct {
		name           string
		model          func(modeltest.Prompt) modeltest.Completion
		verdicts, text string
		calls          int
	}{
		{"m", inPixels, "key+ images+ schema+ coords+", "1050 tokens", 1},
		{"qwen3-vl", inThousandths, "key+ images+ schema+ coords+", "lands on the red circle", 1},
		{"m", inThousandths, "key+ images+ schema+ coords-", "pass --coords normalized", 1},
		{"qwen3-vl", inPixels, "key+ images+ schema+ coords-", "pass --coords pixels", 1},
		{"m", clicks(func(image.Point) image.Point { return image.Pt(5, 5) }), "key+ images? schema+ coords-", "lands at (5, 5)", 1},
		{"m", func(modeltest.Prompt) modeltest.Completion { return modeltest.Completion{Content: "Sure!"} }, "key+ images? schema- coords?", "no JSON object", 2},
		{"m", func(prompt modeltest.Prompt) modeltest.Completion {
			if len(prompt.Images) > 0 {
				return modeltest.Completion{Raw: modeltest.Refuse("image input is not supported")}
			}
			return modeltest.Follow()(prompt)
		}, "key+ images? schema+ coords?", "the model takes none", 2},
		{"m", func(modeltest.Prompt) modeltest.Completion {
			return modeltest.Completion{Raw: &modeltest.Raw{Status: http.StatusUnauthorized}}
		}, "call-", "check the key in OPENAI_API_KEY", 1},
	} {
		server := modeltest.NewChat(t, c.model)
		model, err := agent.NewModel(agent.Options{Model: "openai/" + c.name, BaseURL: server.URL})
		if err != nil {
			t.Fatal(err)
		}
		var verdicts, texts []string
		for _, finding := range Model(t.Context(), model, nil) {
			verdicts, texts = append(verdicts, finding.Name+string("+?-"[finding.Verdict])), append(texts, finding.Text)
		}
		if got := strings.Join(verdicts, " "); got != c.verdicts || len(server.Requests()) != c.calls {
			t.Errorf("got %s after %d calls, want %s: %q", got, len(server.Requests()), c.verdicts, texts)
		}
		modeltest.Contains(t, strings.Join(texts, "\n"), c.text)
	}
}
