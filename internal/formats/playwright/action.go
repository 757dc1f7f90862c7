package playwright

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tabstep/tabstep/internal/formats/foreign"
	"github.com/tabstep/tabstep/session"
)

// params are the arguments of a call that its step shows.
type params struct {
	Selector, Source, Target string
	URL, Method              string
	Value, Text, Key         string
	Button, State            string
	PromptText, Expression   string
	ClickCount               int
	IsNot                    bool
	Modifiers, LocalPaths    []string
	X, Y                     *float64
	DeltaX, DeltaY           float64
	Timeout, WaitTimeout     float64
	Options                  []struct{ ValueOrLabel, Value, Label string }
	Files, Payloads          []struct{ Name string }
	Expected                 json.RawMessage
	ExpectedNumber           *float64
	ExpectedText             []struct{ String, RegexSource string }
	Arg                      struct{ Value struct{ S string } }
}

// Kinds of Playwright's that tabstep does not have, but words in its own way.
const (
	expectKind session.Kind = "expect"
	fetchKind  session.Kind = "fetch"
)

// plumbing reports whether a call is set-up or polling, never a step, even when it fails.
func (c *call) plumbing() bool {
	switch c.Class {
	case "Route", "WebSocketRoute", "Request", "Response", "Tracing", "Artifact", "Stream", "BindingCall", "LocalUtils", "Debugger":
		return true
	}
	switch c.Method {
	case "webmcpTools", "consoleMessages", "pageErrors", "requests", "updateSubscription", "dispose":
		return true
	}
	return c.Internal
}

// incidental reports whether a call only reads or configures. It is a step only if it fails.
func (c *call) incidental(arguments params) bool {
	switch c.Method {
	case "title", "content", "textContent", "innerText", "innerHTML", "inputValue", "getAttribute", "boundingBox",
		"querySelector", "querySelectorAll", "queryCount", "frameElement", "contentFrame", "ownerFrame",
		"isVisible", "isHidden", "isEnabled", "isDisabled", "isChecked", "isEditable",
		"ariaSnapshot", "snapshotForAI", "accessibilitySnapshot", "resolveSelector", "generateLocatorString",
		"highlight", "hideHighlight", "waitForEventInfo", "__waitInfo__", "getProperty", "getPropertyList", "jsonValue",
		"addInitScript", "exposeBinding", "emulateMedia", "setExtraHTTPHeaders", "registerLocatorHandler":
		return true
	case "newPage", "fetch":
		return false
	case "evaluateExpression": // how Playwright MCP waits
		return strings.HasPrefix(arguments.Expression, "() => new Promise(") && strings.Contains(arguments.Expression, "setTimeout(f,")
	}
	return strings.HasPrefix(c.Method, "setDefault") || strings.Contains(c.Method, "Interception") ||
		slices.Contains([]string{"Browser", "BrowserType", "BrowserContext", "APIRequestContext", "CDPSession", "JSHandle"}, c.Class)
}

// action translates a call, but for where it points. known is false if the
// call keeps its own name and arguments.
func (c *call) action(arguments params) (action session.Action, known bool) {
	if category := c.category(); category != "" {
		return c.runnerAction(category, arguments), true
	}
	for _, translate := range []func(string, params) session.Action{pointerAction, keyboardAction, pageAction, checkingAction} {
		if action = translate(c.Method, arguments); action.Kind != "" {
			return action, true
		}
	}
	action = session.Action{Kind: session.Kind(cmp.Or(c.Method, "unnamed"))}
	if recorded := string(c.Params); arguments.Selector == "" && recorded != "{}" {
		action.Value = shortened(recorded)
	}
	return action, false
}

func (c *call) runnerAction(category string, arguments params) session.Action {
	if category != "expect" {
		return session.Action{Kind: session.Kind(category), Value: c.label()}
	}
	matcher := strings.NewReplacer("Expect ", "", "expect.", "", `"`, "").Replace(c.label())
	expected := cmp.Or(part[string](arguments.Expected), string(arguments.Expected))
	return session.Action{Kind: expectKind, Value: strings.TrimSpace(matcher + " " + shortened(expected))}
}

func pointerAction(method string, arguments params) session.Action {
	action := session.Action{Modifiers: strings.ToLower(strings.Join(arguments.Modifiers, "+"))}
	switch method {
	case "click", "mouseClick", "tap", "touchscreenTap":
		action.Kind = clickKind(arguments)
	case "dblclick":
		action.Kind = session.DoubleClick
	case "check", "uncheck":
		action.Kind, action.Value = session.FormInput, strconv.FormatBool(method == "check")
	case "hover":
		action.Kind = session.Hover
	case "mouseMove":
		action.Kind = session.MouseMove
	case "mouseDown":
		action.Kind = session.MouseDown
	case "mouseUp":
		action.Kind = session.MouseUp
	case "dragAndDrop":
		action.Kind, action.To = session.Drag, &session.Place{Selector: readable(arguments.Target)}
	case "scrollIntoViewIfNeeded":
		action.Kind = session.ScrollTo
	case "mouseWheel":
		action.Kind, action.Value = session.Scroll, number(cmp.Or(arguments.DeltaY, arguments.DeltaX))
		if arguments.DeltaY == 0 {
			action.Direction = "right"
		}
	}
	if arguments.X != nil && arguments.Y != nil {
		action.X, action.Y = new(foreign.Pixel(*arguments.X)), new(foreign.Pixel(*arguments.Y))
	}
	return action
}

func clickKind(arguments params) session.Kind {
	switch {
	case arguments.Button == "right":
		return session.RightClick
	case arguments.Button == "middle":
		return session.MiddleClick
	case arguments.ClickCount == 2:
		return session.DoubleClick
	case arguments.ClickCount == 3:
		return session.TripleClick
	}
	return session.Click
}

func keyboardAction(method string, arguments params) session.Action {
	switch method {
	case "fill", "type", "keyboardType", "keyboardInsertText":
		return session.Action{Kind: session.Type, Value: cmp.Or(arguments.Value, arguments.Text)}
	case "press", "keyboardPress":
		return session.Action{Kind: session.Press, Value: arguments.Key}
	case "keyboardDown", "keyboardUp":
		return session.Action{Kind: session.Kind(method), Value: arguments.Key}
	case "selectOption":
		var options []string
		for _, option := range arguments.Options {
			options = append(options, cmp.Or(option.ValueOrLabel, option.Label, option.Value))
		}
		return session.Action{Kind: session.Select, Value: strings.Join(options, ", ")}
	case "setInputFiles", "setInputFilePaths":
		paths := arguments.LocalPaths
		for _, file := range slices.Concat(arguments.Files, arguments.Payloads) {
			paths = append(paths, file.Name)
		}
		return session.Action{Kind: session.Upload, Paths: paths}
	}
	return session.Action{}
}

func pageAction(method string, arguments params) session.Action {
	switch method {
	case "goto":
		return session.Action{Kind: session.Navigate, Value: arguments.URL}
	case "goBack", "goForward", "reload":
		return session.Action{Kind: session.Navigate, Value: strings.ToLower(strings.TrimPrefix(method, "go"))}
	case "newPage":
		return session.Action{Kind: session.NewTab}
	case "bringToFront":
		return session.Action{Kind: session.SwitchTab}
	case "close":
		return session.Action{Kind: session.CloseTab}
	case "accept", "dismiss":
		return session.Action{Kind: session.Dialog, Value: method, Answer: arguments.PromptText}
	case "screenshot", "expectScreenshot":
		return session.Action{Kind: session.Screenshot}
	case "evaluateExpression", "evaluateExpressionHandle", "evalOnSelector", "evalOnSelectorAll":
		if strings.HasPrefix(arguments.Expression, "async (expr)") { // Playwright MCP's wrapper
			arguments.Expression = cmp.Or(arguments.Arg.Value.S, arguments.Expression)
		}
		return session.Action{Kind: session.JavaScript, Value: arguments.Expression}
	case "fetch": // its headers and body may hold credentials
		return session.Action{Kind: fetchKind, Value: cmp.Or(arguments.Method, "GET") + " " + arguments.URL}
	}
	return session.Action{}
}

func checkingAction(method string, arguments params) session.Action {
	switch method {
	case "waitForTimeout":
		return session.Action{Kind: session.Wait, Value: number(cmp.Or(arguments.WaitTimeout, arguments.Timeout) / 1000)}
	case "waitForSelector", "waitForElementState":
		return session.Action{Kind: session.Wait, Until: cmp.Or(readable(arguments.Selector), "the element") + " is " + cmp.Or(arguments.State, "visible")}
	case "waitForFunction":
		return session.Action{Kind: session.Wait, Until: arguments.Expression}
	case "expect":
		words := strings.Split(arguments.Expression, ".")
		if arguments.IsNot {
			words = slices.Insert(words, 0, "not")
		}
		for _, text := range arguments.ExpectedText {
			words = append(words, `"`+cmp.Or(text.String, text.RegexSource)+`"`)
		}
		if arguments.ExpectedNumber != nil {
			words = append(words, number(*arguments.ExpectedNumber))
		}
		return session.Action{Kind: expectKind, Value: strings.Join(words, " ")}
	}
	return session.Action{}
}

func number(value float64) string { return strconv.FormatFloat(value, 'g', -1, 64) }

// shortened ends a cut text in "…", so that a password cut in two is still masked.
func shortened(text string) string {
	const longest = 500
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "…"
}
