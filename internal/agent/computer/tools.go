package computer

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

// Tool is a function of tabstep's own, for an action that a vendor's interface lacks.
type Tool struct {
	Name, Description string
	// Schema is the JSON Schema of its arguments.
	Schema json.RawMessage

	action func(*Pointer, toolInput) (session.Action, error)
}

type toolInput struct {
	Text       string   `json:"text"`
	Accept     *bool    `json:"accept"`
	URL        string   `json:"url"`
	Question   string   `json:"question"`
	Reason     string   `json:"reason"`
	TabID      string   `json:"tab_id"`
	Expression string   `json:"expression"`
	Paths      []string `json:"paths"`
	X          *float64 `json:"x"`
	Y          *float64 `json:"y"`
}

// DialogAdvice follows the description of a page that has a dialog open.
const DialogAdvice = "Answer the dialog with answer_dialog. Any other action dismisses it."

// Tools is a list of tools that a model is offered.
type Tools []Tool

// SessionTools returns the tools that every model gets: for dialogs, for asking and for giving up.
func SessionTools() Tools {
	return Tools{
		{
			Name:        "answer_dialog",
			Description: "Answer the alert, confirm, prompt or beforeunload dialog that is open. The page waits until you do.",
			Schema: json.RawMessage(`{"type":"object","properties":{"accept":{"type":"boolean","description":"true for OK, false for Cancel"},` +
				`"text":{"type":"string","description":"what to enter in a prompt"}},"required":["accept"]}`),
			action: func(p *Pointer, input toolInput) (session.Action, error) {
				actions, err := AnswerDialog(p, Args{Accept: input.Accept, Text: input.Text})
				if err != nil {
					return session.Action{}, err
				}
				return actions[0], nil
			},
		},
		textTool("ask_user", "Ask the operator for a fact or a choice that the task needs and does not give.", "question",
			func(input toolInput) session.Action { return session.Action{Kind: session.Ask, Value: input.Question} }),
		textTool("give_up", "End the task because it cannot be done, and say why.", "reason",
			func(input toolInput) session.Action { return session.Action{Kind: session.Fail, Value: input.Reason} }),
	}
}

// NavigateTool is for an interface that has no address bar.
func NavigateTool() Tool {
	return textTool("navigate", `Go to a URL. The words "back", "forward" and "reload" move in the history instead.`, "url",
		func(input toolInput) session.Action {
			return session.Action{Kind: session.Navigate, Value: strings.TrimSpace(input.URL)}
		})
}

// BrowserTools returns the SessionTools, and those for tabs and for what the settings allow.
func BrowserTools(settings llm.Settings) Tools {
	tools := append(SessionTools(), textTool("switch_tab", "Switch to another of the open tabs.", "tab_id",
		func(input toolInput) session.Action { return session.Action{Kind: session.SwitchTab, Tab: input.TabID} }))
	if settings.Upload {
		tools = append(tools, Tool{
			Name: "upload_files", Description: "Give files to the file input at a point of the screenshot.",
			Schema: json.RawMessage(`{"type":"object","properties":{"x":{"type":"integer"},"y":{"type":"integer"},` +
				`"paths":{"type":"array","items":{"type":"string"}}},"required":["x","y","paths"]}`),
			action: func(p *Pointer, input toolInput) (session.Action, error) {
				place, err := p.point([]*float64{input.X, input.Y}, true)
				return session.Action{Kind: session.Upload, X: place.X, Y: place.Y, Paths: input.Paths}, err
			},
		})
	}
	if settings.JavaScript {
		tools = append(tools, textTool("run_javascript", "Evaluate a JavaScript expression in the page.", "expression",
			func(input toolInput) session.Action {
				return session.Action{Kind: session.JavaScript, Value: input.Expression}
			}))
	}
	return tools
}

// textTool has one argument, a required text.
func textTool(name, description, argument string, action func(toolInput) session.Action) Tool {
	return Tool{
		Name: name, Description: description,
		Schema: json.RawMessage(`{"type":"object","properties":{"` + argument + `":{"type":"string"}},"required":["` + argument + `"]}`),
		action: func(_ *Pointer, input toolInput) (session.Action, error) { return action(input), nil },
	}
}

// Named returns the tool with that name.
func (t Tools) Named(name string) (tool Tool, found bool) {
	if i := slices.IndexFunc(t, func(tool Tool) bool { return tool.Name == name }); i >= 0 {
		return t[i], true
	}
	return Tool{}, false
}

// Names lists the tools for a system prompt.
func (t Tools) Names() string {
	names := make([]string, len(t))
	for i, tool := range t {
		names[i] = tool.Name
	}
	return strings.Join(names, ", ")
}

// Action reads a call of the tool.
func (t Tool) Action(pointer *Pointer, arguments json.RawMessage) (session.Action, error) {
	input, err := Decode[toolInput](arguments)
	if err != nil {
		return session.Action{}, err
	}
	return t.action(pointer, input)
}

// Propose returns the step for a call of the tool.
func (t Tool) Propose(pointer *Pointer, arguments json.RawMessage) []session.Proposal {
	action, err := t.Action(pointer, arguments)
	return Proposals(pointer, t.Name, []session.Action{action}, err)
}
