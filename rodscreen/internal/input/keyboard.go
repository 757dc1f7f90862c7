package input

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/internal/keys"
	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/page"
	"github.com/tabstep/tabstep/session"
)

// keyboard presses keys and types.
type keyboard struct {
	*step
	sender    *sender
	delegator *delegator
}

// checkKeys refuses an unknown key before anything is pressed.
func checkKeys(action session.Action, mac bool) error {
	_, err := keys.ParseModifiers(action.Modifiers, mac)
	if err == nil && (action.Kind == session.Press || action.Kind == session.HoldKey) {
		_, err = keys.Parse(action.Value, mac)
	}
	if err != nil {
		return session.Miss(err.Error())
	}
	return nil
}

func (k *keyboard) keyEvent(key keys.Key, modifiers int) proto.InputDispatchKeyEvent {
	if key.Shifted {
		modifiers |= keys.Shift
	}
	return proto.InputDispatchKeyEvent{
		Type: proto.InputDispatchKeyEventTypeKeyUp, Modifiers: modifiers,
		Key: key.Name, Code: key.Code, WindowsVirtualKeyCode: key.Virtual,
	}
}

func (k *keyboard) keysDown(chord keys.Chord) []proto.Request {
	var events []proto.Request
	modifiers := 0
	for _, key := range chord {
		modifiers |= key.Modifier
		event := k.keyEvent(key, modifiers)
		event.Type = proto.InputDispatchKeyEventTypeRawKeyDown
		if key.Text != "" && modifiers&^keys.Shift == 0 {
			event.Type, event.Text, event.UnmodifiedText = proto.InputDispatchKeyEventTypeKeyDown, key.Text, key.Text
		}
		if k.browser.Mac {
			event.Commands = keys.MacCommands(key, modifiers)
		}
		events = append(events, event)
	}
	return events
}

func (k *keyboard) keysUp(chord keys.Chord) []proto.Request {
	var events []proto.Request
	for i, key := range slices.Backward(chord) {
		modifiers := 0
		for _, held := range chord[:i] {
			modifiers |= held.Modifier
		}
		events = append(events, k.keyEvent(key, modifiers))
	}
	return events
}

func (k *keyboard) stroke(ctx context.Context, chord keys.Chord) error {
	if handled, err := k.delegator.delegateStroke(ctx, chord); handled {
		return err
	}
	return k.sender.send(ctx, k.tab.Root.Session, append(k.keysDown(chord), k.keysUp(chord)...)...)
}

func (k *keyboard) strokeNamed(ctx context.Context, name string) error {
	chords, err := keys.Parse(name, k.browser.Mac)
	if err != nil {
		return err
	}
	return k.stroke(ctx, chords[0])
}

func (k *keyboard) press(ctx context.Context) (string, error) {
	chords, _ := keys.Parse(k.Value, k.browser.Mac) // checkKeys has refused a bad one
	modifiers, _ := keys.ParseModifiers(k.Modifiers, k.browser.Mac)
	if !k.Place().IsZero() {
		if err := k.focus(ctx, false); err != nil {
			return "", err
		}
	}
	if k.Kind == session.HoldKey {
		return k.hold(ctx, slices.Concat(modifiers, slices.Concat(chords...)))
	}
	text := fmt.Sprintf("Pressed %s on %s.", k.Value, k.where())
	if k.Repeat > 1 {
		text = fmt.Sprintf("Pressed %s %d times on %s.", k.Value, k.Repeat, k.where())
	}
	for _, chord := range slices.Repeat(chords, max(k.Repeat, 1)) {
		if err := k.stroke(ctx, slices.Concat(modifiers, chord)); err != nil {
			return text, err
		}
	}
	return text, nil
}

// hold sends no repeats: their number would differ in a rewind.
func (k *keyboard) hold(ctx context.Context, chord keys.Chord) (string, error) {
	seconds := k.Duration
	if seconds == 0 {
		seconds = 1
	}
	text := fmt.Sprintf("Held %s for %gs on %s.", k.Value, seconds, k.where())
	if err := k.sender.send(ctx, k.tab.Root.Session, k.keysDown(chord)...); err != nil {
		return text, err
	}
	if err := chrome.Sleep(ctx, time.Duration(seconds*float64(time.Second))); err != nil {
		return text, err
	}
	return text, k.sender.send(ctx, k.tab.Root.Session, k.keysUp(chord)...)
}

// focus gives the element the keyboard, and may select its content.
func (k *keyboard) focus(ctx context.Context, selectAll bool) error {
	problem, err := k.sender.runOn(ctx, k.node, "focus", selectAll)
	if err == nil && problem != "" {
		return page.Missf("%s %s; nothing was typed", k.node, problem)
	}
	return err
}
