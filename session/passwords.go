package session

import (
	"fmt"
	"image"
	"slices"
	"strings"
	"unicode/utf8"
)

// The stems of the names of typed passwords. The name is what a stored run keeps of who typed one.
const (
	agentsPassword    = "PASSWORD"
	operatorsPassword = "OPERATOR_PASSWORD"
)

func (s Secret) knownToAgent() bool { return s.Typed && !strings.HasPrefix(s.Name, operatorsPassword) }

// learn makes a typed password a secret. It returns the placeholder, and the secret if it is new.
func (v *vault) learn(stem, password string) (string, []Secret) {
	for _, secret := range v.all() {
		if secret.Value == password {
			return placeholder(secret.Name), nil
		}
	}
	for number := 1; ; number++ {
		secret := Secret{Name: fmt.Sprintf("%s_%d", stem, number), Value: password, Typed: true}
		if _, taken := v.find(secret.Name); !taken {
			v.add(secret)
			return placeholder(secret.Name), []Secret{secret}
		}
	}
}

// learnAhead finds the passwords that later actions of a turn will type, since
// the turn's reason and reply are shown with its first step.
func (v *vault) learnAhead(proposals []Proposal, frame *Frame) []Secret {
	var learnt []Secret
	focus := -1
	for _, proposal := range proposals {
		action := proposal.Action
		switch {
		case !action.Place().IsZero():
			focus = slices.IndexFunc(frame.Elements, action.Place().reaches)
		case action.Kind == Press && strings.EqualFold(action.Value, "tab") && focus >= 0:
			focus++
		}
		if focus >= 0 && focus < len(frame.Elements) && frame.Elements[focus].Password && action.entersLiteralText() {
			_, fresh := v.learn(agentsPassword, action.Value)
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
	return a.Kind.entersText() && a.Value != "" && !anyPlaceholder.MatchString(a.Value)
}

// hidePassword replaces the password that a step spells out with its placeholder.
func (p *preparer) hidePassword(a *attempt) {
	stem := agentsPassword
	if a.step.Manual || a.step.Proposed != nil {
		stem = operatorsPassword
	}
	written, fresh := p.secrets.learn(stem, a.step.Action.Value)
	a.step.Action.Value, a.secrets = written, append(a.secrets, fresh...)
}

// hideUnsentPassword covers a step that ends before its target was ever looked for.
func (p *preparer) hideUnsentPassword(a *attempt) {
	if action := a.step.Action; a.page == nil && action.entersLiteralText() && action.Validate() == nil {
		if target, err := p.page.locate(action); err == nil && target != nil && target.Password {
			p.hidePassword(a)
		}
	}
}
