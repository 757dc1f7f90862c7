package guimodel

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tabstep/tabstep/internal/agent/computer"
	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/session"
)

func holoGuide(space llm.Space) string {
	return fmt.Sprintf(`Answer with exactly one JSON object:
{"note": "facts on this page that the task will need, or an empty text", "thought": "what you do next, and why", "action": {…}}

x runs from 0 at the left to %d, and y from 0 at the top to %d. "action" is one of:
{"action": "click_element", "element": "what it is", "x": 0, "y": 0}
{"action": "write_element_abs", "content": "text", "element": "what it is", "x": 0, "y": 0} replaces a field's text and presses Enter; add "press_enter": false to fill in a form
{"action": "scroll", "direction": "down"} or up, left, right
{"action": "goto", "url": "https://example.com"}
{"action": "go_back"}
{"action": "refresh"}
{"action": "wait", "seconds": 2}
{"action": "answer_dialog", "accept": true, "content": "the text for a prompt"}
{"action": "ask_user", "content": "a question for the operator"}
{"action": "give_up", "content": "why the task cannot be done"}
{"action": "answer", "content": "your answer"} ends the task; use it only when the page shows that the task is done`, space.Model.X, space.Model.Y)
}

func holoVerbs() computer.Verbs {
	return computer.Verbs{
		"click_element":     computer.Mouse(session.Click),
		"write_element_abs": computer.Type,
		"scroll":            computer.ScrollPage,
		"goto":              computer.WithText(session.Navigate),
		"go_back":           computer.Fixed(session.Navigate, "back"),
		"refresh":           computer.Fixed(session.Navigate, "reload"),
		"wait":              computer.Wait(2),
		"answer_dialog":     computer.AnswerDialog,
		"ask_user":          computer.WithText(session.Ask),
		"give_up":           computer.WithText(session.Fail),
		"answer":            computer.WithText(session.Done),
	}
}

type holoAction struct {
	Name      string   `json:"action"`
	X         *float64 `json:"x"`
	Y         *float64 `json:"y"`
	Content   string   `json:"content"`
	URL       string   `json:"url"`
	Direction string   `json:"direction"`
	Seconds   *float64 `json:"seconds"`
	Enter     *bool    `json:"press_enter"`
	Accept    *bool    `json:"accept"`
}

func readHolo(reply *computer.Reply, answer string, pointer *computer.Pointer) error {
	fields, err := llm.FindObject(answer)
	if err != nil {
		return err
	}
	_ = json.Unmarshal(fields["thought"], &reply.Text) // these two are optional
	_ = json.Unmarshal(fields["note"], &reply.Note)
	a, err := computer.DecodeKnown[holoAction](fields["action"])
	if a.Name == "" {
		return errors.New(`"action" must be an object, such as {"action": "go_back"}`)
	}
	args := computer.Args{
		Point: []*float64{a.X, a.Y}, Text: cmp.Or(a.Content, a.URL), Direction: a.Direction, Seconds: a.Seconds,
		Replace: true, Enter: *cmp.Or(a.Enter, new(true)), Accept: a.Accept,
	}
	reply.Calls = []computer.Call{{Name: a.Name, Proposals: holoVerbs().Propose(pointer, a.Name, args, err)}}
	return nil
}
