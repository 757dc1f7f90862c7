package session

import (
	"fmt"
	"slices"
	"strconv"
)

// Rule is a standing answer, given with [Command.Always]. It lasts until the run
// ends or the operator sends [Forget].
type Rule struct {
	ID string `json:"id"`
	// Send is set for "always", and unset for "never".
	Send bool `json:"send"`
	// Text says which requests it covers.
	Text string `json:"text"`
}

// String reads "always send POST …" or "never send POST …".
func (r Rule) String() string {
	if r.Send {
		return "always send " + r.Text
	}
	return "never send " + r.Text
}

// ruleSet holds the standing answers. It is part of liveState.
type ruleSet struct {
	// shown is never written to, since snapshots hold it. keys[i] is the scope of shown[i].
	shown  []Rule
	keys   []string
	lastID int
}

func (s *ruleSet) add(scope ruleScope, send bool) {
	s.lastID++
	s.shown = append(slices.Clip(s.shown), Rule{ID: "r" + strconv.Itoa(s.lastID), Send: send, Text: scope.words})
	s.keys = append(s.keys, scope.key)
}

func (s *ruleSet) find(scope ruleScope) (rule Rule, found bool) {
	if index := slices.Index(s.keys, scope.key); index >= 0 {
		return s.shown[index], true
	}
	return Rule{}, false
}

// remove returns the rule with that id, and its scope's key.
func (s *ruleSet) remove(id string) (Rule, string, error) {
	index := slices.IndexFunc(s.shown, func(rule Rule) bool { return rule.ID == id })
	if index < 0 {
		return Rule{}, "", fmt.Errorf("there is no rule %q; those that stand: %s", id, choices(s.shown, func(rule Rule) string { return rule.ID }))
	}
	rule, key := s.shown[index], s.keys[index]
	s.shown, s.keys = slices.Delete(slices.Clone(s.shown), index, index+1), slices.Delete(s.keys, index, index+1)
	return rule, key, nil
}

// siteScope has the site itself as its key, which no write's key can be.
func siteScope(place *address, mask *Mask) ruleScope {
	return ruleScope{place.site(), "the browser to " + mask.Text(place.site())}
}

// forget revokes a rule. That takes effect before it is recorded, so that nothing leaves meanwhile.
func (s *Session) forget(id string) error {
	var rule Rule
	var err error
	s.state.update(func(st *liveState) {
		var key string
		if rule, key, err = st.questions.rules.remove(id); err == nil {
			s.sites.forget(key)
		}
	})
	if err != nil {
		return err
	}
	return s.journal.commitEvent(Event{Kind: EventOperator, Text: "forget: " + rule.String()})
}
