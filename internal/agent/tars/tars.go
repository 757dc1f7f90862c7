// Package tars reads the replies of UI-TARS, which answers in the form that it
// was trained on whatever it is asked for:
//
//	Thought: The form is filled in.
//	Action: click(point='<point>90 140</point>')
package tars

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/computer"
	"github.com/tabstep/tabstep/session"
)

var (
	opening = regexp.MustCompile(`(?s)^(?:(?:Thought|Reflection|Action_Summary):(.*?)\n\s*)?Action:\s*(\w+\(.*)$`)
	name    = regexp.MustCompile(`^\s*(?:Action:\s*)?(\w+)\(`)
	// A quote ends a value only before another argument or the end of the line's
	// call, because the model often leaves an apostrophe unescaped.
	argument = regexp.MustCompile(`(?s)^[\s,]*(\w+)\s*=\s*(?:'((?:[^\\]|\\.)*?)'|"((?:[^\\]|\\.)*?)")(\s*,\s*\w+\s*=|[\s,]*\)[ \t]*(?:\r?\n|$))`)
	closing  = regexp.MustCompile(`^[\s,]*\)`)
	number   = regexp.MustCompile(`-?\d+(?:\.\d+)?`)
)

// Call is one action, with its arguments by name.
type Call struct {
	Name      string
	arguments map[string]string
}

func unfenced(answer string) string { return strings.Trim(answer, "` \r\n") }

// Matches reports whether an answer is in this form.
func Matches(answer string) bool { return opening.MatchString(unfenced(answer)) }

// Parse returns an answer's thought and its actions, of which there is at least one.
func Parse(answer string) (thought string, calls []Call, err error) {
	match := opening.FindStringSubmatch(unfenced(answer))
	if match == nil {
		return "", nil, errors.New(`it needs a line "Thought: …" and then a line "Action: …"`)
	}
	for rest := match[2]; strings.TrimSpace(rest) != ""; {
		var call Call
		if call, rest, err = parseCall(rest); err != nil {
			return "", nil, err
		}
		calls = append(calls, call)
	}
	return strings.TrimSpace(match[1]), calls, nil
}

func parseCall(text string) (call Call, rest string, err error) {
	malformed := errors.New(`an action is not written as name(argument='value')`)
	head := name.FindStringSubmatch(text)
	if head == nil {
		return call, "", malformed
	}
	unescape := strings.NewReplacer(`\n`, "\n", `\'`, `'`, `\"`, `"`, `\\`, `\`)
	call, rest = Call{Name: head[1], arguments: map[string]string{}}, text[len(head[0]):]
	for !closing.MatchString(rest) {
		match := argument.FindStringSubmatch(rest)
		if match == nil {
			return call, "", malformed
		}
		call.arguments[match[1]], rest = unescape.Replace(match[2]+match[3]), rest[len(match[0])-len(match[4]):]
	}
	return call, rest[len(closing.FindString(rest)):], nil
}

func verbs() computer.Verbs {
	return computer.Verbs{
		"click":         computer.Mouse(session.Click),
		"left_double":   computer.Mouse(session.DoubleClick),
		"right_single":  computer.Mouse(session.RightClick),
		"hover":         computer.Mouse(session.Hover),
		"drag":          computer.Drag,
		"hotkey":        computer.Press,
		"press":         computer.Press,
		"type":          computer.Type,
		"scroll":        computer.Scroll,
		"wait":          computer.Wait(5),
		"navigate":      computer.WithText(session.Navigate),
		"navigate_back": computer.Fixed(session.Navigate, "back"),
		"answer_dialog": computer.AnswerDialog,
		"call_user":     computer.WithText(session.Ask),
		"give_up":       computer.WithText(session.Fail),
		"finished":      computer.WithText(session.Done),
	}
}

// Propose returns the call's steps. thought is the question of a call_user that has none.
func (c Call) Propose(pointer *computer.Pointer, thought string) []session.Proposal {
	args := computer.Args{
		Text: cmp.Or(c.arguments["content"], c.arguments["url"]), Keys: strings.Fields(c.arguments["key"]), Direction: c.arguments["direction"],
	}
	switch c.Name {
	case "type":
		args.Text, args.Enter = strings.CutSuffix(args.Text, "\n")
	case "call_user":
		args.Text = cmp.Or(args.Text, thought)
	}
	if accept, err := strconv.ParseBool(c.arguments["accept"]); err == nil {
		args.Accept = &accept
	}
	var errPoint, errEnd error
	args.Point, errPoint = c.point("point", "start_point", "start_box")
	args.End, errEnd = c.point("end_point", "end_box")
	return verbs().Propose(pointer, c.Name, args, cmp.Or(errPoint, errEnd))
}

// point reads the first of the named arguments that is given: a point, or a box, whose centre is meant.
func (c Call) point(names ...string) ([]*float64, error) {
	for _, name := range names {
		if c.arguments[name] == "" {
			continue
		}
		var numbers []float64
		for _, text := range number.FindAllString(c.arguments[name], 5) {
			value, err := strconv.ParseFloat(text, 64)
			if err != nil {
				return nil, fmt.Errorf("%s holds a number that is too large", name)
			}
			numbers = append(numbers, value)
		}
		switch len(numbers) {
		case 2:
			return []*float64{&numbers[0], &numbers[1]}, nil
		case 4:
			return []*float64{new((numbers[0] + numbers[2]) / 2), new((numbers[1] + numbers[3]) / 2)}, nil
		}
		return nil, fmt.Errorf("%s needs two numbers, or four for a box", name)
	}
	return nil, nil
}
