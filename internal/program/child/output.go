package child

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tabstep/tabstep/session"
)

// Stream is one of a program's two outputs.
type Stream int

// The streams.
const (
	Stdout Stream = iota
	Stderr
)

// Redactor replaces the values of secrets by their {{NAME}} placeholders, and back.
type Redactor struct {
	values         []string
	redact, expand *strings.Replacer
}

// NewRedactor covers the given secrets, and the API keys in environ, a list of NAME=VALUE.
func NewRedactor(secrets []session.Secret, environ []string) *Redactor {
	const shortestKey = 8
	secrets = slices.Clone(secrets)
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		if (strings.HasSuffix(name, "_API_KEY") || strings.HasSuffix(name, "_AUTH_TOKEN")) && len(value) >= shortestKey {
			secrets = append(secrets, session.Secret{Name: name, Value: value})
		}
	}
	slices.SortStableFunc(secrets, func(a, b session.Secret) int { return cmp.Compare(len(b.Value), len(a.Value)) })
	r := &Redactor{}
	var forth, back []string
	for _, secret := range secrets {
		placeholder := "{{" + secret.Name + "}}"
		r.values, forth, back = append(r.values, secret.Value), append(forth, secret.Value, placeholder), append(back, placeholder, secret.Value)
	}
	r.redact, r.expand = strings.NewReplacer(forth...), strings.NewReplacer(back...)
	return r
}

// Redact puts placeholders in the place of values.
func (r *Redactor) Redact(text string) string { return r.redact.Replace(text) }

// Expand undoes Redact.
func (r *Redactor) Expand(text string) string { return r.expand.Replace(text) }

// unfinished returns the length of the end of text that may be the first part
// of a secret or of a character, and so must wait for what follows.
func (r *Redactor) unfinished(text string) (length int) {
	for n := 1; n < utf8.UTFMax && n <= len(text); n++ {
		if tail := text[len(text)-n:]; utf8.RuneStart(tail[0]) && !utf8.FullRuneInString(tail) {
			length = n
		}
	}
	for _, value := range r.values {
		for n := min(len(value)-1, len(text)); n > length; n-- {
			if strings.HasSuffix(text, value[:n]) {
				length = n
			}
		}
	}
	return length
}

func copyOutput(from io.Reader, stream Stream, command Command) {
	buffer := make([]byte, 32<<10)
	for kept := ""; ; {
		n, err := from.Read(buffer)
		text := command.Redactor.Redact(kept + string(buffer[:n]))
		ready := len(text)
		if err == nil {
			ready -= command.Redactor.unfinished(text)
		}
		if kept = text[ready:]; ready > 0 {
			command.Output(stream, text[:ready])
		}
		if err != nil {
			return
		}
	}
}
