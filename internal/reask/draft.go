package reask

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/tabstep/tabstep/session"
)

// Edits maps the position of a prompt's part to its new text.
type Edits map[int]string

// Draft is the prompt that a question would send, as a text to edit.
type Draft struct {
	parts []session.Part
	// tag tells the headings from lines of a page that look like them.
	tag string
}

// Draft sends no prompt.
func (q Question) Draft(ctx context.Context) (*Draft, error) {
	frame, err := q.frame(ctx)
	if err != nil {
		return nil, err
	}
	held, hold := context.WithCancel(ctx)
	defer hold()
	through := &rewriter{hold: hold}
	_, err = q.call(held, frame, through, true)
	if _, parts := through.last.Prompt(); len(parts) > 0 {
		return &Draft{parts, strings.ToLower(rand.Text()[:6])}, nil
	}
	return nil, cmp.Or(err, errors.New("this model's prompt cannot be edited"))
}

func (d *Draft) heading(index int) string {
	return fmt.Sprintf("===== %s, part %d (keep this line: %s) =====", d.parts[index].Role, index+1, d.tag)
}

// Text has a heading above each part. Images are left out, and are sent as they are.
func (d *Draft) Text() string {
	var text strings.Builder
	for i, part := range d.parts {
		if part.Text != "" {
			text.WriteString(d.heading(i) + "\n" + part.Text + "\n\n")
		}
	}
	return strings.TrimSpace(text.String())
}

// Edits returns the parts in which edited differs from [Draft.Text].
func (d *Draft) Edits(edited string) (Edits, error) {
	plain := strings.NewReplacer("\r\n", "\n")
	edits, rest := Edits{}, plain.Replace(edited)
	for i := len(d.parts) - 1; i >= 0; i-- {
		if d.parts[i].Text == "" {
			continue
		}
		before, text, found := strings.Cut(rest, d.heading(i))
		switch rest, text = before, strings.TrimSpace(text); {
		case !found:
			return nil, fmt.Errorf("the edited prompt has lost the line %q; keep each of those lines, in their order", d.heading(i))
		case text == strings.TrimSpace(plain.Replace(d.parts[i].Text)):
		case text == "":
			return nil, fmt.Errorf("part %d of the edited prompt is empty, which servers refuse; leave a word in it", i+1)
		default:
			edits[i] = text
		}
	}
	if strings.TrimSpace(rest) != "" {
		return nil, errors.New("the edited prompt has text above its first heading; move it below one")
	}
	return edits, nil
}
