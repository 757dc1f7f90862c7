package search

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tabstep/tabstep/session"
)

// gap stands between pieces of text that are not neighbours on the page.
const gap = " ¦ "

// Indexer picks the text to store for each frame of a run. The zero value is ready.
type Indexer struct{ shown map[string]bool }

// NewText returns the text that the frame shows and the frame of the last call
// did not. A new piece brings its neighbours, so that "Total: NaN" can be found
// when only "NaN" is new.
func (x *Indexer) NewText(frame *session.Frame) string {
	before, boxes := x.shown, frame.Text
	if len(boxes) == 0 { // an imported frame may have only a tree
		for line := range strings.Lines(frame.Tree) {
			boxes = append(boxes, session.TextBox{Text: strings.TrimSpace(line)})
		}
	}
	x.shown = make(map[string]bool, len(boxes))
	var text strings.Builder
	isNew := func(i int) bool { return i >= 0 && i < len(boxes) && !before[boxes[i].Text] }
	written := -2
	for i, box := range boxes {
		if x.shown[box.Text] = true; !isNew(i-1) && !isNew(i) && !isNew(i+1) {
			continue
		}
		if written == i-1 {
			text.WriteString(separator(boxes[written], box))
		} else if written >= 0 {
			text.WriteString(gap)
		}
		text.WriteString(box.Text)
		written = i
	}
	pieces := []string{text.String()}
	for _, label := range labels(frame) {
		if x.shown[label] = true; !before[label] {
			pieces = append(pieces, label)
		}
	}
	return strings.Join(slices.DeleteFunc(pieces, func(piece string) bool { return piece == "" }), gap)
}

func labels(frame *session.Frame) []string {
	if frame.Dialog != nil {
		return []string{frame.Dialog.Message, frame.Title, frame.URL}
	}
	return []string{frame.Title, frame.URL}
}

// separator returns what a reader sees between two boxes: nothing within a word
// that markup splits, or in a script that is written without spaces.
func separator(first, second session.TextBox) string {
	last, _ := utf8.DecodeLastRuneInString(first.Text)
	next, _ := utf8.DecodeRuneInString(second.Text)
	a, b := first.Box.Rect(), second.Box.Rect()
	sameLine := a.Min.Y < b.Max.Y && b.Min.Y < a.Max.Y
	if sameLine && b.Min.X >= a.Min.X && b.Min.X-a.Max.X <= 1 || !sameLine && unspaced(last) && unspaced(next) {
		return ""
	}
	return " "
}

func unspaced(letter rune) bool {
	return unicode.In(letter, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) || strings.ContainsRune("，。、：；！？", letter)
}

// Field is one searchable text of a record.
type Field struct{ Name, Text string }

// StepFields returns the texts of a step, the most telling first.
func StepFields(step *session.Step) []Field {
	action := step.Action
	return []Field{
		{"action", step.Headline()},
		{"action", strings.Join([]string{action.Selector, action.Name, action.Value, action.Until, action.Answer}, " ")},
		{"reason", step.Reason},
		{"result", step.Result},
		{"note", step.Note},
		{"instruction", strings.Join(step.Instructions, gap)},
	}
}
