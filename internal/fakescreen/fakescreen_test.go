package fakescreen

import (
	"errors"
	"image/color"
	"testing"

	"github.com/tabstep/tabstep/session"
)

func do(t *testing.T, screen *Screen, text string) error {
	t.Helper()
	action, err := session.ParseAction([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	_, err = screen.Do(t.Context(), session.Order{Action: action})
	return err
}

func TestTheButtonTurnsGreenOnlyWhenItIsHit(t *testing.T) {
	for point, hit := range map[string]bool{
		`"x": 20, "y": 120`: true, `"x": 159, "y": 159`: true, `"x": 19, "y": 140`: false, `"x": 90, "y": 161`: false,
	} {
		screen := New()
		if err := do(t, screen, `{"action": "click", `+point+`}`); err != nil {
			t.Fatal(err)
		}
		if got := screen.form.paint().RGBAAt(25, 125) == (color.RGBA{R: 0x16, G: 0xa3, B: 0x4a, A: 0xff}); got != hit {
			t.Errorf("%s: green is %v", point, got)
		}
	}
}

func TestTypingAppendsAtTheFocusAndReplacesOnAnElement(t *testing.T) {
	screen := New()
	for _, c := range [][2]string{
		{`{"action": "type", "text": "hello"}`, "hello"},
		{`{"action": "type", "text": " 张三"}`, "hello 张三"},
		{`{"action": "press", "value": "Backspace"}`, "hello 张"},
		{`{"action": "type", "selector": "#text", "text": "new"}`, "new"},
		{`{"action": "press", "value": "ctrl+a x"}`, "x"},
	} {
		if err := do(t, screen, c[0]); err != nil || screen.form.value != c[1] {
			t.Fatalf("%s: %q, %v", c[0], screen.form.value, err)
		}
	}
}

func TestWhatCannotBeDoneIsAMissAndChangesNothing(t *testing.T) {
	screen := New()
	for _, action := range []string{
		`{"action": "click", "target": "E2"}`, `{"action": "click", "x": 400, "y": 10}`, `{"action": "type", "target": "E1", "text": "a"}`,
		`{"action": "press", "value": "Tab Frobnicate"}`, `{"action": "new_tab"}`, `{"action": "wait", "until": "never"}`,
	} {
		if err := do(t, screen, action); !errors.As(err, new(session.Miss)) || screen.form != (form{}) {
			t.Errorf("%s: %v, form %+v", action, err, screen.form)
		}
	}
}
