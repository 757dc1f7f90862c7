package session

import (
	"cmp"
	"image"
	"slices"
	"strings"
	"unicode/utf8"
)

// operatorsPrefix starts the name of a secret that the operator typed. The name
// is what a stored run keeps of who typed one.
const operatorsPrefix = "OPERATOR_"

func (s Secret) knownToAgent() bool { return s.Typed && !strings.HasPrefix(s.Name, operatorsPrefix) }

// learn makes a secret of what is typed into a field. It returns the placeholder, and the secret if it is new.
func (v *vault) learn(stem, value string, field Element) (string, []Secret) {
	secret := Secret{Value: value, Typed: true}
	// A security code or a year would be found all over a page.
	if !field.Password && len(value) < minPieceLength {
		secret.Field = cmp.Or(field.Name, field.Ref, stem)
	}
	for _, known := range v.all() {
		if known.Value == value && !known.Found && (known.Field == "" || secret.Field != "") {
			return placeholder(known.Name), nil
		}
	}
	secret.Name = nextName(stem, v.all())
	v.add(secret)
	return placeholder(secret.Name), []Secret{secret}
}

// learnAhead finds the secrets that later actions of a turn will type, since
// the turn's reason and reply are shown with its first step.
func (w *inputWatch) learnAhead(proposals []Proposal, frame *Frame) []Secret {
	var learnt []Secret
	focus := -1
	for _, proposal := range proposals {
		action := proposal.Action
		w.secrets.learnOpened(action, frame)
		switch {
		case !action.Place().IsZero():
			focus = slices.IndexFunc(frame.Elements, action.Place().reaches)
		case action.Kind == Press && strings.EqualFold(action.Value, "tab") && focus >= 0:
			focus++
		}
		if focus < 0 || focus >= len(frame.Elements) || !action.entersLiteralText() {
			continue
		}
		field := frame.Elements[focus]
		if kind := w.secretKind(&Target{Element: field}); kind != "" {
			field.Password = kind == InputPassword
			_, fresh := w.secrets.learn(kind.stem(), action.Value, field)
			learnt = append(learnt, fresh...)
		}
	}
	return learnt
}

func (p Place) reaches(element Element) bool {
	if p.X != nil && p.Y != nil {
		return image.Pt(*p.X, *p.Y).In(element.Box.Rect())
	}
	return p.Target != "" && p.Target == element.Ref || p.Name != "" && strings.EqualFold(p.Name, element.Name)
}

func (a Action) entersLiteralText() bool {
	if a.Kind == Press {
		// A key that stands for itself, or a row of such keys.
		return a.Value != "" && !slices.ContainsFunc(strings.Fields(a.Value), func(key string) bool { return utf8.RuneCountInString(key) > 1 })
	}
	return a.Kind.entersText() && a.Value != "" && a.Value != UnknownText && !anyPlaceholder.MatchString(a.Value)
}

// hideTyped replaces the secret that a step spells out with its placeholder.
func (p *preparer) hideTyped(a *attempt, target *Target, kind InputKind) {
	stem := kind.stem()
	if a.step.Manual || a.step.Proposed != nil {
		stem = operatorsPrefix + stem
	}
	written, fresh := p.secrets.learn(stem, a.step.Action.Value, target.Element)
	a.step.Action.Value, a.secrets = written, append(a.secrets, fresh...)
}

// hideUnsentPassword covers a step that ends before its target was ever looked for.
func (p *preparer) hideUnsentPassword(a *attempt) {
	if action := a.step.Action; a.page == nil && action.entersLiteralText() && action.Validate() == nil {
		if target, err := p.page.locate(action); err == nil && p.inputs.secretKind(target) != "" {
			p.hideTyped(a, target, p.inputs.secretKind(target))
		}
	}
}
