package fakescreen

import (
	"context"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tabstep/tabstep/session"
)

// do changes the form only if it returns no error.
func (f *form) do(action session.Action) (session.Outcome, error) {
	p, err := f.locate(action)
	if err != nil {
		return session.Outcome{}, err
	}
	next := *f
	text, err := next.apply(action, p)
	if err != nil {
		return session.Outcome{}, err
	}
	outcome := session.Outcome{Text: text, Effects: next.effectsSince(*f)}
	*f = next
	return outcome, nil
}

func (f *form) apply(action session.Action, p part) (string, error) {
	where := "the background"
	if p != nothing {
		where = f.element(p).String()
	}
	switch action.Kind {
	case session.Click, session.DoubleClick, session.TripleClick:
		f.click(p)
		f.selected = p == textBox && action.Kind != session.Click
		return "Clicked " + where + ".", nil
	case session.MouseDown:
		f.pressed = p
		return "Pressed the mouse button on " + where + ".", nil
	case session.MouseUp:
		if p == f.pressed {
			f.click(p)
		}
		f.pressed = nothing
		return "Released the mouse button on " + where + ".", nil
	case session.Type, session.FormInput:
		if p != textBox {
			return "", session.Miss(fmt.Sprintf("%s takes no text; %s.", where, controls))
		}
		f.selected = f.selected || !action.Place().IsZero()
		f.insert(action.Value)
		return "Typed into " + where + ".", nil
	case session.Press, session.HoldKey:
		return "Pressed " + action.Value + ".", f.pressAll(action)
	case session.RightClick, session.MiddleClick, session.Hover, session.MouseMove, session.Drag, session.Scroll, session.ScrollTo:
		return fmt.Sprintf("Did %s on %s.", action.Kind, where), nil
	case session.Navigate:
		if action.Value == "reload" {
			*f = form{}
			return "Reloaded the screen.", nil
		}
	case session.Screenshot, session.Zoom:
		return "Took a screenshot.", nil
	case session.ReadPage, session.Find:
		return f.tree(), nil
	case session.PageText:
		return f.text(), nil
	case session.ReadConsole, session.ReadNetwork:
		return "Nothing was logged.", nil
	case session.ListTabs:
		return tabID + " " + title + " (active)", nil
	}
	return "", session.Miss(fmt.Sprintf("The synthetic screen cannot %s; %s.", action.Kind, controls))
}

func (f *form) click(p part) {
	f.focus, f.selected = p, false
	f.submitted = f.submitted || p == button
}

func (f *form) insert(text string) {
	if f.selected {
		f.value = ""
	}
	text, entered := strings.CutSuffix(text, "\n")
	f.value, f.focus, f.selected, f.submitted = f.value+text, textBox, false, f.submitted || entered
}

func (f *form) pressAll(action session.Action) error {
	for range max(action.Repeat, 1) {
		for key := range strings.FieldsSeq(action.Value) {
			if err := f.press(key); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *form) press(key string) error {
	switch strings.ToLower(key) {
	case "enter", "return":
		f.submitted = f.submitted || f.focus != nothing
	case "tab", "shift+tab":
		f.focus, f.selected = f.focus%button+1, false
	case "ctrl+a", "cmd+a":
		f.selected = f.focus == textBox
	case "backspace":
		if f.focus == textBox {
			_, size := utf8.DecodeLastRuneInString(f.value)
			f.value = f.value[:len(f.value)-size]
			f.insert("")
		}
	case "space":
		f.submitted = f.submitted || f.focus == button
		return f.press(" ")
	case "escape", "esc", "shift", "ctrl", "alt", "up", "down", "left", "right", "home", "end", "delete":
	default:
		if utf8.RuneCountInString(key) != 1 {
			return session.Miss(fmt.Sprintf("Unknown key %q; the synthetic screen knows Enter, Tab, Space, Backspace, Escape, ctrl+a and single characters.", key))
		}
		if f.focus == textBox {
			f.insert(key)
		}
	}
	return nil
}

func (f form) effectsSince(old form) []string {
	var effects []string
	if f.value != old.value {
		effects = append(effects, fmt.Sprintf(`Its value is now "%s".`, f.value))
	}
	if f.submitted && !old.submitted {
		effects = append(effects, "The button turned green.")
	}
	if f.focus != old.focus && len(effects) == 0 {
		effects = append(effects, "The focus moved.")
	}
	return effects
}

// wait need not wait for a text: nothing on this screen changes by itself.
func (f form) wait(ctx context.Context, action session.Action) (session.Outcome, error) {
	if action.Until != "" {
		if !strings.Contains(f.text(), action.Until) {
			return session.Outcome{}, session.Miss(fmt.Sprintf("The text %q did not appear.", action.Until))
		}
		return session.Outcome{Text: fmt.Sprintf("The text %q is there.", action.Until)}, nil
	}
	seconds := action.Number(1)
	select {
	case <-time.After(time.Duration(seconds * float64(time.Second))):
		return session.Outcome{Text: fmt.Sprintf("Waited %gs.", seconds)}, nil
	case <-ctx.Done():
		return session.Outcome{}, ctx.Err()
	}
}
