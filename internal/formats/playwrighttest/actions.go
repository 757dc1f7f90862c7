package playwrighttest

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/tabstep/tabstep/internal/formats/script"
	"github.com/tabstep/tabstep/internal/keys"
	"github.com/tabstep/tabstep/session"
)

var errNoEquivalent = errors.New("has no equivalent in Playwright, and is left out")

// action writes the statements for one line.
func (g *generator) action(line script.Line) error {
	action, element := line.Action, g.locator(line)
	switch action.Kind {
	case session.Click, session.DoubleClick, session.TripleClick, session.RightClick, session.MiddleClick:
		return g.click(action, element)
	case session.Hover, session.MouseMove:
		g.moveTo(action.Place(), element)
	case session.MouseDown, session.MouseUp:
		g.moveTo(action.Place(), element)
		g.add("await page.mouse.%s();", strings.TrimPrefix(string(action.Kind), "left_mouse_"))
	case session.Drag:
		g.drag(action, element)
	case session.Scroll:
		g.moveTo(action.Place(), element)
		g.scroll(action)
	case session.Type, session.FormInput, session.Select:
		return g.enter(line, element)
	case session.Press, session.HoldKey:
		return g.press(action, element)
	case session.Navigate:
		g.navigate(action.Value)
	case session.Wait:
		if action.Until != "" {
			g.expectText(action.Until, fmt.Sprintf(", { timeout: %.0f }", 1000*action.Number(10)))
		} else {
			g.add("await page.waitForTimeout(%.0f);", 1000*action.Number(1))
		}
	case session.JavaScript:
		g.add("await page.evaluate(%s);", g.text(action.Value))
	case session.NewTab:
		g.add("await page.context().newPage();")
	case session.CloseTab:
		g.add("await page.close();")
	case session.Dialog, session.SwitchTab, session.Done: // see answerDialogs and followTab
	default:
		return g.onElement(action, element)
	}
	return nil
}

// onElement writes the actions that cannot be done at a position.
func (g *generator) onElement(action session.Action, element string) error {
	switch {
	case element == "":
		return errNoEquivalent
	case action.Kind == session.ScrollTo:
		g.add("await %s.scrollIntoViewIfNeeded();", element)
	case action.Kind == session.Upload:
		g.add("await %s;", g.call("upload", "page", element, g.list(action.Paths)))
	default:
		return errNoEquivalent
	}
	return nil
}

func (g *generator) click(action session.Action, element string) error {
	method, options := "click", map[session.Kind]string{
		session.TripleClick: "{ clickCount: 3 }", session.RightClick: "{ button: 'right' }", session.MiddleClick: "{ button: 'middle' }",
	}[action.Kind]
	if action.Kind == session.DoubleClick {
		method = "dblclick"
	}
	held, err := keys.ParseModifiers(action.Modifiers, false)
	if err != nil {
		return errNoEquivalent
	}
	g.holding(held, func() {
		if element != "" {
			g.add("await %s.%s(%s);", element, method, options)
		} else {
			g.add("await page.mouse.%s(%s);", method, strings.TrimSuffix(point(action.Place())+", "+options, ", "))
		}
	})
	return nil
}

// holding keeps a chord down around what during writes.
func (g *generator) holding(chord keys.Chord, during func()) {
	for _, key := range chord {
		g.add("await page.keyboard.down(%s);", literal(key.Name))
	}
	during()
	for i := range chord {
		g.add("await page.keyboard.up(%s);", literal(chord[len(chord)-1-i].Name))
	}
}

func (g *generator) moveTo(place session.Place, element string) {
	if element != "" {
		g.add("await %s.hover();", element)
	} else if place.X != nil {
		g.add("await page.mouse.move(%s, { steps: 5 });", point(place))
	}
}

func (g *generator) drag(action session.Action, element string) {
	destination := g.written("page", *action.To)
	g.moveTo(action.Place(), element)
	g.add("await page.mouse.down();")
	if destination == "" {
		g.moveTo(*action.To, "")
	} else {
		share := cmp.Or(map[string]string{"before": "0.25", "after": "0.75"}[action.Drop], "0.5")
		g.add("await %s;", g.call("moveInto", "page", destination, share, fmt.Sprint(action.To.DX), fmt.Sprint(action.To.DY)))
	}
	g.add("await page.mouse.up();")
}

func (g *generator) scroll(action session.Action) {
	const defaultShare = 0.8 // of the viewport
	sideways, backwards := action.Direction == "left" || action.Direction == "right", action.Direction == "left" || action.Direction == "up"
	format, side := "await page.mouse.wheel(0, %.0f);", g.Height
	if sideways {
		format, side = "await page.mouse.wheel(%.0f, 0);", g.Width
	}
	distance := action.Number(defaultShare * float64(side))
	if backwards {
		distance = -distance
	}
	g.add(format, distance)
}

func (g *generator) enter(line script.Line, element string) error {
	action, role := line.Action, line.Action.Role
	if line.Step.Target != nil {
		role = line.Step.Target.Role
	}
	value := g.text(action.Value)
	switch {
	case action.Kind == session.Type && action.Place().IsZero():
		g.add("await page.keyboard.type(%s);", value)
	case action.Kind == session.Type && element == "":
		g.add("await page.mouse.click(%s);", point(action.Place()))
		g.add("await page.keyboard.press('ControlOrMeta+a');")
		g.add("await page.keyboard.type(%s);", value)
	case element == "":
		return errNoEquivalent
	case role == "listbox":
		g.add("await %s.selectOption(%s);", element, g.list(strings.Split(action.Value, ", ")))
	case action.Kind == session.Select:
		g.add("await %s.selectOption(%s);", element, value)
	case action.Kind == session.FormInput && (role == "checkbox" || role == "radio" || role == "switch"):
		g.add("await %s.setChecked(%t);", element, strings.EqualFold(action.Value, "true"))
	case action.Kind == session.Type && strings.Contains(action.Value, "\n"): // which is the Enter key
		g.add("await %s.clear();", element)
		g.add("await %s.pressSequentially(%s);", element, value)
	case role == "combobox" || role == "":
		g.add("await %s;", g.call("setValue", element, value))
	default:
		g.add("await %s.fill(%s);", element, value)
	}
	return nil
}

func (g *generator) press(action session.Action, element string) error {
	chords, err := keys.Parse(action.Value, false)
	if err != nil {
		return errNoEquivalent
	}
	if element != "" {
		g.add("await %s.focus();", element)
	}
	for range max(action.Repeat, 1) {
		for _, chord := range chords {
			switch {
			case action.Kind == session.HoldKey:
				g.holding(chord, func() { g.add("await page.waitForTimeout(%.0f);", 1000*action.Duration) })
			case chord[0].Code == "": // Playwright presses only the keys of a US keyboard
				g.add("await page.keyboard.type(%s);", literal(chord[0].Text))
			default:
				g.add("await page.keyboard.press(%s);", literal(chordName(chord)))
			}
		}
	}
	return nil
}

func chordName(chord keys.Chord) string {
	names := make([]string, len(chord))
	for i, key := range chord {
		names[i] = key.Name
	}
	return strings.Join(names, "+")
}

func (g *generator) navigate(address string) {
	switch method := (map[string]string{"back": "goBack", "forward": "goForward", "reload": "reload"})[address]; {
	case method != "":
		g.add("await page.%s();", method)
	case strings.Contains(address, "://"):
		g.add("await page.goto(%s);", g.text(address))
	default:
		g.add("await page.goto(new URL(%s, page.url()).href);", g.text(address))
	}
}

func point(place session.Place) string {
	return fmt.Sprintf("%d, %d", *cmp.Or(place.X, new(0)), *cmp.Or(place.Y, new(0)))
}
