package input

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/rodscreen/internal/page"
	"github.com/tabstep/tabstep/session"
)

// How long a timer that the page has set may be, in milliseconds, for typing to wait for it.
const (
	promptTimer = 50
	slowTimer   = 400
)

// typist puts text into a field and reads it back. js/typing.js is its part in the page.
type typist struct {
	*step
	sender   *sender
	keyboard *keyboard
	// replaces is set if the text takes the place of the field's content.
	replaces bool
	// want is the text that the field should come to hold: all that comes before an Enter.
	want  string
	start fieldStart
	held  fieldContent
	// reacted is set once the page has answered a key with a timer or an animation frame.
	reacted bool
	// pasteTaken is set if an editor said that it handled the paste.
	pasteTaken bool
	// following is set while typing.js follows a field whose content is still to be checked.
	following bool
	// mismatch, if not empty, says how the field differs from the text.
	mismatch string
}

// fieldStart is a field just before the first key.
type fieldStart struct {
	Text, BeforeCaret, AfterCaret string
	Monospace                     bool
}

// fieldContent is a field as it is read back.
type fieldContent struct {
	Text string
	// Boxes counts the inputs that Text is spread over.
	Boxes int
	// Gone is set if the field has left the page, and Emptied if the page cleared it between two keys.
	Gone, Emptied bool
}

// typeText types the action's value into its element, or at the focus. A text
// that did not arrive is no error here: the page has changed all the same, and
// [typist.verdict] tells of it once the page has settled.
func (t *typist) typeText(ctx context.Context) (string, error) {
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(t.Value)
	t.replaces, t.want = !t.Place().IsZero(), text
	done := fmt.Sprintf("Typed %s into %s.", t.typed(), t.where())
	if t.node == nil || !t.node.TakesText() {
		return done, t.pressKeys(ctx, text, promptTimer)
	}
	if text == "" {
		done = fmt.Sprintf("Cleared %s.", t.node)
	}
	// Enter may send a one-line field's form, so the text before it is checked first.
	if enter := strings.IndexByte(text, '\n'); enter >= 0 && t.node.Tag == "input" {
		t.want = text[:enter]
	}
	if err := t.begin(ctx); err != nil {
		return "", err
	}
	if err := t.tryMethods(ctx); err != nil || t.want == text {
		return done, err
	}
	if t.mismatch != "" {
		t.mismatch += "; Enter was not pressed"
		return done, nil
	}
	t.following = false
	return done, t.pressKeys(ctx, text[len(t.want):], promptTimer)
}

// tryMethods enters the text by one method after another, until the field holds it.
func (t *typist) tryMethods(ctx context.Context) error {
	for i, method := range t.methods() {
		if i > 0 {
			if !t.mayRetry(ctx) {
				return nil
			} else if method.applies != nil && !method.applies() {
				continue
			}
			if err := t.begin(ctx); errors.As(err, new(session.Miss)) {
				return nil // the first mismatch says more
			} else if err != nil {
				return err
			}
		}
		if err := method.enter(ctx); err != nil {
			return err
		}
		if err := t.readBack(ctx); err != nil || t.mismatch == "" {
			return err
		}
	}
	return nil
}

// mayRetry reports whether entering the text again can send nothing twice.
func (t *typist) mayRetry(ctx context.Context) bool {
	return t.replaces && t.want != "" && !t.held.Emptied && !t.held.Gone && !t.sentSomething(ctx)
}

// sentSomething reports whether the page has made a request or navigated since the step began.
func (t *typist) sentSomething(ctx context.Context) bool {
	t.browser.Conn.Flush(ctx)
	activity := t.trace.Activity(t.tab)
	return slices.ContainsFunc(activity.Requests, worthTelling) || activity.SentMessage || activity.ExpectsBrowser ||
		len(activity.Arrivals)+len(activity.Opened) > 0 || activity.Tab.PendingURL != "" || activity.Tab.URL != t.url
}

// begin focuses the field and selects its content, if that is to be replaced, and starts to follow it.
func (t *typist) begin(ctx context.Context) error {
	editor := dom.IsEditor(t.node)
	if t.replaces {
		if err := t.keyboard.focus(ctx, !editor); err != nil {
			return err
		}
	}
	start, err := callOn[fieldStart](ctx, t.sender, t.node, "typing", t.replaces, editor)
	if err != nil {
		return err
	}
	t.start, t.following = start, true
	if t.replaces && editor { // only the editor knows all of its document
		return t.keyboard.strokeNamed(ctx, "cmd+a")
	}
	return nil
}

// inField calls a method of typing.js. Its result is nil if the field's document has gone.
func inField[T any](ctx context.Context, t *typist, method string, arguments ...any) (*T, error) {
	realm, _ := t.context.Reader.RealmOf(t.node.Doc)
	call, err := t.sender.ask(ctx, realm.Session, realm.Method("typing", method, arguments...))
	if err != nil {
		return nil, err
	}
	result, err := page.ValueOf[*T](call)
	if chrome.IsRefusal(err) || errors.Is(err, chrome.ErrDetached) {
		return nil, nil
	}
	return result, err
}

// read fills in held, once the page's timers of up to longestTimer have run.
func (t *typist) read(ctx context.Context, longestTimer int) error {
	content, err := inField[fieldContent](ctx, t, "read", longestTimer)
	if t.held = (fieldContent{Gone: true}); content != nil {
		t.held = *content
	}
	return err
}

// readBack sets mismatch. A field that differs gets time to finish, and an
// editor, which may draw only a part of its document, is asked for a copy.
func (t *typist) readBack(ctx context.Context) error {
	t.mismatch = ""
	drawsOwnText := dom.IsEditor(t.node) && !t.node.Has("contenteditable")
	if drawsOwnText && !t.pasteTaken && t.want != "" && !t.replaces {
		// It may be a terminal, which would take the keys that select its text as input.
		t.trace.Note("What the field now holds could not be read back.")
		return nil
	}
	for _, longestTimer := range []int{promptTimer, slowTimer} {
		if err := t.read(ctx, longestTimer); err != nil || t.held.Gone || !drawsOwnText && t.holdsText() {
			return err
		}
		if !dom.IsEditor(t.node) || !drawsOwnText && !t.pasteTaken {
			continue
		}
		drawn := t.held.Text
		if err := t.copyDocument(ctx); err != nil || t.holdsText() {
			return err
		} else if !drawsOwnText {
			t.held.Text = drawn
		}
	}
	// What went in at one stroke may have been sent and cleared before it could be seen.
	oneStroke := dom.IsEditor(t.node) || len(keep(t.want, hasKey)) <= 1
	if t.held.Emptied = oneStroke && strings.TrimSpace(t.held.Text) == "" && t.sentSomething(ctx); !t.held.Emptied {
		t.mismatch = t.describeMismatch()
	}
	return nil
}

// copyDocument reads an editor's document, or what comes before the caret, and puts the caret back.
func (t *typist) copyDocument(ctx context.Context) error {
	selection := "ctrl+shift+Home"
	if t.replaces {
		selection = "cmd+a"
	} else if t.browser.Mac {
		selection = "cmd+shift+ArrowUp"
	}
	if err := t.keyboard.strokeNamed(ctx, selection); err != nil {
		return err
	}
	copied, err := inField[string](ctx, t, "copy")
	if err != nil || copied == nil {
		return err
	}
	t.held.Text = *copied
	return t.keyboard.strokeNamed(ctx, "ArrowRight")
}

// holdsText reports whether what was last read is what typing should have left.
func (t *typist) holdsText() bool {
	held, whole := t.held.Text, t.want
	if !t.replaces {
		whole = t.start.BeforeCaret + t.want + t.start.AfterCaret
	}
	switch {
	case t.held.Emptied: // as a field of tags is after each comma
		return strings.HasSuffix(levelled(t.want), levelled(held))
	case t.node.IsPassword() && t.held.Boxes == 1 && !isCode(t.want):
		return strings.TrimSpace(held) == strings.TrimSpace(whole)
	case !t.replaces && (t.want == "" || gained(t.want, t.start.Text, held)):
		return true
	case dom.IsEditor(t.node) || strings.Contains(whole, "\n"):
		return linesHold(whole, held)
	}
	return lineHolds(whole, held) || blankMask.MatchString(t.start.Text) && lineHolds(t.want, held)
}

func (t *typist) describeMismatch() string {
	held := t.held.Text
	text := "it holds " + page.Quote(strings.TrimRight(held, "\n"))
	switch {
	case strings.TrimSpace(held) == "":
		text = "it did not take the text and is empty"
	case t.node.IsPassword():
		text = "it holds another text"
	case t.held.Boxes > 1:
		text = fmt.Sprintf("the %d boxes hold %s", t.held.Boxes, page.Quote(held))
	case t.replaces && strings.Contains(t.want, "\n"):
		text += fmt.Sprintf(", which differs from line %d on", firstDifferentLine(t.want, held))
	}
	if most := t.node.Attr("maxlength"); most == fmt.Sprint(len([]rune(held))) {
		text += " (it takes at most " + most + " characters)"
	}
	return text
}

// verdict reads a plain field once more, now that the page has settled, and
// returns the step's miss if the text did not arrive or did not stay.
func (t *typist) verdict(ctx context.Context, pageChanged bool) error {
	if t.following && t.mismatch == "" && !dom.IsEditor(t.node) && t.tab.Status().Obstacle() == nil {
		verified := t.held
		if err := t.read(ctx, 0); err != nil || t.held.Gone {
			t.held = verified // the reading before the wait stands
		}
		switch held := t.held.Text; {
		case held == verified.Text || held != "" && (t.holdsText() || strings.HasPrefix(levelled(held), levelled(t.want))):
		case held == "" && (pageChanged || t.sentSomething(ctx)):
		default:
			t.mismatch = "the page then changed it: " + t.describeMismatch()
		}
	}
	switch {
	case t.mismatch == "":
		return nil
	case t.Value == "":
		return page.Missf("%s was to be cleared, but %s", t.node, t.mismatch)
	}
	return page.Missf("Typed %s into %s, but %s", t.typed(), t.node, t.mismatch)
}

// noteEffects says what the values of single fields would not.
func (t *typist) noteEffects() {
	// What an editor draws may be only a part of what has been read back.
	checkedEditor := t.held.Boxes > 0 && dom.IsEditor(t.node) && !t.held.Emptied && t.want != ""
	t.valuesTold = t.mismatch != "" || t.held.Boxes > 1 || checkedEditor
	switch {
	case t.mismatch != "":
	case checkedEditor:
		t.trace.Note("The editor now holds that text.")
	case t.held.Boxes > 1 && t.node.IsPassword():
		t.trace.Note(fmt.Sprintf("The %d boxes from %s on hold it.", t.held.Boxes, t.node))
	case t.held.Boxes > 1 && t.held.Text != "":
		t.trace.Note(fmt.Sprintf("The %d boxes from %s on hold %s.", t.held.Boxes, t.node, page.Quote(t.held.Text)))
	case t.held.Emptied && strings.TrimSpace(t.held.Text) == "":
		t.trace.Note("The page then emptied the field.")
	}
}

// end stops following the field.
func (t *typist) end() {
	if t.held.Boxes > 0 || t.following {
		realm, _ := t.context.Reader.RealmOf(t.node.Doc)
		realm.Start(t.browser.Life, realm.Method("typing", "end"))
	}
}
