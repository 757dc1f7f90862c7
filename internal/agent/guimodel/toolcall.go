package guimodel

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/computer"
	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/session"
)

// toolCalls is the syntax of Qwen-VL and Fara: prose, and then calls of one function.
//
//	<tool_call>
//	{"name": "computer_use", "arguments": {"action": "left_click", "coordinate": [90, 140]}}
//	</tool_call>
type toolCalls struct {
	// offered are the actions that the prompt lists. The others are understood too.
	offered []string
	// typeSubmits is set if type takes a coordinate, and presses Enter unless it is told not to.
	typeSubmits bool
}

const (
	functionName  = "computer_use"
	sharedActions = "key type mouse_move left_click scroll visit_url history_back wait answer_dialog ask_user_question terminate "
	moreMouse     = "left_click_drag right_click middle_click double_click triple_click hscroll "
	faraActions   = "web_search pause_and_memorize_fact "
)

func qwen() toolCalls {
	return toolCalls{offered: strings.Fields(sharedActions + moreMouse + "answer")}
}

func fara() toolCalls {
	return toolCalls{offered: strings.Fields(sharedActions + faraActions), typeSubmits: true}
}

func fara15() toolCalls {
	return toolCalls{offered: strings.Fields(sharedActions + moreMouse + faraActions + "read_page_answer_question")}
}

type toolAction struct {
	name, meaning string
	verb          computer.Verb
}

func toolActions() []toolAction {
	return []toolAction{
		{"key", "press `keys` together", computer.Press},
		{"type", "type `text`", computer.Type},
		{"mouse_move", "move the mouse to `coordinate`", computer.Mouse(session.MouseMove)},
		{"left_click", "click at `coordinate`", computer.Mouse(session.Click)},
		{"left_click_drag", "drag from where the mouse is to `coordinate`", computer.Drag},
		{"right_click", "right-click at `coordinate`", computer.Mouse(session.RightClick)},
		{"middle_click", "middle-click at `coordinate`", computer.Mouse(session.MiddleClick)},
		{"double_click", "double-click at `coordinate`", computer.Mouse(session.DoubleClick)},
		{"triple_click", "triple-click at `coordinate`", computer.Mouse(session.TripleClick)},
		{"scroll", "scroll by `pixels`: positive is up, negative is down", computer.Scroll},
		{"hscroll", "scroll sideways by `pixels`: positive is right, negative is left", computer.Scroll},
		{"visit_url", "go to `url`", computer.WithText(session.Navigate)},
		{"web_search", "search the web for `query`", computer.Search("https://www.bing.com/search?q=")},
		{"history_back", "go back one page", computer.Fixed(session.Navigate, "back")},
		{"refresh", "reload the page", computer.Fixed(session.Navigate, "reload")},
		{"pause_and_memorize_fact", "keep `fact` for later", computer.Fixed(session.Screenshot, "")},
		{"read_page_answer_question", "get the page's whole text, to answer `question` from", computer.Fixed(session.PageText, "")},
		{"wait", "wait for `time` seconds", computer.Wait(1)},
		{"answer_dialog", "answer the open dialog with `accept`, and a prompt with `text`", computer.AnswerDialog},
		{"ask_user_question", "ask the operator `question`", computer.WithText(session.Ask)},
		{"answer", "end the task, with your answer in `text`", computer.WithText(session.Done)},
		{"terminate", "end the task with `status`; say in `text` what the outcome is, or why it cannot be done", computer.WithText(session.Done)},
	}
}

const toolParameters = `"coordinate": {"type": "array", "description": "[x, y], from the left and from the top"}, ` +
	`"keys": {"type": "array"}, "text": {"type": "string"}, "pixels": {"type": "number"}, "url": {"type": "string"}, ` +
	`"query": {"type": "string"}, "fact": {"type": "string"}, "question": {"type": "string"}, "time": {"type": "number"}, ` +
	`"accept": {"type": "boolean"}, "status": {"type": "string", "enum": ["success", "failure"]}`

const typeParameters = `, "press_enter": {"type": "boolean", "description": "for type, which also takes a coordinate; true by default"}, ` +
	`"delete_existing_text": {"type": "boolean", "description": "for type"}`

func (t toolCalls) guide(space llm.Space) string {
	var meanings []string
	for _, action := range toolActions() {
		if slices.Contains(t.offered, action.name) {
			meanings = append(meanings, "* `"+action.name+"`: "+action.meaning)
		}
	}
	parameters := toolParameters
	if t.typeSubmits {
		parameters += typeParameters
	}
	return fmt.Sprintf(`# Tools

You have this function:
<tools>
{"type": "function", "function": {"name": %[1]q, "description": "Use the mouse and the keyboard in a web page. The screen's resolution is %[2]dx%[3]d.", `+
		`"parameters": {"type": "object", "properties": {"action": {"type": "string", "description": %[4]s, "enum": %[5]s}, %[6]s}, "required": ["action"]}}}
</tools>

Write each call like this:
<tool_call>
{"name": %[1]q, "arguments": {"action": …}}
</tool_call>`, functionName, space.Model.X, space.Model.Y, plainjson.Text(strings.Join(meanings, "\n")), plainjson.Text(t.offered), parameters)
}

func (t toolCalls) read(reply *computer.Reply, answer string, pointer *computer.Pointer) error {
	for {
		prose, rest, found := strings.Cut(answer, "<tool_call>")
		if !found {
			break
		}
		var call struct {
			Name      string          `json:"name"`
			Arguments json.RawMessage `json:"arguments"`
		}
		decoder := json.NewDecoder(strings.NewReader(rest))
		if err := decoder.Decode(&call); err != nil {
			return fmt.Errorf("a tool call is not valid JSON: %w", err)
		}
		answer = strings.TrimPrefix(strings.TrimSpace(rest[decoder.InputOffset():]), "</tool_call>")
		reply.Text = cmp.Or(strings.TrimSpace(prose), reply.Text) // a call without prose shares that of the one before
		if call.Name != functionName {
			return fmt.Errorf("the only function is %s", functionName)
		}
		var quoted string
		if json.Unmarshal(call.Arguments, &quoted) == nil {
			call.Arguments = json.RawMessage(quoted)
		}
		a, err := computer.DecodeKnown[toolArguments](call.Arguments)
		reply.Note = llm.Paragraphs(reply.Note, a.Fact)
		reply.Calls = append(reply.Calls, computer.Call{Name: a.Action, Reason: reply.Text, Proposals: t.propose(pointer, a, reply.Text, err)})
	}
	if len(reply.Calls) == 0 {
		return errors.New("it has no <tool_call>; to end the task, call terminate")
	}
	return nil
}

// toolArguments is the fields of all the actions.
type toolArguments struct {
	Action     string          `json:"action"`
	Coordinate []*float64      `json:"coordinate"`
	Start      []*float64      `json:"start_coordinate"`
	Keys       json.RawMessage `json:"keys"`
	Pixels     float64         `json:"pixels"`
	Time       *float64        `json:"time"`
	Status     string          `json:"status"`
	Enter      *bool           `json:"press_enter"`
	Replace    bool            `json:"delete_existing_text"`
	Accept     *bool           `json:"accept"`

	Text     string `json:"text"`
	URL      string `json:"url"`
	Query    string `json:"query"`
	Question string `json:"question"`
	Answer   string `json:"answer"`
	Fact     string `json:"fact"`
}

// The models were also trained on desktops, where "pixels" counts notches of the wheel.
const (
	maxNotches     = 20
	pixelsPerNotch = 100
)

func (t toolCalls) propose(pointer *computer.Pointer, a toolArguments, prose string, readErr error) []session.Proposal {
	verbs := computer.Verbs{}
	for _, action := range toolActions() {
		verbs[action.name] = action.verb
	}
	args := computer.Args{
		Point: a.Coordinate, Text: cmp.Or(a.Text, a.URL, a.Query, a.Question, a.Answer), Keys: computer.KeyList(a.Keys), Seconds: a.Time,
		Replace: a.Replace, Enter: *cmp.Or(a.Enter, &t.typeSubmits), Accept: a.Accept,
	}
	switch a.Action {
	case "left_click_drag":
		args.Point, args.End = a.Start, a.Coordinate
	case "scroll", "hscroll":
		args.Direction, args.Distance = a.scroll()
	case "terminate":
		if args.Text = cmp.Or(args.Text, prose); a.Status != "" && a.Status != "success" {
			verbs[a.Action], args.Text = computer.WithText(session.Fail), cmp.Or(args.Text, "The model gave no reason.")
		}
	}
	return verbs.Propose(pointer, a.Action, args, readErr)
}

// scroll returns no direction if pixels is missing.
func (a toolArguments) scroll() (direction string, distance *float64) {
	positive, negative := "up", "down"
	if a.Action == "hscroll" {
		positive, negative = "right", "left"
	}
	switch {
	case a.Pixels > 0:
		direction = positive
	case a.Pixels < 0:
		direction = negative
	}
	pixels := math.Abs(a.Pixels)
	if pixels <= maxNotches {
		pixels *= pixelsPerNotch
	}
	return direction, &pixels
}
