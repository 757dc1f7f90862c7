package dialog

import (
	"regexp"

	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// asksForSecret matches questions whose answer starts out as a secret.
var asksForSecret = regexp.MustCompile(`(?i)\b(pass(word|code|phrase)|pin|otp|2fa|token|secret|(one.time|two.factor|verification|security|sms|authenticator|sign.in|login|digit|the) code)\b`)

// answer is the operator's reply to a question of the agent's.
type answer struct {
	question session.Pending
	text     *widget.Field
	secret   bool
	problem  string
}

// NewAnswer answers the agent's question, openly or as a secret.
func NewAnswer(c *Context) Dialog {
	a := &answer{question: *c.Run.Question(), text: c.NewField("Answer", "")}
	a.setSecret(asksForSecret.MatchString(a.question.Summary))
	return a
}

func (a *answer) setSecret(secret bool) {
	a.secret, a.text.Input.EchoMode, a.text.Input.EchoCharacter = secret, textinput.EchoNormal, '•'
	if secret {
		a.text.Input.EchoMode = textinput.EchoPassword
	}
}

func (a *answer) Title() string            { return "Answer the agent" }
func (a *answer) HasDraft() bool           { return a.text.Value() != "" }
func (a *answer) SetProblem(reason string) { a.problem = reason }

func (a *answer) Hints() []widget.Hint {
	toggle := widget.Hint{Key: "tab", Meaning: "make it a secret"}
	if a.secret {
		toggle.Meaning = "not a secret"
	}
	return []widget.Hint{{Key: "enter", Meaning: "answer"}, toggle, {Key: "esc", Meaning: "cancel"}}
}

func (a *answer) Lines(c *Context, width, height int) []string {
	const answerRows = 4
	question, input := c.NewText(width, c.Narrow), c.NewText(width, c.Narrow)
	question.Quote(format.FirstBytes(a.question.Summary, 4000))
	question.Gap()
	input.Lines = a.text.Lines(c.Theme, width, answerRows)
	input.Gap()
	if a.secret {
		input.Item(c.Good.Render("[x] Secret:"), c.Muted, "the agent and the record get a placeholder.")
	} else {
		input.Item(c.Muted.Render("[ ] Secret:"), c.Muted, "no, the agent reads it and it is recorded.")
	}
	input.Item(c.Bad.Render("!"), c.Bad, a.problem)
	return c.FitAbove(question.Lines, input.Lines, height)
}

func (a *answer) Press(_ *Context, key tea.KeyMsg) Command {
	switch widget.KeyName(key) {
	case "esc":
		return Close{}
	case "tab":
		a.setSecret(!a.secret)
	case "enter":
		return Send{Command: session.Command{Verb: session.Answer, ID: a.question.ID, Text: a.text.Value(), Secret: a.secret}}
	default:
		a.text.Press(key)
	}
	return nil
}
