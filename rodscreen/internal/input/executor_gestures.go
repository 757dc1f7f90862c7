package input

import (
	"context"
	"image"
	"math"
	"slices"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/internal/keys"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/session"
)

// pixel returns a point as the page's scripts and other tools measure it.
func (d *delegator) pixel(point dom.Point) image.Point {
	return image.Pt(int(math.Round(point.X/d.tab.Zoom())), int(math.Round(point.Y/d.tab.Zoom())))
}

func keyNames(chord keys.Chord) []string {
	var names []string
	for _, key := range chord {
		names = append(names, key.Name)
	}
	return names
}

// delegatePointer is delegate for a gesture at the action's point.
func (d *delegator) delegatePointer(ctx context.Context, kind session.Kind, to dom.Point) (bool, error) {
	if d.delegation == nil {
		return false, nil
	}
	modifiers, _ := keys.ParseModifiers(d.Modifiers, d.browser.Mac) // checkKeys has refused a bad one
	gesture := Gesture{Kind: kind, At: d.pixel(d.point), To: d.pixel(to), Modifiers: keyNames(modifiers)}
	if d.node != nil && d.X == nil {
		gesture.Element = d.tab.Element(d.node)
	}
	if kind == session.Drag && d.To.X == nil && d.Drop == "" && d.To.DX == 0 && d.To.DY == 0 {
		if destination, err := (locator{d.tab}).find(ctx, d.before, *d.To); err == nil {
			gesture.Drop = d.tab.Element(destination)
		}
	}
	d.context.ShowPointer(d.tab, d.point.X, d.point.Y)
	return d.delegate(ctx, gesture)
}

func (d *delegator) delegateClick(ctx context.Context) (bool, error) {
	kind := d.Kind
	if fillsField(kind) || kind == session.Upload {
		kind = session.Click
	}
	return d.delegatePointer(ctx, kind, dom.Point{})
}

func (d *delegator) delegateStroke(ctx context.Context, chord keys.Chord) (bool, error) {
	names := keyNames(chord)
	return d.delegate(ctx, Gesture{Kind: session.Press, Text: names[len(names)-1], Modifiers: names[:len(names)-1]})
}

// delegateText inserts tabs and a text area's line breaks itself: an executor
// would press their keys, which moves the focus or may send a message.
func (d *delegator) delegateText(ctx context.Context, text string, multiline bool) error {
	inserted := "\t"
	if multiline {
		inserted += "\n"
	}
	for text != "" {
		var err error
		length := strings.IndexAny(text, inserted)
		switch length {
		case 0:
			length, err = 1, d.sender.send(ctx, d.tab.Root.Session, proto.InputInsertText{Text: text[:1]})
		case -1:
			length = len(text)
			fallthrough
		default:
			_, err = d.delegate(ctx, Gesture{Kind: session.Type, Text: text[:length]})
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
func (d *delegator) delegateChoice(ctx context.Context, list *dom.Node, options []*dom.Node) (bool, error) {
	if d.delegation == nil || len(options) != 1 || list.Has("multiple") || options[0].Rendered() {
		return false, nil
	}
	chosen := options[0]
	if slices.ContainsFunc(dom.OptionsOf(list), func(other *dom.Node) bool {
		return other != chosen && (other.Name() == chosen.Name() || dom.OptionValue(other) == chosen.Name() || dom.OptionValue(other) == dom.OptionValue(chosen))
	}) {
		return false, nil
	}
	if problem, err := d.sender.runOn(ctx, list, "focus", false); err != nil || problem != "" {
		return err != nil, err
	}
	return d.delegate(ctx, Gesture{Kind: session.Select, Text: chosen.Name()})
}
