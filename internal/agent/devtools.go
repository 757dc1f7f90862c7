package agent

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"slices"
	"strconv"
	"strings"

	"github.com/tabstep/tabstep/session"
)

//go:embed devtools_wait.js
var waitForExpression string

// recorderTimeout is the Recorder's own default, in milliseconds.
const recorderTimeout = 5000

// recorderFile is what Chrome DevTools' Recorder panel exports as JSON.
type recorderFile struct {
	Title   string            `json:"title"`
	Timeout number            `json:"timeout"`
	Steps   []json.RawMessage `json:"steps"`
}

type recorderStep struct {
	Type      string            `json:"type"`
	Target    string            `json:"target"`
	Selectors []json.RawMessage `json:"selectors"`
	Timeout   number            `json:"timeout"`
	Frame     []number          `json:"frame"`
	Asserted  []struct {
		Type string `json:"type"`
	} `json:"assertedEvents"`

	Width      number `json:"width"`
	Height     number `json:"height"`
	Scale      number `json:"deviceScaleFactor"`
	Mobile     bool   `json:"isMobile"`
	Touch      bool   `json:"hasTouch"`
	URL        string `json:"url"`
	Button     string `json:"button"`
	Value      string `json:"value"`
	Key        string `json:"key"`
	X          number `json:"x"`
	Y          number `json:"y"`
	Expression string `json:"expression"`

	Visible    *bool                      `json:"visible"`
	Count      *number                    `json:"count"`
	Operator   string                     `json:"operator"`
	Properties map[string]json.RawMessage `json:"properties"`
	Attributes map[string]json.RawMessage `json:"attributes"`
}

// number is read from a JSON number, or from a string that holds one.
type number float64

func (n *number) UnmarshalJSON(data []byte) error {
	var written json.Number
	if err := json.Unmarshal(data, &written); err != nil || written == "" {
		return err
	}
	value, err := written.Float64()
	*n = number(value)
	return err
}

func isRecorderFile(object json.RawMessage) bool {
	var file struct{ Action, Steps json.RawMessage }
	return json.Unmarshal(object, &file) == nil && file.Steps != nil && file.Action == nil
}

// isRecorderStep is true of what the Recorder's "Copy step" gives.
func isRecorderStep(object json.RawMessage) bool {
	var step struct{ Action, Type json.RawMessage }
	return json.Unmarshal(object, &step) == nil && step.Type != nil && step.Action == nil
}

// translation turns a recording's steps into a script, one at a time.
type translation struct {
	script  *Script
	timeout number
	// page is the step's target: "main", or the URL of another tab.
	page string
	// held are the modifier keys that are down.
	held []string
	// scrolled is where each pane was last scrolled to, since the Recorder
	// notes positions and an action takes a distance.
	scrolled map[string]image.Point
	reason   string
}

func parseRecorderFile(found entry) (*Script, error) {
	var file recorderFile
	if err := json.Unmarshal(found.object, &file); err != nil {
		return nil, fmt.Errorf("line %d: not a Recorder file (%w); export it again as JSON", found.line, err)
	}
	if isRecorderStep(found.object) && file.Steps == nil {
		file.Steps = []json.RawMessage{found.object}
	}
	t := translation{
		script:  &Script{Title: file.Title, adapt: map[int]adapter{}},
		timeout: cmp.Or(file.Timeout, recorderTimeout), page: "main", scrolled: map[string]image.Point{},
	}
	offset := 0
	for i, raw := range file.Steps {
		offset += max(0, bytes.Index(found.object[offset:], raw))
		t.reason = fmt.Sprintf("step %d of the recording", i+1)
		if err := t.read(raw); err != nil {
			return nil, fmt.Errorf("line %d: %s: %w", found.line+bytes.Count(found.object[:offset], []byte("\n")), t.reason, err)
		}
		offset = min(offset+len(raw), len(found.object))
	}
	if len(t.script.Actions) == 0 {
		return nil, errors.New("the recording has no step to run; record it again")
	}
	return t.script, nil
}

func (t *translation) read(raw json.RawMessage) error {
	var step recorderStep
	if err := json.Unmarshal(raw, &step); err != nil {
		return fmt.Errorf("not a Recorder step (%w); export the file again as JSON", err)
	}
	if page := cmp.Or(step.Target, "main"); page != t.page && step.Type != "keyUp" {
		t.page = page
		clear(t.scrolled)
		if err := t.add(session.Action{Kind: session.SwitchTab, Tab: page}, toRecordedTab); err != nil {
			return err
		}
	}
	err := t.translate(step)
	if len(step.Asserted) > 0 || step.Type == "navigate" {
		clear(t.scrolled)
	}
	return err
}

func (t *translation) add(action session.Action, adapt adapter) error {
	action.Reason = cmp.Or(action.Reason, t.reason)
	t.script.adapt[len(t.script.Actions)] = adapt
	t.script.Actions = append(t.script.Actions, action)
	return action.Validate()
}

func (t *translation) translate(step recorderStep) error {
	modifiers := strings.Join(t.held, "+")
	switch step.Type {
	case "setViewport":
		return t.setViewport(step)
	case "navigate":
		return t.navigate(step.URL)
	case "click":
		if step.Button == "back" || step.Button == "forward" {
			return t.add(session.Action{Kind: session.Navigate, Value: step.Button}, nil)
		}
		kinds := map[string]session.Kind{"auxiliary": session.MiddleClick, "secondary": session.RightClick}
		return t.addOn(step, session.Action{Kind: cmp.Or(kinds[step.Button], session.Click), Modifiers: modifiers})
	case "doubleClick":
		return t.addOn(step, session.Action{Kind: session.DoubleClick, Modifiers: modifiers})
	case "hover":
		return t.addOn(step, session.Action{Kind: session.Hover})
	case "change":
		return t.addOn(step, session.Action{Kind: session.Type, Value: step.Value})
	case "keyDown", "keyUp":
		return t.key(step.Key, step.Type == "keyDown")
	case "scroll":
		return t.scroll(step)
	case "waitForElement":
		return t.waitForElement(step)
	case "waitForExpression":
		timeout := strconv.Itoa(int(cmp.Or(step.Timeout, t.timeout)))
		script := strings.NewReplacer("TIMEOUT", timeout, "EXPRESSION", strings.TrimRight(step.Expression, "; \n")).Replace(waitForExpression)
		if len(step.Frame) > 0 {
			return errors.New("an expression cannot be run in a frame; wait for an element of that frame with waitForElement")
		}
		return t.add(session.Action{Kind: session.JavaScript, Value: script}, nil)
	case "close":
		return t.add(session.Action{Kind: session.CloseTab}, unlessLastTab)
	case "emulateNetworkConditions":
		return t.add(session.Action{Kind: session.Wait, Value: "0", Reason: t.reason + " slows the network, which is not applied"}, nil)
	}
	return fmt.Errorf("a step of type %q cannot be run; remove it", step.Type)
}

func (t *translation) setViewport(step recorderStep) error {
	width, height := int(step.Width), int(step.Height)
	if len(t.script.Actions) > 0 && t.script.Width != 0 && (width != t.script.Width || height != t.script.Height) {
		return errors.New("the viewport cannot change during a run; remove this step")
	}
	t.script.Width, t.script.Height = width, height
	t.script.Device = session.BrowserSettings{Mobile: step.Mobile, Touch: step.Touch}
	// A desktop's scale only says which screen the recording was made on.
	if step.Mobile {
		t.script.Device.Scale = float64(step.Scale)
	}
	return nil
}

func (t *translation) navigate(url string) error {
	action := session.Action{Kind: session.Navigate, Value: url}
	if len(t.script.Actions) > 0 {
		return t.add(action, nil)
	}
	if strings.HasPrefix(url, "chrome") || strings.HasPrefix(url, "edge:") || url == "about:blank" {
		return nil // the empty tab in which the recording began
	}
	t.script.URL = url
	return t.add(action, func(action session.Action, frame *session.Frame) (session.Action, bool) {
		return action, strings.TrimSuffix(frame.URL, "/") != strings.TrimSuffix(url, "/")
	})
}

func (t *translation) key(key string, down bool) error {
	modifiers := map[string]string{"Control": "ctrl", "Shift": "shift", "Alt": "alt", "Meta": "cmd"}
	if modifier := modifiers[strings.TrimSuffix(strings.TrimSuffix(key, "Left"), "Right")]; modifier != "" {
		if t.held = slices.DeleteFunc(t.held, func(held string) bool { return held == modifier }); down {
			t.held = append(t.held, modifier)
		}
		return nil
	}
	// What these keys help to write arrives in the next change step.
	if !down || slices.Contains([]string{"CapsLock", "AltGraph", "Dead", "Process", "Unidentified"}, key) {
		return nil
	}
	if key == " " {
		key = "Space"
	}
	return t.add(session.Action{Kind: session.Press, Value: strings.Join(append(slices.Clone(t.held), key), "+")}, nil)
}

func (t *translation) scroll(step recorderStep) error {
	pane, to := fmt.Sprintf("%s %s", step.framePath(), step.Selectors), image.Pt(int(step.X), int(step.Y))
	distance := to.Sub(t.scrolled[pane])
	t.scrolled[pane] = to
	for axis, pixels := range []int{distance.X, distance.Y} {
		action := session.Action{Kind: session.Scroll, Direction: []string{"right", "down"}[axis], Value: strconv.Itoa(pixels)}
		var err error
		switch {
		case pixels == 0:
		case len(step.Selectors) == 0 && len(step.Frame) > 0:
			action.Selector, action.Frame = "html", step.framePath()
			err = t.add(action, nil)
		case len(step.Selectors) == 0:
			err = t.add(action, nil)
		default:
			err = t.addOn(step, action)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *translation) waitForElement(step recorderStep) error {
	if step.Visible != nil && !*step.Visible || step.Count != nil && *step.Count != 1 || step.Operator == "<=" ||
		len(step.Properties)+len(step.Attributes) > 0 {
		return errors.New("waitForElement can only wait for one element to be there; write it as waitForExpression")
	}
	if text := readSelectors(step.Selectors).text; text != "" && len(step.Frame) == 0 {
		seconds := strconv.FormatFloat(t.secondsFor(step), 'f', -1, 64)
		return t.add(session.Action{Kind: session.Wait, Until: text, Value: seconds}, nil)
	}
	return t.addOn(step, session.Action{Kind: session.ScrollTo})
}

// secondsFor returns how long a step may wait, within what an action allows.
func (t *translation) secondsFor(step recorderStep) float64 {
	const longest = 300
	return min(max(float64(cmp.Or(step.Timeout, t.timeout))/1000, 0), longest)
}

// framePath returns the step's document as [session.Place.Frame] names it.
func (step recorderStep) framePath() string {
	var positions []string
	for _, position := range step.Frame {
		positions = append(positions, strconv.Itoa(int(position)))
	}
	return cmp.Or(strings.Join(positions, "."), "top")
}

// toRecordedTab finds the tab that the recording knew by its URL, or as "main".
func toRecordedTab(action session.Action, frame *session.Frame) (session.Action, bool) {
	if len(frame.Tabs) == 0 {
		return action, false
	}
	tab := frame.Tabs[len(frame.Tabs)-1]
	if index := slices.IndexFunc(frame.Tabs, func(tab session.Tab) bool { return action.Tab == "main" || tab.URL == action.Tab }); index >= 0 {
		tab = frame.Tabs[index]
	}
	action.Tab = tab.ID
	return action, !tab.Active
}

// unlessLastTab leaves a page for the checks to read.
func unlessLastTab(action session.Action, frame *session.Frame) (session.Action, bool) {
	return action, len(frame.Tabs) > 1
}
