package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/tabstep/tabstep/session"
)

const exampleAction = `{"action": "click", "name": "Save"}`

func parseScript(text string) (*Script, error) {
	entries, err := splitEntries(text)
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, errors.New("the script has no actions; write one a line, such as " + exampleAction)
	}
	if len(entries) == 1 && (isRecorderFile(entries[0].object) || isRecorderStep(entries[0].object)) {
		return parseRecorderFile(entries[0])
	}
	script := &Script{}
	for i, entry := range entries {
		object, start := withoutStartURL(entry.object)
		action, err := session.ParseAction(object)
		switch {
		case err != nil:
			return nil, fmt.Errorf("line %d: %w", entry.line, err)
		case start != "" && i > 0:
			return nil, fmt.Errorf(`line %d: "start_url" belongs on the first action; move it there, or use navigate`, entry.line)
		case i == 0:
			script.URL = start
		}
		script.Actions = append(script.Actions, action)
	}
	return script, nil
}

// withoutStartURL takes "start_url", the script's default for --url, out of an action.
func withoutStartURL(object json.RawMessage) (rest json.RawMessage, start string) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(object, &fields) != nil || json.Unmarshal(fields["start_url"], &start) != nil {
		return object, ""
	}
	delete(fields, "start_url")
	rest, _ = json.Marshal(fields) // it came from JSON
	return rest, start
}

// entry is one JSON object of a script, with the line on which it starts.
type entry struct {
	object json.RawMessage
	line   int
}

// splitEntries finds the objects of an array or of a bare sequence. What stands
// between them is read leniently, since no mistake there can change an action.
func splitEntries(text string) ([]entry, error) {
	at := &cursor{rest: text, line: 1}
	at.skipFiller()
	opened, isArray := at.line, at.take("[")
	var entries []entry
	for at.skipFiller(); at.rest != ""; at.skipFiller() {
		if isArray && at.take("]") {
			if at.skipFiller(); at.rest != "" {
				return nil, fmt.Errorf("line %d: text follows the closing ]; move it inside the array", at.line)
			}
			return entries, nil
		}
		found, err := at.object()
		if err != nil {
			return nil, err
		}
		entries = append(entries, found)
	}
	if isArray {
		return nil, fmt.Errorf("line %d: the [ is never closed, so the file may be cut short; end it with ]", opened)
	}
	return entries, nil
}

// cursor walks a text and counts its lines.
type cursor struct {
	rest string
	line int
}

func (c *cursor) advance(bytes int) {
	c.line += strings.Count(c.rest[:bytes], "\n")
	c.rest = c.rest[bytes:]
}

func (c *cursor) take(token string) bool {
	found := strings.HasPrefix(c.rest, token)
	if found {
		c.advance(len(token))
	}
	return found
}

// skipFiller passes white space, commas, comments, the code fence around a
// pasted script, and the byte order marks of joined files.
func (c *cursor) skipFiller() {
	for {
		trimmed := strings.TrimLeftFunc(c.rest, func(r rune) bool { return unicode.IsSpace(r) || r == ',' || r == '\ufeff' })
		c.advance(len(c.rest) - len(trimmed))
		if !c.take("//") && !c.take("#") && !c.take("```") {
			return
		}
		comment, _, _ := strings.Cut(c.rest, "\n")
		c.advance(len(comment))
	}
}

func (c *cursor) object() (entry, error) {
	found := entry{line: c.line}
	if c.rest[0] != '{' {
		line, _, _ := strings.Cut(c.rest, "\n")
		return found, fmt.Errorf("line %d: %.40q is not an action; write a JSON object, such as %s", c.line, line, exampleAction)
	}
	decoder := json.NewDecoder(strings.NewReader(c.rest))
	err := decoder.Decode(&found.object)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		at := max(1, min(int(syntax.Offset)-1, len(c.rest)))
		if comma := len(strings.TrimSpace(c.rest[:at])) - 1; c.rest[comma] == ',' && strings.IndexAny(c.rest[at:], "}]") == 0 {
			c.rest = c.rest[:comma] + c.rest[comma+1:] // a trailing comma
			return c.object()
		}
		c.advance(at)
		return found, fmt.Errorf("line %d: not valid JSON: %s", c.line, c.explain(syntax, found.line))
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return found, fmt.Errorf("line %d: the { is never closed, so the file may be cut short; end the action with }", c.line)
	}
	c.advance(int(decoder.InputOffset()))
	return found, err
}

// explain names the usual causes of a syntax error at the cursor.
func (c *cursor) explain(syntax *json.SyntaxError, opened int) string {
	switch {
	case strings.IndexAny(c.rest, "'“”‘’") == 0:
		return `use straight double quotes (") around names and texts`
	case strings.HasPrefix(c.rest, "\n"):
		return `a text is not closed; end it with " and write a line break as \n`
	case strings.HasPrefix(c.rest, "{") && opened < c.line:
		return fmt.Sprintf("the action on line %d is not closed; end it with }", opened)
	}
	return syntax.Error() + "; write for example " + exampleAction
}
