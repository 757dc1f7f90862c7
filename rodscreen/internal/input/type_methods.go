package input

import (
	"context"
	"slices"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/internal/keys"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/rodscreen/internal/page"
)

// typingMethod is one way to get text into a field.
type typingMethod struct {
	enter func(context.Context) error
	// applies, if not nil, says whether the method could mend the last mismatch.
	applies func() bool
}

// methods returns the ways to enter the text, the most faithful first.
func (t *typist) methods() []typingMethod {
	if t.want == "" {
		return []typingMethod{{enter: t.deleteSelection}}
	}
	if dom.IsEditor(t.node) {
		// Editors indent, pair and format what comes key by key.
		multiline := func() bool { return strings.Contains(t.want, "\n") }
		return []typingMethod{
			{enter: t.paste},
			{enter: func(ctx context.Context) error { return t.insert(ctx, t.want) }},
			// Enter sends a chat message, and Shift+Enter runs a notebook's cell. An editor
			// of prose that makes no new line of Shift+Enter is no chat.
			{enter: t.lineByLine("shift+Enter"), applies: func() bool { return multiline() && !t.start.Monospace }},
			{enter: t.lineByLine("Enter"), applies: multiline},
		}
	}
	const mostSlowKeys = 64
	return []typingMethod{
		{enter: func(ctx context.Context) error { return t.fillByKeys(ctx, promptTimer) }},
		{
			enter: func(ctx context.Context) error { return t.fillByKeys(ctx, slowTimer) },
			applies: func() bool {
				return (t.reacted || t.keyboard.delegator.delegation != nil) && len(t.want) <= mostSlowKeys
			},
		},
		{enter: func(ctx context.Context) error { return t.insert(ctx, t.want) }, applies: t.keysWereRewritten},
	}
}

// keysWereRewritten is false of a field that only refused some characters, which is not to be tricked into taking them.
func (t *typist) keysWereRewritten() bool {
	held := t.held.Text
	if t.node.Tag == "input" { // a mask adds punctuation of its own
		held = keep(held, isAlphanumeric)
	}
	return t.held.Boxes == 1 && !isSubsequence(levelled(held), levelled(t.want))
}

func (t *typist) deleteSelection(ctx context.Context) error {
	if !t.replaces {
		return nil
	}
	return t.keyboard.strokeNamed(ctx, "Delete")
}

func (t *typist) insert(ctx context.Context, text string) error {
	return t.sender.send(ctx, t.tab.Root.Session, proto.InputInsertText{Text: text})
}

func (t *typist) fillByKeys(ctx context.Context, longestTimer int) error {
	if t.node.InputType() == "number" { // a letter does not replace what is selected there
		if err := t.deleteSelection(ctx); err != nil {
			return err
		}
	}
	return t.pressKeys(ctx, t.want, longestTimer)
}

// paste offers the text to an editor as a paste. One that leaves pasting to the
// browser rewrites no keys either, and gets those. So does a single character,
// which may be meant to open a menu.
func (t *typist) paste(ctx context.Context) error {
	if len([]rune(t.want)) == 1 && t.want != "\n" && t.node.Has("contenteditable") {
		return t.pressKeys(ctx, t.want, promptTimer)
	}
	for i, part := range splitAtBlankLines(t.want, t.node.Has("contenteditable")) {
		answer, err := inField[struct{ Prevented, Stopped bool }](ctx, t, "paste", part)
		if err != nil || answer == nil {
			return err
		}
		if t.pasteTaken = answer.Prevented; i == 0 && !answer.Prevented && (!answer.Stopped || t.node.Has("contenteditable")) {
			return t.pressKeys(ctx, t.want, promptTimer)
		}
	}
	return nil
}

// splitAtBlankLines cuts between line breaks that follow each other, which
// editors of rich text would paste as one.
func splitAtBlankLines(text string, richText bool) []string {
	const mostParts = 100
	var parts []string
	for at := strings.Index(text, "\n\n"); richText && at >= 0 && len(parts) < mostParts; at = strings.Index(text, "\n\n") {
		parts, text = append(parts, text[:at+1]), text[at+1:]
	}
	return append(parts, text)
}

// lineByLine inserts each line, with a key between them. It stops once the key has sent something.
func (t *typist) lineByLine(key string) func(context.Context) error {
	return func(ctx context.Context) error {
		for i, line := range strings.Split(strings.TrimRight(t.want, "\n"), "\n") {
			if i > 0 {
				if err := t.keyboard.strokeNamed(ctx, key); err != nil {
					return err
				}
				if err := t.read(ctx, promptTimer); err != nil || t.sentSomething(ctx) {
					return err
				}
			}
			if line == "" {
				continue
			}
			if err := t.insert(ctx, line); err != nil {
				return err
			}
		}
		return nil
	}
}

// hasKey is false of Tab too, whose key would move the focus.
func hasKey(r rune) bool { return r != '\t' && keys.ForCharacter(r).Code != "" }

// pressKeys presses a key for each character that has one, and inserts the rest
// as an input method would. Where Enter might send a message, a line break is
// inserted too. Between keys it lets the page's timers of up to longestTimer run.
func (t *typist) pressKeys(ctx context.Context, text string, longestTimer int) error {
	// Past mostKeys the start of a text is inserted whole. After quietKeys that
	// the page has not reacted to, it is no longer asked.
	const mostKeys, quietKeys = 2000, 24
	multiline := t.node != nil && t.node.TakesText() && t.node.Tag != "input"
	if delegator := t.keyboard.delegator; delegator.delegation != nil && longestTimer == promptTimer {
		return delegator.delegateText(ctx, text, multiline)
	}
	pressed := func(r rune) bool { return hasKey(r) && (r != '\n' || !multiline) }
	for rest, quiet := []rune(text), 0; len(rest) > 0; quiet++ {
		var err error
		length := slices.IndexFunc(rest, func(r rune) bool { return pressed(r) && (len(rest) <= mostKeys || r == '\n') })
		switch length {
		case 0:
			length, err = 1, t.keyboard.stroke(ctx, keys.Chord{keys.ForCharacter(rest[0])})
		case -1:
			length = len(rest)
			fallthrough
		default:
			err = t.insert(ctx, string(rest[:length]))
		}
		if err != nil {
			return err
		}
		if rest = rest[length:]; len(rest) == 0 || !t.following || quiet >= quietKeys {
			continue
		}
		after, err := inField[struct{ Reacted, HasFocus bool }](ctx, t, "afterKey", longestTimer)
		switch {
		case err != nil:
			return err
		case after == nil || !after.HasFocus:
			return page.Missf("the field lost the focus with %d characters still to type, and those were not typed", len(rest))
		case after.Reacted:
			t.reacted, quiet = true, 0
		}
	}
	return nil
}
