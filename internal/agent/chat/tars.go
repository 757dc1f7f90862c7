package chat

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tabstep/tabstep/session"
)

// UI-TARS answers in the form that it was trained on, whatever it is asked for:
//
//	Thought: The form is filled in.
//	Action: click(point='<point>90 140</point>')
var (
	tarsReply    = regexp.MustCompile(`(?s)^(?:Thought:(.*?)\n\s*)?Action:\s*(\w+)\((.*)\)$`)
	tarsArgument = regexp.MustCompile(`(?s)^\s*(\w+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)")\s*,?`)
	tarsPoint    = regexp.MustCompile(`^[^\d.-]*(\d{1,6})[\s,]+(\d{1,6})[^\d.]*$`)
)

func isTARS(answer string) bool { return tarsReply.MatchString(answer) }

func readTARS(answer string) (decision, error) {
	match := tarsReply.FindStringSubmatch(answer)
	arguments, err := tarsArguments(match[3])
	if err != nil {
		return decision{}, err
	}
	action := session.Action{Reason: strings.TrimSpace(match[1])}
	if action.X, action.Y, err = arguments.point("point", "start_point", "start_box"); err != nil {
		return decision{}, err
	}
	submits := false
	switch verb := match[2]; verb {
	case "click":
		action.Kind = session.Click
	case "left_double":
		action.Kind = session.DoubleClick
	case "right_single":
		action.Kind = session.RightClick
	case "drag":
		action.Kind, action.To = session.Drag, &session.Place{}
		action.To.X, action.To.Y, err = arguments.point("end_point", "end_box")
	case "hotkey":
		action.Kind, action.Value = session.Press, strings.Join(strings.Fields(arguments["key"]), "+")
	case "type":
		action.Kind = session.Type
		action.Value, submits = strings.CutSuffix(arguments["content"], "\n")
	case "scroll":
		action.Kind, action.Direction = session.Scroll, arguments["direction"]
	case "wait":
		action.Kind = session.Wait
	case "finished":
		action.Kind, action.Value = session.Done, arguments["content"]
	default:
		err = fmt.Errorf("unknown action %q", verb)
	}
	if err = errors.Join(err, action.Validate()); err != nil {
		return decision{}, err
	}
	actions := []session.Action{action}
	if submits {
		actions = append(actions, session.Action{Kind: session.Press, Value: "Enter", Reason: action.Reason})
	}
	return decision{actions: actions}, nil
}

type namedArguments map[string]string

func tarsArguments(text string) (namedArguments, error) {
	unescape := strings.NewReplacer(`\n`, "\n", `\'`, `'`, `\"`, `"`, `\\`, `\`)
	arguments := namedArguments{}
	for strings.TrimSpace(text) != "" {
		match := tarsArgument.FindStringSubmatch(text)
		if match == nil {
			return nil, errors.New("the reply is not exactly one action")
		}
		arguments[match[1]], text = unescape.Replace(match[2]+match[3]), text[len(match[0]):]
	}
	return arguments, nil
}

// point reads the first of the named arguments that is given.
func (a namedArguments) point(names ...string) (x, y *int, err error) {
	for _, name := range names {
		if a[name] == "" {
			continue
		}
		match := tarsPoint.FindStringSubmatch(a[name])
		if match == nil {
			return nil, nil, fmt.Errorf("%s is not two whole numbers", name)
		}
		across, errX := strconv.Atoi(match[1])
		down, errY := strconv.Atoi(match[2])
		return &across, &down, errors.Join(errX, errY)
	}
	return nil, nil, nil
}
