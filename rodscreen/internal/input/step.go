package input

import (
	"fmt"

	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/rodscreen/internal/page"
	"github.com/tabstep/tabstep/session"
)

// step is what the parts that carry out one order all know: the action, its tab and its element.
type step struct {
	session.Action
	order   session.Order
	browser *page.Browser
	context *page.Context
	trace   *page.Trace
	// tab is the tab in front, and first the one in which the action began, at url.
	tab, first *page.Tab
	url        string
	// before is the tab just before the input; nil if the order needs no snapshot.
	before *dom.Page
	// node is the element acted on. The mouse goes from from to point, and in a drag on to drop.
	node              *dom.Node
	from, point, drop dom.Point
	// scrolled is set if the page was moved to bring the element into view.
	scrolled bool
	// valuesTold is set if the result already says what the fields that were typed into hold.
	valuesTold bool
}

// where names the element acted on, and the point if the action gave one.
func (s *step) where() string {
	switch {
	case s.node == nil:
		return "the page"
	case s.X != nil:
		return fmt.Sprintf("%s at (%d, %d)", s.node, *s.X, *s.Y)
	}
	return s.node.String()
}

func (s *step) worksOnStuckPage() bool {
	switch s.Kind {
	case session.Navigate, session.Dialog, session.Wait, session.NewTab, session.SwitchTab, session.CloseTab:
		return true
	}
	return false
}

// operates reports whether the action works its element, beyond pointing at it.
func (s *step) operates() bool {
	switch s.Kind {
	case session.Hover, session.MouseMove, session.MouseUp, session.Scroll, session.ScrollTo:
		return false
	}
	return true
}

func (s *step) typed() string {
	if s.node != nil && s.node.IsPassword() {
		return "a password"
	}
	return page.Quote(s.Value)
}
