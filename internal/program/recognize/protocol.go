package recognize

import (
	"cmp"
	"encoding/json"
	"image"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tabstep/tabstep/internal/program/devtools"
	"github.com/tabstep/tabstep/session"
)

// parameters holds the fields of every call that readProtocol knows.
type parameters struct {
	Element
	Type                 string
	X, Y                 float64
	DeltaX, DeltaY       float64
	XDistance, YDistance float64
	Button               string
	ClickCount           int
	Modifiers            int
	Key, Text            string
	URL                  string
	Files                []string
	Accept               bool
	PromptText           string
	TouchPoints          []struct{ X, Y float64 }
}

func (p *parameters) point() *image.Point { return &image.Point{X: int(p.X), Y: int(p.Y)} }

// readProtocol reads the calls that mean the same whichever library makes them.
func (r *Recognizer) readProtocol(call devtools.Message) Reading {
	domain, _, _ := strings.Cut(call.Method, ".")
	if !slices.Contains([]string{"Input", "Page", "DOM", "Target"}, domain) {
		return Reading{}
	}
	p := devtools.Decode[parameters](call.Params)
	switch call.Method {
	case "Input.dispatchMouseEvent":
		return r.mouse(&p)
	case "Input.dispatchKeyEvent":
		return key(&p)
	case "Input.insertText":
		return Reading{Role: Act, Input: Text, Action: session.Action{Kind: session.Type, Value: p.Text}, Text: p.Text, KnownText: utf8.RuneCountInString(p.Text) > 1}
	case "Input.dispatchDragEvent":
		if p.Type == "drop" {
			return Reading{Role: Act, Input: MouseRelease, Action: session.Action{Kind: session.MouseUp}, Point: p.point()}
		}
		return Reading{Role: Act, Input: DragEvent, Action: session.Action{Kind: session.MouseMove}, Point: p.point()}
	case "Input.synthesizeScrollGesture":
		return scroll(-p.XDistance, -p.YDistance, p.point())
	case "Input.dispatchTouchEvent":
		if p.Type != "touchStart" || len(p.TouchPoints) == 0 {
			return Reading{Role: Tail, Input: MouseRelease}
		}
		p.X, p.Y = p.TouchPoints[0].X, p.TouchPoints[0].Y
		return Reading{Role: Act, Input: MousePress, Action: session.Action{Kind: session.Click}, Point: p.point()}
	case "Input.setInterceptDrags", "Input.setIgnoreInputEvents", "Input.cancelDragging":
		return Reading{}
	case "Page.navigate":
		return act(session.Navigate, cmp.Or(p.URL, "about:blank"), Element{})
	case "Page.reload":
		return act(session.Navigate, "reload", Element{})
	case "Page.navigateToHistoryEntry":
		return act(session.Navigate, "back", Element{}) // or forward, which only the browser knows
	case "Page.handleJavaScriptDialog":
		answer := act(session.Dialog, "dismiss", Element{})
		if p.Accept {
			answer.Action.Value, answer.Action.Answer = "accept", p.PromptText
		}
		return answer
	case "Target.createTarget":
		return act(session.NewTab, strings.TrimPrefix(p.URL, "about:blank"), Element{})
	case "Target.closeTarget", "Page.close":
		return act(session.CloseTab, "", Element{})
	case "DOM.setFileInputFiles":
		if len(p.Files) > 0 {
			upload := act(session.Upload, "", p.Element)
			upload.Action.Paths = p.Files
			return upload
		}
	case "DOM.focus":
		return focus(p.Element, "{}")
	case "Page.setDocumentContent", "DOM.setOuterHTML", "DOM.setAttributeValue", "DOM.setAttributesAsText",
		"DOM.setNodeValue", "DOM.removeAttribute", "DOM.removeNode":
	default:
		if domain != "Input" {
			return Reading{}
		}
	}
	// It changes the page, and no action has a name for it.
	return act(session.JavaScript, call.Method+"("+string(call.Params)+")", Element{})
}

func (r *Recognizer) mouse(p *parameters) Reading {
	reading := Reading{Role: Act, Point: p.point(), Clicks: p.ClickCount}
	switch p.Type {
	case "mouseWheel":
		return scroll(p.DeltaX, p.DeltaY, p.point())
	case "mousePressed":
		reading.Input, reading.Action.Kind = MousePress, clickKind(p.Button, p.ClickCount)
	case "mouseReleased":
		reading.Input, reading.Action.Kind = MouseRelease, session.MouseUp
	default:
		reading.Input, reading.Action.Kind = MouseMove, session.Hover
		if r.Library.Name == BrowserUse { // it moves only to click, and waits for the answer first
			reading.Role, reading.Ack = Lead, json.RawMessage("{}")
		}
	}
	reading.Action.Modifiers = strings.Join(modifiers(p.Modifiers), "+")
	return reading
}

func clickKind(button string, count int) session.Kind {
	switch {
	case button == "right":
		return session.RightClick
	case button == "middle":
		return session.MiddleClick
	case count == 2:
		return session.DoubleClick
	case count > 2:
		return session.TripleClick
	}
	return session.Click
}

func scroll(right, down float64, at *image.Point) Reading {
	action := session.Action{Kind: session.Scroll, Value: strconv.Itoa(int(down))}
	if math.Abs(right) > math.Abs(down) {
		action.Direction, action.Value = "right", strconv.Itoa(int(right))
	}
	return Reading{Role: Act, Input: Wheel, Action: action, Point: at}
}

const shiftBit = 8

func modifiers(bits int) (names []string) {
	for i, name := range []string{"alt", "ctrl", "meta", "shift"} {
		if bits&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// key reads a key that stands for a character as typing, and any other as a press.
func key(p *parameters) Reading {
	name := cmp.Or(p.Key, p.Text, "Unidentified")
	switch name {
	case "\r", "\n":
		name = "Enter"
	case "\t":
		name = "Tab"
	}
	chord := strings.Join(append(modifiers(p.Modifiers), strings.Replace(name, " ", "Space", 1)), "+")
	press := session.Action{Kind: session.Press, Value: chord}
	isCharacter := utf8.RuneCountInString(name) == 1 && p.Modifiers&^shiftBit == 0
	switch {
	case p.Type == "keyUp":
		return Reading{Role: Tail, Input: KeyUp, Action: press}
	case slices.Contains([]string{"Shift", "Control", "Alt", "Meta"}, name):
		return Reading{Role: Lead, Input: Modifier, Action: session.Action{Kind: session.Press, Value: name}, Ack: json.RawMessage("{}")}
	case isCharacter:
		return Reading{Role: Act, Input: KeyDown, Action: session.Action{Kind: session.Type}, Text: p.Text}
	case p.Type == "char":
		return Reading{Role: Act, Input: Text, Action: press}
	}
	return Reading{Role: Act, Input: KeyDown, Action: press}
}
