package cli

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tabstep/tabstep/internal/textfile"
	"github.com/tabstep/tabstep/session"
)

// A branch keeps the settings that a fork inherits as NAME=VALUE, under the
// names of their flags. The system prompt is kept as its text, under this name,
// because its file may have changed or be on another machine.
const promptTextName = "system-prompt-text"

// inheritable reports whether a fork takes a flag's value from its run.
func (s *settings) inheritable(name string) bool {
	flag := s.flags.Lookup(name)
	// The address of the model's server is kept outside the record; see launch.ModelServer.
	if flag == nil || name == "base-url" || name == "system-prompt" {
		return false
	}
	group := flag.Annotations[groupAnnotation][0]
	return group == modelFlags || group == guardFlags || name == "max-tokens" || name == "max-cost"
}

// forOneProvider reports whether a flag means nothing to another provider's model.
func forOneProvider(name string) bool {
	return slices.Contains([]string{"observe", "coords", "toolset", "enable-member", "disable-member", "no-browser-state", "allow-keyboard"}, name)
}

// values returns each setting as its flag takes it, by the flag's name. It reads
// the fields, since the flags of a copy still point at the original.
func (s *settings) values() map[string]string {
	values := map[string]string{}
	for _, field := range settingFields() {
		value := reflect.ValueOf(s).Elem().FieldByIndex(field.Index)
		switch name := flagFor(field.Tag.Get("toml")); value := value.Addr().Interface().(type) {
		case fmt.Stringer:
			values[name] = value.String()
		case *string:
			values[name] = *value
		case *bool:
			values[name] = strconv.FormatBool(*value)
		case *[]string:
			values[name] = strings.Join(*value, ",")
		}
	}
	return values
}

// kept returns the inheritable settings that differ from the defaults.
func (s *settings) kept() []string {
	var kept []string
	defaults := newSettings().values()
	for name, value := range s.values() {
		if value != defaults[name] && s.inheritable(name) {
			kept = append(kept, name+"="+value)
		}
	}
	slices.Sort(kept)
	// A prompt that cannot be read fails the run when a model needs it.
	if prompt, err := s.systemPrompt(); err == nil && prompt != "" {
		kept = append(kept, promptTextName+"="+prompt)
	}
	return kept
}

func (s *modelSettings) systemPrompt() (string, error) {
	if s.inheritedPrompt != "" || s.SystemPrompt == "" {
		return s.inheritedPrompt, nil
	}
	text, err := textfile.Read(s.SystemPrompt, maxTextFile)
	if err != nil {
		return "", fmt.Errorf("--system-prompt needs a text file that can be read: %w", err)
	}
	return text, nil
}

// inheritSettings takes over a branch's settings, where no flag replaces them,
// and returns them in words. Those of an imported run also give way to the
// user's own configuration, and cannot grant the keyboard.
func (s forkSettings) inheritSettings(from session.Branch, sameProvider, imported bool) (inherited []string, err error) {
	own, defaults := s.values(), newSettings().values()
	for _, setting := range from.Settings {
		name, value, _ := strings.Cut(setting, "=")
		switch {
		case name == promptTextName:
			if !s.given("system-prompt") && (!imported || s.SystemPrompt == "") {
				s.inheritedPrompt, inherited = value, append(inherited, "its system prompt")
			}
		case !s.inheritable(name) || s.given(name) || forOneProvider(name) && !sameProvider:
		case imported && (own[name] != defaults[name] || name == "allow-keyboard"):
		default:
			if err := setFromVariable(s.flags.Lookup(name), value); err != nil {
				return nil, usagef("branch %d ran with --%s %q: %w; give --%[2]s yourself", from.ID, name, value, err)
			}
			inherited = append(inherited, strings.TrimSuffix("--"+setting, "=true"))
		}
	}
	return inherited, nil
}

// inheritChecks takes over a branch's checks, of each kind that no flag replaces,
// and returns them as flags. Scripts from an imported run are returned apart.
func (s forkSettings) inheritChecks(from session.Branch, imported bool) (inherited, untrusted []string) {
	expects := from.Expects
	if expects == nil {
		// A run from before branches kept what they expect has only its results.
		for _, check := range from.Checks {
			expects = append(expects, session.Expectation{Kind: check.Kind, Want: check.Want})
		}
	}
	lists := map[session.CheckKind]*[]string{session.CheckText: &s.ExpectText, session.CheckURL: &s.ExpectURL, session.CheckJS: &s.ExpectJS}
	for _, expected := range expects {
		name, list := "expect-"+string(expected.Kind), lists[expected.Kind]
		asFlag := fmt.Sprintf("--%s %q", name, expected.Want)
		switch {
		case list == nil || s.given(name):
		case imported && expected.Kind == session.CheckJS:
			untrusted = append(untrusted, asFlag)
		default:
			*list, inherited = append(*list, expected.Want), append(inherited, asFlag)
		}
	}
	return inherited, untrusted
}

// inherit gives a fork its run's settings and checks, and returns what to tell the user of that.
func (s forkSettings) inherit(from forkPoint, imported bool) (notes []string, err error) {
	source := from.source()
	// A fork is not held to the step limit that ended its run.
	reached := fmt.Sprint("max-steps=", from.stepsOn(source.ID))
	source.Settings = slices.DeleteFunc(slices.Clone(source.Settings), func(setting string) bool {
		return setting == reached && source.Status == session.RunNeedsHuman
	})
	inherited, err := s.inheritSettings(source, s.keepsProvider(from.run()), imported)
	if err != nil {
		return nil, err
	}
	var checks, untrusted []string
	if !from.noChecks && !from.startsTask() {
		checks, untrusted = s.inheritChecks(from.checked(), imported)
	}
	if inherited = append(checks, inherited...); len(inherited) > 0 {
		notes = append(notes, "the fork keeps from its run: "+strings.Join(inherited, ", "))
	}
	for _, check := range untrusted {
		notes = append(notes, "the run was imported, so its script check is left out; if you trust it, give it again: "+check)
	}
	return notes, nil
}
