package claude

import (
	"context"
	"image"
	"slices"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/agent/modeltest"
	"github.com/tabstep/tabstep/internal/fakescreen"
	"github.com/tabstep/tabstep/session"
)

func TestAll17ComputerMembers(t *testing.T) {
	reply := calls("computer",
		"screenshot", `left_click {"coordinate":[100,80]}`, `type {"text":"hello"}`, `triple_click`, `key {"text":"a","repeat":2}`,
		`hold_key {"text":"shift","duration":0}`, `double_click {"coordinate":[100,80],"text":"shift"}`, `right_click {"coordinate":[5,5]}`,
		`middle_click {"coordinate":[6,6]}`, `left_click_drag {"start_coordinate":[1,1],"coordinate":[9,8]}`, "cursor_position",
		`scroll {"scroll_direction":"down","scroll_amount":2}`, `zoom {"region":[0,0,100,100]}`, `wait {"duration":0}`,
		`mouse_move {"coordinate":[90,140]}`, "left_mouse_down", "left_mouse_up")
	server := modeltest.NewMessages(t, modeltest.Replies(reply))
	settings := config(newAgent(t, server.URL, Options{Toolset: "computer", Keyboard: true}), session.ApproveNone)
	settings.Guards, settings.Checks = session.Guards{Stalls: -1}, []session.Check{{Kind: session.CheckText, Want: "aa"}}
	last := modeltest.Start(t, settings).End(session.RunDone)

	results := server.Requests()[1].Results
	for _, member := range modeltest.ComputerMembers() {
		if !slices.ContainsFunc(results, func(r modeltest.Result) bool { return r.Name == member && !r.IsError }) {
			t.Errorf("%s did not succeed", member)
		}
	}
	if results[10].Text != "X=9,Y=8" || results[12].Pictures[0] != image.Pt(200, 200) || last.Steps[6].Action.Modifiers != "shift" {
		t.Errorf("got %+v", results)
	}
	modeltest.Contains(t, results[16].Text, "turned green")
}

func TestComputerKeyboardNeedsAnOperatorOrAnOptIn(t *testing.T) {
	_, requests := unattended(t, Options{Toolset: "computer"}, session.RunDone, calls("computer", `type {"text":"a"}`, "screenshot"))
	results := requests[1].Results
	if len(requests[0].Members) != 14 || results[1].Text != "Not executed: an earlier computer action in this turn failed." {
		t.Errorf("got %v and %+v", requests[0].Members, results)
	}
	modeltest.Contains(t, results[0].Text, "not permitted")
	if got := newAgent(t, "http://models.invalid", Options{Toolset: "computer"}).setup(true).enabled; len(got) != 17 {
		t.Errorf("with an operator there are %v", got)
	}
}

// vast reports a picture too large for the API, with the form in its corner.
type vast struct{ *fakescreen.Screen }

func (v vast) Observe(ctx context.Context) (*session.Frame, error) {
	frame, err := v.Screen.Observe(ctx)
	frame.Picture = session.PictureFromImage(image.NewRGBA(image.Rect(0, 0, 4000, 200)))
	return frame, err
}

func TestPointsAreConvertedBothWays(t *testing.T) {
	server := modeltest.NewMessages(t, modeltest.Replies(calls("computer", `left_click {"coordinate":[45,70]}`, "cursor_position")))
	settings := config(newAgent(t, server.URL, Options{Toolset: "computer"}), session.ApproveNone)
	settings.Screen = vast{fakescreen.New()}
	click := modeltest.Start(t, settings).End(session.RunDone).Steps[0]
	requests := server.Requests()
	if *click.Action.X != 90 || *click.Action.Y != 140 || requests[0].Pictures[0] != image.Pt(2000, 100) || !strings.HasPrefix(requests[1].Results[1].Text, "X=45,Y=70") {
		t.Errorf("got %s and %+v", click.Action.Place(), requests)
	}
}
