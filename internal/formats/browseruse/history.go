package browseruse

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tabstep/tabstep/internal/formats/foreign"
	"github.com/tabstep/tabstep/internal/textfile"
)

// item is one turn of the agent, in either shape of history.
type item struct {
	ModelOutput  json.RawMessage `json:"model_output"`
	Result       []result        `json:"result"`
	State        state           `json:"state"`
	StateMessage string          `json:"state_message"`
	Metadata     struct {
		Start       number  `json:"step_start_time"`
		End         number  `json:"step_end_time"`
		InputTokens *number `json:"input_tokens"`
	} `json:"metadata"`
}

// output is what the model answered. Older histories nest its thoughts.
type output struct {
	thoughts
	CurrentState thoughts                     `json:"current_state"`
	Action       []map[string]json.RawMessage `json:"action"`
}

type thoughts struct {
	NextGoal string `json:"next_goal"`
	Thinking string `json:"thinking"`
	Memory   string `json:"memory"`
}

func (o output) reason() string {
	return cmp.Or(o.NextGoal, o.CurrentState.NextGoal, o.Thinking, o.Memory, o.CurrentState.Memory)
}

type result struct {
	Content string `json:"extracted_content"`
	Memory  string `json:"long_term_memory"`
	Error   string `json:"error"`
	IsDone  bool   `json:"is_done"`
	Success *bool  `json:"success"`
	// Judgement is that of a second model, which browser-use asks after done.
	Judgement struct {
		Verdict       *bool  `json:"verdict"`
		FailureReason string `json:"failure_reason"`
		Reasoning     string `json:"reasoning"`
	} `json:"judgement"`
}

// state is the page as the model saw it, before the item's actions.
type state struct {
	URL            string     `json:"url"`
	Title          string     `json:"title"`
	Tabs           []tab      `json:"tabs"`
	Screenshot     string     `json:"screenshot"`
	ScreenshotPath string     `json:"screenshot_path"`
	Elements       []*element `json:"interacted_element"`
}

type tab struct {
	PageID   scalar `json:"page_id"`
	TargetID scalar `json:"target_id"`
	TabID    scalar `json:"tab_id"`
	URL      string `json:"url"`
	Title    string `json:"title"`
}

// number is a number, which a history that was edited may hold as a string.
type number float64

func (n *number) UnmarshalJSON(data []byte) error {
	text := strings.Trim(string(data), `" `)
	if text == "null" || text == "" {
		return nil
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || !(value > -1e15 && value < 1e15) {
		return &json.UnmarshalTypeError{Value: fmt.Sprintf("%.40s", data), Type: reflect.TypeFor[float64]()}
	}
	*n = number(value)
	return nil
}

// time reads seconds since 1970, or milliseconds, which cannot be mistaken for them.
func (n number) time() time.Time {
	return cmp.Or(foreign.Time(1000*float64(n)), foreign.Time(float64(n)))
}

// scalar is a string, or any other value as it was written.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(s)) != nil {
		*s = scalar(data)
	}
	return nil
}

// pythonPattern matches the numbers that Python writes and JSON lacks, and
// strings, so as to pass over them.
var pythonPattern = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)

// parse reads {"history": […]}, or the list alone.
func parse(data []byte) ([]item, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	if !json.Valid([]byte(text)) {
		text = pythonPattern.ReplaceAllStringFunc(text, func(token string) string {
			if token[0] == '"' {
				return token
			}
			return "null"
		})
	}
	var file struct {
		History []item `json:"history"`
	}
	if strings.HasPrefix(strings.TrimSpace(text), "[") {
		err = json.Unmarshal([]byte(text), &file.History)
	} else {
		err = json.Unmarshal([]byte(text), &file)
	}
	if syntax, broken := errors.AsType[*json.SyntaxError](err); broken {
		line := 1 + strings.Count(text[:min(int(syntax.Offset), len(text))], "\n")
		return nil, fmt.Errorf("line %d is not valid JSON (%w); save the history again with save_to_file", line, err)
	}
	if err == nil && len(file.History) == 0 {
		return nil, errors.New("the history has no steps; save it after the agent has run")
	}
	return file.History, mistyped(err)
}

func mistyped(err error) error {
	if wrong, found := errors.AsType[*json.UnmarshalTypeError](err); found {
		return fmt.Errorf("%s holds an unexpected %s; save the history again with save_to_file", cmp.Or(wrong.Field, "it"), wrong.Value)
	}
	return err
}
