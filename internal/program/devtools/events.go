package devtools

import (
	"encoding/json"
	"maps"
	"slices"
)

type targetEvent struct {
	Info    TargetInfo `json:"targetInfo"`
	Target  string     `json:"targetId"`
	Session string     `json:"sessionId"`
}

// onEvent passes an event on, unless it is about another browser context.
func (c *Conn) onEvent(event Message) {
	show := true
	switch event.Method {
	case "Target.attachedToTarget":
		show = c.onAttached(event.Session, Decode[targetEvent](event.Params))
	case "Target.detachedFromTarget":
		show = c.onDetached(Decode[targetEvent](event.Params).Session)
	case "Target.targetCreated", "Target.targetInfoChanged":
		info := Decode[targetEvent](event.Params).Info
		if show = c.browser.shows(info); show {
			c.locked(func() { c.shown[info.ID] = true })
		}
	case "Target.targetDestroyed", "Target.targetCrashed":
		c.locked(func() { show = c.shown[Decode[targetEvent](event.Params).Target] })
	case "Runtime.executionContextCreated":
		c.onContext(event.Session, event.Params)
	case "Runtime.executionContextsCleared":
		c.locked(func() { c.forgetContexts(event.Session) })
	case "Network.requestWillBeSent":
		if Decode[struct{ Initiator struct{ Type string } }](event.Params).Initiator.Type == "script" {
			c.locked(func() { c.requests[event.Session]++ })
		}
	}
	if show {
		c.toClient(event)
	}
}

func (c *Conn) locked(use func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	use()
}

// onAttached lets go of a target that is not the program's.
func (c *Conn) onAttached(parent string, attached targetEvent) bool {
	info := attached.Info
	if !c.browser.shows(info) {
		c.tell(attached.Session, "Runtime.runIfWaitingForDebugger", Fields{})
		c.tell(parent, "Target.detachFromTarget", Fields{"sessionId": attached.Session})
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	session := Session{Target: info.ID, Page: c.sessions[parent].Page, Type: info.Type, parent: parent}
	if info.Type == "page" {
		session.Page = info.ID
	}
	c.sessions[attached.Session], c.shown[info.ID] = session, true
	return true
}

// onDetached fails the session's open calls, which the browser will never answer.
func (c *Conn) onDetached(session string) (known bool) {
	var open []pendingCall
	c.locked(func() {
		_, known = c.sessions[session]
		delete(c.sessions, session)
		delete(c.requests, session)
		c.forgetContexts(session)
		for id, call := range c.pending {
			if call.session == session {
				open = append(open, call)
				delete(c.pending, id)
			}
		}
	})
	for _, call := range open {
		call.answered(Failure("Target closed"))
	}
	return known
}

func (c *Conn) onContext(session string, params json.RawMessage) {
	created := Decode[struct {
		Context struct {
			ID      int
			AuxData struct{ Type string }
		}
	}](params).Context
	c.locked(func() { c.isolated[executionContext{session, created.ID}] = created.AuxData.Type == "isolated" })
}

// forgetContexts needs the lock.
func (c *Conn) forgetContexts(session string) {
	maps.DeleteFunc(c.isolated, func(key executionContext, _ bool) bool { return key.session == session })
}

func (c *Conn) noteUse(call Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if session, known := c.sessions[call.Session]; known && call.Method != "Runtime.runIfWaitingForDebugger" {
		session.used = true
		c.sessions[call.Session] = session
	}
}

// attachedTo returns the client's sessions on a target.
func (c *Conn) attachedTo(target string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Keys(c.sessions)), func(id string) bool { return c.sessions[id].Target != target })
}
