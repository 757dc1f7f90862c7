package session

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// Input is a form field with what it holds, in clear. A Screen lists them in
// [Frame.Inputs] so that the session can tell what is secret.
type Input struct {
	// Ref and Handle are as in a [Target]; Label is the accessible name.
	Ref, Handle, Label string
	// Name is what a form sends the field as, or else its id.
	Name  string
	Value string
	Kind  InputKind
	// Box is where the value can be read. It is zero if the field is out of view or shows dots.
	Box Box
}

// InputKind says what a field is for. It is empty for an ordinary field.
type InputKind string

// The kinds of field that the session treats specially.
const (
	InputPassword InputKind = "password"
	InputCode     InputKind = "code" // a one-time code
	InputCard     InputKind = "card" // a card's number, expiry or security code
	InputHidden   InputKind = "hidden"
)

// stem returns the start of the names of the secrets that such a field holds, or "".
func (k InputKind) stem() string {
	if k == InputPassword || k == InputCode || k == InputCard {
		return strings.ToUpper(string(k))
	}
	return ""
}

// inputWatch follows a page's fields from frame to frame. It learns the secrets
// that they hold, and knows which have changed. It is safe for concurrent use.
type inputWatch struct {
	secrets *vault

	mu sync.Mutex
	// page is the URL on which the rest was seen.
	page   string
	inputs []Input
	// passwords holds the handles and names of fields that have been password
	// fields: "Show password" changes a field's type, or replaces the field.
	passwords map[string]bool
	// changed holds the names of the fields that no longer hold what they first did.
	changed map[string]bool
	// typing is the secret that the running step enters, and into the field that gets it.
	typing Secret
	into   string
	// pieces are what the fields made of the last secret that was typed.
	pieces []Secret
}

func newInputWatch(secrets *vault) *inputWatch {
	return &inputWatch{secrets: secrets, passwords: map[string]bool{}, changed: map[string]bool{}}
}

// inputsOf falls back on the elements, for a Screen that lists no inputs.
func inputsOf(frame *Frame) []Input {
	if frame.Inputs != nil {
		return slices.Clone(frame.Inputs)
	}
	var inputs []Input
	for _, element := range frame.Elements {
		inputs = append(inputs, Input{Ref: element.Ref, Handle: element.Ref, Label: element.Name, Value: element.Value})
	}
	return inputs
}

// masked learns the secrets in a frame that the screen has just made, and returns it masked.
func (w *inputWatch) masked(frame *Frame) *Frame {
	w.see(frame)
	w.secrets.learnSent(frame.URL, frame.URL, urlTokens)
	return w.secrets.mask().Frame(frame)
}

func (w *inputWatch) see(frame *Frame) {
	if frame.Problem != "" {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	before := map[string]string{}
	for _, input := range w.inputs {
		before[input.Handle] = input.Value
	}
	w.inputs, w.pieces = inputsOf(frame), nil
	if page, _, _ := strings.Cut(frame.URL, "#"); page != w.page {
		w.page, w.changed = page, map[string]bool{}
		w.forgetPasswordsButThoseOnPage()
	}
	for i := range w.inputs {
		input := &w.inputs[i]
		w.notePassword(input)
		was, seen := before[input.Handle]
		if seen && was != input.Value {
			w.changed[input.Name] = true
		}
		if w.typing.Name != "" && was != input.Value && (input.Handle == w.into || isPiece(input.Value, w.typing.Value)) {
			w.learnHeld(*input, w.typing.Name)
		} else if input.Kind.stem() != "" {
			w.learnHeld(*input, "")
		}
	}
	if w.typing.Name != "" {
		w.pieces = append(w.pieces, w.typing)
	}
	w.typing = Secret{}
}

func (w *inputWatch) forgetPasswordsButThoseOnPage() {
	kept := map[string]bool{}
	for _, input := range w.inputs {
		kept[input.Handle] = w.passwords[input.Handle]
	}
	w.passwords = kept
}

func (w *inputWatch) notePassword(input *Input) {
	named := "name " + cmp.Or(input.Name, input.Label, input.Handle)
	if input.Kind == "" && (w.passwords[input.Handle] || w.passwords[named]) {
		input.Kind = InputPassword
	}
	if input.Kind == InputPassword {
		w.passwords[input.Handle], w.passwords[named] = true, true
	}
}

func isPiece(value, secret string) bool {
	piece := bareLetters(value)
	return piece != "" && strings.Contains(bareLetters(secret), piece)
}

// learnHeld makes a secret of what a field holds, unless that is masked already.
// It is another form of the secret called name, or a new one if name is empty.
func (w *inputWatch) learnHeld(input Input, name string) {
	masked := w.secrets.mask().fieldValue(input.Value, input.Label, input.Ref)
	whole := masked != input.Value && (name != "" || lonePlaceholder.MatchString(masked))
	if whole || name == "" && bareLetters(input.Value) == "" || input.Value == "" {
		return
	}
	secret, stem := Secret{Name: name, Value: input.Value}, "FIELD_"+input.Kind.stem()
	if isDistinctive(input.Value) || name != "" && len(input.Value) >= minPieceLength {
		w.secrets.addFound(stem, secret)
		return
	}
	// Masking "7" or "admin" everywhere would shred the record, and tell what it is.
	for _, secret.Field = range []string{cmp.Or(input.Label, input.Ref), input.Name} {
		if secret.Field != "" {
			secret.Name = w.secrets.addFound(stem, secret)
		}
	}
	if name != "" {
		w.pieces = append(w.pieces, secret)
	}
}

// secretKind returns the target's kind if what it holds is secret, and "" otherwise.
func (w *inputWatch) secretKind(target *Target) InputKind {
	if target == nil {
		return ""
	} else if target.Password {
		return InputPassword
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, input := range w.inputs {
		same := target.Handle != "" && input.Handle == target.Handle || target.Handle == "" && target.Ref != "" && input.Ref == target.Ref
		if same && input.Kind.stem() != "" {
			return input.Kind
		}
	}
	return ""
}

// expect notes that a step is about to enter a secret, if it is.
func (w *inputWatch) expect(step *Step) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.typing, w.into = Secret{}, ""
	if step.Action.Kind != Type && step.Action.Kind != FormInput && step.Action.Kind != Press {
		return
	}
	for _, match := range anyPlaceholder.FindAllStringSubmatch(w.secrets.mask().Text(step.Action.Value), -1) {
		if secret, known := w.secrets.find(match[1]); known {
			w.typing = secret
		}
	}
	if step.Target != nil {
		w.into = step.Target.Handle
	}
}

// seeSent learns the starts of a secret that a page sends while it is being typed.
func (w *inputWatch) seeSent(text string) {
	w.mu.Lock()
	typing := w.typing
	w.mu.Unlock()
	if typing.Name == "" {
		return
	}
	const shortestStart = 2
	for _, p := range pairsIn(text[:min(len(text), maxScannedBody)]) {
		if len(p.value) >= shortestStart && len(p.value) < len(typing.Value) && strings.HasPrefix(typing.Value, p.value) {
			w.secrets.addFound("", Secret{Name: typing.Name, Value: p.value, Field: p.name})
		}
	}
}

// maskPieces hides, in the result of the step that typed a secret, the quoted
// parts of it that are too short to be looked for anywhere else.
func (w *inputWatch) maskPieces(result string) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, piece := range w.pieces {
		result = strings.ReplaceAll(result, quote(piece.Value), quote(placeholder(piece.Name)))
	}
	return result
}

// roles returns the kind of each field that the page has changed or hides, by its name.
func (w *inputWatch) roles() map[string]FieldKind {
	w.mu.Lock()
	defer w.mu.Unlock()
	kinds := map[string]FieldKind{}
	for _, input := range w.inputs {
		if input.Kind == InputHidden {
			kinds[input.Name] = FieldHidden
		}
	}
	for name := range w.changed {
		kinds[name] = FieldTyped
	}
	delete(kinds, "")
	return kinds
}
