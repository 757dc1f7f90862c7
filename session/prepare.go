package session

import "fmt"

// preparer turns a proposed action into an order for the screen, or refuses it.
type preparer struct {
	*services
	page *livePage
}

// prepare validates the action, passes it through policy and finds its target.
func (p *preparer) prepare(a *attempt) error {
	action := a.step.Action
	a.step.Target, a.newSite, a.page = nil, nil, p.page.frame
	if err := action.Validate(); err != nil {
		return &rejection{Failed, ByAgent, fmt.Sprintf("Not executed: %v.", err)}
	}
	p.secrets.learnOpened(action, p.page.frame)
	action, err := p.permit(a, p.secrets.expandTyped(action))
	if err != nil {
		return blocked(err)
	}
	if a.step.Target, err = p.page.locate(action); err != nil {
		return err
	}
	if action, err = p.fillSecrets(a, action); err != nil {
		return err
	}
	a.order = Order{Step: a.step.ID, Action: action, Target: a.step.Target}
	return nil
}

// permit applies the policy, and returns the action as the screen should get it.
func (p *preparer) permit(a *attempt, action Action) (Action, error) {
	action, err := p.resolve(action, p.page.frame)
	switch {
	case err != nil:
		return action, err
	case action.Kind == JavaScript && !p.config.Policy.JavaScript:
		return action, explained(p.config.Explain, SettingError{Setting: SettingJavaScript, Problem: "running JavaScript is off"})
	case !action.opensURL():
		return action, nil
	}
	p.startAtFirstSite(action.Value)
	a.newSite, err = p.sites.judge(action.Value, byNavigate)
	if a.newSite != nil && !a.step.Manual && !p.state.run().attended() {
		err = p.sites.unaskable(a.newSite)
	}
	if err != nil {
		p.journal.log.add(Event{Kind: EventRefused, Method: "GET", URL: action.Value, Text: err.Error()})
	}
	return action, err
}

func (a Action) opensURL() bool {
	return a.Kind == Navigate && !a.IsHistory() || a.Kind == NewTab && a.Value != ""
}

// resolve makes an action's URL or files absolute.
func (p *preparer) resolve(action Action, page *Frame) (resolved Action, err error) {
	switch {
	case action.opensURL():
		action.Value, err = p.secrets.fillURL(action.Value, page.URL, p.sites.trusts)
	case action.Kind == Upload && p.config.Policy.UploadDir == "":
		err = explained(p.config.Explain, SettingError{Setting: SettingUploadDir, Problem: "uploads are off"})
	case action.Kind == Upload:
		action.Paths, err = resolveUploads(p.config.Policy.UploadDir, action.Paths)
	}
	return action, err
}
