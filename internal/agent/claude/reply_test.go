package claude

import (
	"encoding/json"
	"fmt"
	"image"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tabstep/tabstep/internal/agent/computer"
	"github.com/tabstep/tabstep/internal/agent/modeltest"
	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/internal/proptest"
	"github.com/tabstep/tabstep/session"
)

func anyInput() *rapid.Generator[string] {
	names := rapid.SampledFrom(strings.Fields(`text url target from coordinate start_coordinate region duration repeat value
		scroll_direction scroll_amount tab_id query paths ref filter depth modifiers accept other`))
	values := rapid.SampledFrom([]string{`null`, `""`, `"up"`, `"E1"`, `0`, `2`, `-1`, `1e99`, `true`, `[]`, `[7,8]`, `[7,null]`, `[1,1,9,9]`, `["f"]`,
		`{}`, `{"type":"ref","ref":"E1"}`, `{"type":"coordinate","x":7,"y":8}`, `{"type":"coordinate","x":7}`, `{"type":"ref","x":7,"y":8}`})
	return rapid.Map(rapid.MapOfN(names, values, 0, 3), func(fields map[string]string) string {
		object := map[string]json.RawMessage{}
		for name, value := range fields {
			object[name] = json.RawMessage(value)
		}
		return plainjson.Text(object)
	})
}

func TestNoCallBecomesAnActionThatItDidNotState(t *testing.T) {
	setups := []setup{
		newAgent(t, "http://models.invalid", Options{Enable: modeltest.BrowserMembers()}).setup(true),
		newAgent(t, "http://models.invalid", Options{Toolset: "computer"}).setup(true),
	}
	proptest.Check(t, func(t *rapid.T) {
		s := rapid.SampledFrom(setups).Draw(t, "toolset")
		input := anyInput().Draw(t, "input")
		for _, member := range s.members {
			proposal := s.propose(replyBlock{Name: member, ToolsetName: s.name, Input: json.RawMessage(input)}, &computer.Pointer{})
			action := proposal.Action
			if proposal.Problem != "" {
				continue
			}
			statedPoint := action.X == nil || *action.X == 7 && *action.Y == 8 && strings.Contains(input, "8")
			statedValue := action.Kind == session.Scroll || strings.Contains(input, action.Value)
			if action.Validate() != nil || action.Kind != kindOf(member) || !strings.Contains(input, action.Target) && action.Target != "UP" || !statedPoint || !statedValue {
				t.Fatalf("%s %s became %s", member, input, plainjson.Text(action))
			}
		}
	})
}

func TestNoResponseCrashesTheLoopOrReachesThePage(t *testing.T) {
	blocks := rapid.SampledFrom([]string{`null`, `7`, `"x"`, `[]`, `{}`, `{"type":"text"}`, `{"type":"text","text":7}`, `{"type":"thinking"}`,
		`{"type":"tool_use"}`, `{"type":"tool_use","id":"a","name":"type","toolset_name":"browser","input":"{}"}`,
		`{"type":"tool_use","id":"a","name":"type","input":{"text":"x"}}`, `{"type":"tool_use","id":7,"name":7,"input":{}}`, `{"type":"novel"}`, `{`})
	stops := rapid.SampledFrom([]string{`"tool_use"`, `"end_turn"`, `"pause_turn"`, `"max_tokens"`, `"refusal"`, `null`, `7`, `""`})
	var body string
	server := modeltest.NewMessages(t, func(asked) answer { return answer{Raw: &modeltest.Raw{Body: body}} })
	proptest.Check(t, func(rt *rapid.T) {
		shape := rapid.SampledFrom([]string{`{"content":[%s],"stop_reason":%s}`, `{"content":%s,"stop_reason":%s,"usage":7}`, `%s%.0s`}).Draw(rt, "shape")
		body = fmt.Sprintf(shape, strings.Join(rapid.SliceOfN(blocks, 0, 3).Draw(rt, "blocks"), ","), stops.Draw(rt, "stop"))
		settings := config(newAgent(t, server.URL, Options{}), session.ApproveNone)
		settings.Limits.Steps = 2
		run, err := session.New(settings)
		if err != nil {
			rt.Fatal(err)
		}
		if err := run.Run(t.Context()); err != nil && strings.Contains(err.Error(), "crashed") {
			rt.Fatal(err)
		}
		server.TakeViolations() // the server disowns calls that it did not issue
		last, _ := run.Snapshot()
		if slices.ContainsFunc(last.Steps, func(step *session.Step) bool { return step.Status.Succeeded() }) {
			rt.Fatalf("%s was acted on", body)
		}
	})
}

func TestPhotographsStayWithinTheSizeLimits(t *testing.T) {
	noise := image.NewRGBA(image.Rect(0, 0, 1400, 1000))
	if _, err := rand.NewChaCha8([32]byte{}).Read(noise.Pix); err != nil {
		t.Fatal(err)
	}
	shot, err := screenshot(&session.Frame{Picture: session.PictureFromImage(noise)}, image.Rectangle{})
	if err != nil || shot.Source.MediaType != "image/jpeg" || len(shot.Source.Data) > maxImageBytes {
		t.Fatalf("got %s of %d bytes, %v", shot.Source.MediaType, len(shot.Source.Data), err)
	}
	heavy := message{Role: "user", Blocks: []block{{Type: "tool_result", Content: []block{imageBlock("image/png", make([]byte, maxImageBytes))}}}}
	past := &conversation{messages: slices.Repeat([]message{heavy}, 5)}
	added := record{Messages: []message{heavy}, Header: computer.Header{Prunes: true}}
	if !past.needsPruning(added) || past.with(added).needsPruning(added) || heavy.Blocks[0].Content[0].Source == nil {
		t.Error("six large images must be pruned, in a copy, to a size that leaves room")
	}
}
