package rodscreen

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/keys"
	"github.com/tabstep/tabstep/session"
)

// checkKeys refuses an unknown key before anything is pressed.
func (s *Screen) checkKeys(action session.Action) error {
	_, err := keys.ParseModifiers(action.Modifiers, s.mac)
	if err == nil && (action.Kind == session.Press || action.Kind == session.HoldKey) {
		_, err = keys.Parse(action.Value, s.mac)
	}
	if err != nil {
		return session.Miss(err.Error())
	}
	return nil
}

func (a *act) keyEvent(key keys.Key, modifiers int) proto.InputDispatchKeyEvent {
	if key.Shifted {
		modifiers |= keys.Shift
	}
	return proto.InputDispatchKeyEvent{
		Type: proto.InputDispatchKeyEventTypeKeyUp, Modifiers: modifiers,
		Key: key.Name, Code: key.Code, WindowsVirtualKeyCode: key.Virtual,
	}
}

func (a *act) keysDown(chord keys.Chord) []proto.Request {
	var events []proto.Request
	modifiers := 0
	for _, key := range chord {
		modifiers |= key.Modifier
		event := a.keyEvent(key, modifiers)
		event.Type = proto.InputDispatchKeyEventTypeRawKeyDown
		if key.Text != "" && modifiers&^keys.Shift == 0 {
			event.Type, event.Text, event.UnmodifiedText = proto.InputDispatchKeyEventTypeKeyDown, key.Text, key.Text
		}
		if a.world.screen.mac {
			event.Commands = keys.MacCommands(key, modifiers)
		}
		events = append(events, event)
	}
	return events
}

func (a *act) keysUp(chord keys.Chord) []proto.Request {
	var events []proto.Request
	for i, key := range slices.Backward(chord) {
		modifiers := 0
		for _, held := range chord[:i] {
			modifiers |= held.Modifier
		}
		events = append(events, a.keyEvent(key, modifiers))
	}
	return events
}

func (a *act) stroke(ctx context.Context, chord keys.Chord) error {
	if handled, err := a.delegateStroke(ctx, chord); handled {
		return err
	}
	return a.send(ctx, a.tab.root.Session, append(a.keysDown(chord), a.keysUp(chord)...)...)
}

func (a *act) strokeNamed(ctx context.Context, name string) error {
	chords, err := keys.Parse(name, a.world.screen.mac)
	if err != nil {
		return err
	}
	return a.stroke(ctx, chords[0])
}

func (a *act) press(ctx context.Context) (string, error) {
	chords, _ := keys.Parse(a.Value, a.world.screen.mac) // checkKeys has refused a bad one
	modifiers, _ := keys.ParseModifiers(a.Modifiers, a.world.screen.mac)
	if !a.Place().IsZero() {
		if err := a.focus(ctx, false); err != nil {
			return "", err
		}
	}
	if a.Kind == session.HoldKey {
		return a.hold(ctx, slices.Concat(modifiers, slices.Concat(chords...)))
	}
	text := fmt.Sprintf("Pressed %s on %s.", a.Value, a.where())
	if a.Repeat > 1 {
		text = fmt.Sprintf("Pressed %s %d times on %s.", a.Value, a.Repeat, a.where())
	}
	for _, chord := range slices.Repeat(chords, max(a.Repeat, 1)) {
		if err := a.stroke(ctx, slices.Concat(modifiers, chord)); err != nil {
			return text, err
		}
	}
	return text, nil
}

// hold sends no repeats: their number would differ in a rewind.
func (a *act) hold(ctx context.Context, chord keys.Chord) (string, error) {
	seconds := a.Duration
	if seconds == 0 {
		seconds = 1
	}
	text := fmt.Sprintf("Held %s for %gs on %s.", a.Value, seconds, a.where())
	if err := a.send(ctx, a.tab.root.Session, a.keysDown(chord)...); err != nil {
		return text, err
	}
	if err := sleep(ctx, time.Duration(seconds*float64(time.Second))); err != nil {
		return text, err
	}
	return text, a.send(ctx, a.tab.root.Session, a.keysUp(chord)...)
}

// focus gives the element the keyboard, and may select its content.
func (a *act) focus(ctx context.Context, selectAll bool) error {
	problem, err := a.runOn(ctx, a.node, "focus", selectAll)
	if err == nil && problem != "" {
		return missf("%s %s; nothing was typed", a.node, problem)
	}
	return err
}

// typeText presses a key for each character that has one, and inserts the rest
// as an input method would. Where Enter might send a message, a line break is inserted too.
func (a *act) typeText(ctx context.Context, text string) error {
	const mostKeys = 2000
	multiline := a.node != nil && a.node.TakesText() && a.node.Tag != "input"
	hasKey := func(r rune) bool { return r != '\t' && (r != '\n' || !multiline) && keys.ForCharacter(r).Code != "" }
	rest := []rune(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
	if a.delegation != nil {
		return a.delegateText(ctx, string(rest), multiline)
	}
	for len(rest) > 0 {
		var err error
		length := slices.IndexFunc(rest, func(r rune) bool { return hasKey(r) && (len(rest) <= mostKeys || r == '\n') })
		switch length {
		case 0:
			length, err = 1, a.stroke(ctx, keys.Chord{keys.ForCharacter(rest[0])})
		case -1:
			length = len(rest)
			fallthrough
		default:
			err = a.send(ctx, a.tab.root.Session, proto.InputInsertText{Text: string(rest[:length])})
		}
		if err != nil {
			return err
		}
		rest = rest[length:]
	}
	return nil
}
