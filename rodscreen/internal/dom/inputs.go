package dom

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/tabstep/tabstep/session"
)

// Fields that lack an autocomplete attribute are known by their name, id or label.
var (
	passwordName = regexp.MustCompile(`(?i)(^|[\[._-])(password|passwd|pwd)\]?$`)
	codeField    = regexp.MustCompile(`(?i)one-time-code|\bt?otp\b`)
	cardField    = regexp.MustCompile(`(?i)\bcc-(number|csc|exp)|card.?(num|no\b)|\b(cc.?num|cvv|cvc)|卡号|安全码`)
)

// Inputs returns the page's form fields, with what they hold in clear. ref gives a field's ref, if it has one.
func (p *Page) Inputs(ref func(*Node) string) []session.Input {
	inputs := []session.Input{}
	for _, n := range p.Nodes {
		if !n.Is("input", "textarea", "select") || n.Role == "button" {
			continue
		}
		input := session.Input{Ref: ref(n), Handle: n.Handle(), Name: cmp.Or(n.Attr("name"), n.Attr("id")), Value: n.value, Kind: session.InputHidden}
		if n.InputType() != "hidden" {
			input.Label, input.Kind = n.Name(), inputKindOf(n)
		}
		if n.Tag == "select" || n.IsToggle() && !n.Checked() {
			input.Value = n.Value()
		} else if n.IsToggle() {
			input.Value = cmp.Or(n.value, "on")
		} else if input.Value != "" && n.InputType() != "password" && !n.Visible().Empty() {
			input.Box = n.Visible().Round()
		}
		inputs = append(inputs, input)
	}
	return inputs
}

// Handle names the node for as long as its document lives.
func (n *Node) Handle() string {
	return fmt.Sprint(n.Key.Session, " ", n.Key.Loader, " ", n.Key.Backend)
}

func inputKindOf(n *Node) session.InputKind {
	if n.IsPassword() {
		return session.InputPassword
	} else if n.Tag != "input" || !n.TakesText() {
		return ""
	}
	words := strings.ReplaceAll(strings.Join([]string{n.Attr("autocomplete"), n.Attr("name"), n.Attr("id"), n.Name()}, " "), "_", " ")
	switch {
	case passwordName.MatchString(n.Attr("name")):
		return session.InputPassword
	case codeField.MatchString(words):
		return session.InputCode
	case cardField.MatchString(words):
		return session.InputCard
	}
	return ""
}
