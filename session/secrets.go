package session

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	secretName      = regexp.MustCompile(`^\w+$`)
	anyPlaceholder  = regexp.MustCompile(`\{\{\s*(\w+)\s*\}\}`)
	lonePlaceholder = regexp.MustCompile(`^` + anyPlaceholder.String() + `$`)
)

func validateSecrets(secrets []Secret, explain func(*SettingError) string) error {
	for _, secret := range secrets {
		if !secretName.MatchString(secret.Name) {
			return explained(explain, SettingError{Setting: SettingSecrets, Invalid: true, Problem: "give a secret's name, such as SHOP_PASSWORD, never its value"})
		}
		if secret.Value == "" {
			return fmt.Errorf("the secret %s is empty; export %[1]s before the run", secret.Name)
		}
	}
	return nil
}

// vault holds a run's secrets. It is safe for concurrent use, and takes no other lock.
type vault struct {
	mu      sync.Mutex
	secrets []Secret
	masking *Mask
	// unstored are the found secrets that no commit has taken yet.
	unstored []Secret
}

func (v *vault) add(secrets ...Secret) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.secrets, v.masking = append(slices.Clip(v.secrets), secrets...), v.masking.with(secrets)
}

// addFound adds a secret that the session came upon, unless it has it, and returns
// its name. Without one it takes that of an equal value, or else the next of stem.
func (v *vault) addFound(stem string, secret Secret) string {
	v.mu.Lock()
	defer v.mu.Unlock()
	secret.Found = true
	for _, known := range v.secrets {
		if secret.Name == "" && known.Value == secret.Value {
			secret.Name = known.Name
		}
	}
	if secret.Name == "" {
		secret.Name = nextName(stem, v.secrets)
	}
	if !slices.Contains(v.secrets, secret) {
		v.secrets, v.unstored = append(slices.Clip(v.secrets), secret), append(v.unstored, secret)
		v.masking = v.masking.with([]Secret{secret})
	}
	return secret.Name
}

func nextName(stem string, secrets []Secret) string {
	for number := 1; ; number++ {
		name := fmt.Sprintf("%s_%d", stem, number)
		if !slices.ContainsFunc(secrets, func(known Secret) bool { return known.Name == name }) {
			return name
		}
	}
}

// takeFound returns the found secrets that are not stored yet, for a commit to store.
func (v *vault) takeFound() []Secret {
	v.mu.Lock()
	defer v.mu.Unlock()
	found := v.unstored
	v.unstored = nil
	return found
}

// countTokens returns how many secrets came from URLs and requests.
func (v *vault) countTokens() int {
	return len(slices.DeleteFunc(slices.Clone(v.all()), func(secret Secret) bool { return secret.Site == "" }))
}

func (v *vault) mask() *Mask {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.masking
}

func (v *vault) all() []Secret {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.secrets
}

func (v *vault) givenNames() []string {
	var names []string
	for _, secret := range v.all() {
		if !secret.Typed && !secret.Found && !slices.Contains(names, secret.Name) {
			names = append(names, secret.Name)
		}
	}
	return names
}

// find returns the newest secret of that name, since a fork may bring a new
// value. Of found ones it returns the first: the later are its other forms.
func (v *vault) find(name string) (secret Secret, known bool) {
	for _, candidate := range v.all() {
		if candidate.Name == name && (!known || !candidate.Found) {
			secret, known = candidate, true
		}
	}
	return secret, known
}

// fill replaces the placeholders of the secrets that are wanted. Others are
// ordinary text, as in a template that the agent is editing.
func (v *vault) fill(text string, wanted func(Secret) bool) string {
	return anyPlaceholder.ReplaceAllStringFunc(text, func(written string) string {
		if secret, found := v.find(strings.Trim(written, "{} \t\r\n")); found && wanted(secret) {
			return secret.Value
		}
		return written
	})
}

func (v *vault) expand(text string) string { return v.fill(text, func(Secret) bool { return true }) }

// expandTyped undoes the masking of passwords that the agent itself wrote. It
// knows them already, and reads their placeholders wherever the page has the same letters.
func (v *vault) expandTyped(action Action) Action {
	return action.rewritten(func(text string) string { return v.fill(text, Secret.knownToAgent) })
}

// expandGiven fills in every other secret, but only as text to be typed.
func (v *vault) expandGiven(action Action, target *Target) Action {
	if action.Kind.entersText() || action.Kind == Press && target != nil && (target.Password || lonePlaceholder.MatchString(action.Value)) {
		action.Value = v.expand(action.Value)
	}
	action.Answer = v.expand(action.Answer)
	return action
}

func (k Kind) entersText() bool { return k.has(entersText) }

// fillSecrets returns the action with given secrets in place, and hides a
// password, a one-time code or a card detail that the step spells out.
func (p *preparer) fillSecrets(a *attempt, action Action) (Action, error) {
	target := a.step.Target
	kind := p.inputs.secretKind(target)
	if kind != "" && a.step.Action.entersLiteralText() {
		p.hideTyped(a, target, kind)
		return action, nil
	}
	filled := p.secrets.expandGiven(action, target)
	if name := lonePlaceholder.FindStringSubmatch(filled.Value); name != nil && kind != "" && filled.Value == action.Value {
		missing := explained(p.config.Explain, SettingError{Setting: SettingSecrets, Problem: "there is no secret " + name[1], Add: name[1]})
		return action, &rejection{Failed, ByAgent, fmt.Sprintf("Not executed: %v.", missing)}
	}
	if filled.Value == action.Value && filled.Answer == action.Answer {
		return action, nil
	}
	url := p.secrets.expand(p.page.frame.URL)
	if target != nil {
		url = cmp.Or(target.FrameURL, url)
	}
	if !p.sites.trusts(url) {
		return action, blocked(explained(p.config.Explain, SettingError{
			Setting: SettingAllow, Problem: "a secret is typed only on the start site or a host on the allow list, and this field is at " + url,
		}))
	}
	return filled, nil
}
