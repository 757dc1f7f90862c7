package rodscreen

import (
	"context"
	"encoding/json"
	"image"
	"math"
	"slices"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/rodscreen/internal/keys"
	"github.com/tabstep/tabstep/session"
)

func pixel(point dom.Point) image.Point {
	return image.Pt(int(math.Round(point.X)), int(math.Round(point.Y)))
}

func keyNames(chord keys.Chord) []string {
	var names []string
	for _, key := range chord {
		names = append(names, key.Name)
	}
	return names
}

// delegatePointer is delegate for a gesture at the action's point.
func (a *act) delegatePointer(ctx context.Context, kind session.Kind, to dom.Point) (bool, error) {
	if a.delegation == nil {
		return false, nil
	}
	modifiers, _ := keys.ParseModifiers(a.Modifiers, a.world.screen.mac) // checkKeys has refused a bad one
	gesture := Gesture{Kind: kind, At: pixel(a.point), To: pixel(to), Modifiers: keyNames(modifiers)}
	if a.node != nil && a.X == nil {
		gesture.Element = a.tab.element(a.node)
	}
	if kind == session.Drag && a.To.X == nil {
		if destination, err := a.tab.find(ctx, a.page, *a.To); err == nil {
			gesture.Drop = a.tab.element(destination)
		}
	}
	a.world.showPointer(a.tab, a.point.X, a.point.Y)
	return a.delegate(ctx, gesture)
}

func (a *act) delegateClick(ctx context.Context) (bool, error) {
	kind := a.Kind
	if fillsField(kind) || kind == session.Upload {
		kind = session.Click
	}
	return a.delegatePointer(ctx, kind, dom.Point{})
}

func (a *act) delegateStroke(ctx context.Context, chord keys.Chord) (bool, error) {
	names := keyNames(chord)
	return a.delegate(ctx, Gesture{Kind: session.Press, Text: names[len(names)-1], Modifiers: names[:len(names)-1]})
}

// delegateText inserts tabs and a text area's line breaks itself: an executor
// would press their keys, which moves the focus or may send a message.
func (a *act) delegateText(ctx context.Context, text string, multiline bool) error {
	inserted := "\t"
	if multiline {
		inserted += "\n"
	}
	for text != "" {
		var err error
		length := strings.IndexAny(text, inserted)
		switch length {
		case 0:
			length, err = 1, a.send(ctx, a.tab.root.Session, proto.InputInsertText{Text: text[:1]})
		case -1:
			length = len(text)
			fallthrough
		default:
			_, err = a.delegate(ctx, Gesture{Kind: session.Type, Text: text[:length]})
		}
		if err != nil {
			return err
		}
		text = text[length:]
	}
	return nil
}

// delegateChoice leaves to the caller a choice that a label alone does not
// settle, and one from a list that is open, which an executor would leave open.
func (a *act) delegateChoice(ctx context.Context, list *dom.Node, options []*dom.Node) (bool, error) {
	if a.delegation == nil || len(options) != 1 || list.Has("multiple") || options[0].Rendered() {
		return false, nil
	}
	chosen := options[0]
	if slices.ContainsFunc(list.Options(), func(other *dom.Node) bool {
		return other != chosen && (other.Name() == chosen.Name() || other.OptionValue() == chosen.Name() || other.OptionValue() == chosen.OptionValue())
	}) {
		return false, nil
	}
	if problem, err := a.runOn(ctx, list, "focus", false); err != nil || problem != "" {
		return err != nil, err
	}
	return a.delegate(ctx, Gesture{Kind: session.Select, Text: chosen.Name()})
}

// sendNavigation sends a reload or a move through the history.
func (a *act) sendNavigation(ctx context.Context, request proto.Request) error {
	if handled, err := a.delegate(ctx, Gesture{Kind: session.Navigate, Text: a.Value}); handled {
		return err
	}
	return a.send(ctx, a.tab.root.Session, request)
}

// navigation is the browser's answer to Page.navigate.
type navigation struct {
	ErrorText  string
	IsDownload bool
}

// goTo navigates to the action's URL.
func (a *act) goTo(ctx context.Context) (result navigation, err error) {
	if handled, err := a.delegate(ctx, Gesture{Kind: session.Navigate, Text: a.Value}); handled {
		_ = json.Unmarshal(a.relayed.Answer, &result) // Without an answer there is an error.
		return result, err
	}
	call, err := a.ask(ctx, a.tab.root.Session, proto.PageNavigate{URL: a.Value})
	if err == nil {
		err = call.Wait(&result)
	}
	return result, err
}
