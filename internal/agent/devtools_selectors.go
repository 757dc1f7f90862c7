package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tabstep/tabstep/session"
)

// alternatives are the ways in which a recorded step names its element.
type alternatives struct {
	name, role string
	css, text  string
	// xpathCSS is an XPath rewritten as CSS.
	xpathCSS string
}

var (
	ariaSelector = regexp.MustCompile(`(?s)^(.*?)(?:\[role=["']([\w-]+)["']\])?$`)
	xpathStart   = regexp.MustCompile(`^//\*\[@([\w-]+)=("[^"\\]*")\]`)
	xpathStep    = regexp.MustCompile(`^([a-zA-Z][\w-]*)(?:\[(\d+)\])?$`)
)

// readSelectors keeps the first selector of each kind. A chain leads through
// shadow roots, which names and selectors pierce anyway, so its end is enough.
func readSelectors(selectors []json.RawMessage) alternatives {
	var found alternatives
	for _, raw := range selectors {
		chain := []string{""}
		if json.Unmarshal(raw, &chain[0]) != nil && json.Unmarshal(raw, &chain) != nil || len(chain) == 0 {
			continue
		}
		selector := chain[len(chain)-1]
		switch kind, rest, _ := strings.Cut(selector, "/"); kind {
		case "aria":
			if match := ariaSelector.FindStringSubmatch(rest); found.name == "" && strings.TrimSpace(match[1]) != "" {
				found.name, found.role = strings.TrimSpace(match[1]), match[2]
			}
		case "text":
			found.text = cmp.Or(found.text, strings.TrimSpace(rest))
		case "xpath":
			found.xpathCSS = cmp.Or(found.xpathCSS, xpathAsCSS(rest))
		case "pierce":
			found.css = cmp.Or(found.css, rest)
		default:
			found.css = cmp.Or(found.css, selector)
		}
	}
	found.css = cmp.Or(found.css, found.xpathCSS)
	return found
}

// xpathAsCSS rewrites the plain paths that the Recorder writes, and returns "" for any other.
func xpathAsCSS(xpath string) string {
	var steps []string
	if start := xpathStart.FindStringSubmatch(xpath); start != nil {
		steps, xpath = []string{fmt.Sprintf("[%s=%s]", start[1], start[2])}, xpath[len(start[0]):]
	}
	if xpath == "" {
		return strings.Join(steps, "")
	}
	for step := range strings.SplitSeq(strings.TrimPrefix(xpath, "/"), "/") {
		match := xpathStep.FindStringSubmatch(step)
		switch {
		case match == nil:
			return ""
		case match[2] == "":
			steps = append(steps, match[1])
		default:
			steps = append(steps, fmt.Sprintf("%s:nth-of-type(%s)", match[1], match[2]))
		}
	}
	return strings.Join(steps, " > ")
}

// addOn adds an action on the step's element. A name outlasts a redesign, so it
// is used whenever the page shows exactly one element that has it.
func (t *translation) addOn(step recorderStep, action session.Action) error {
	found := readSelectors(step.Selectors)
	action.Frame, action.Timeout = step.framePath(), t.secondsFor(step)
	if found.css == "" {
		if action.Name, action.Role = cmp.Or(found.name, found.text), found.role; action.Name == "" {
			return errors.New("none of its selectors can be used; add a CSS or an aria/ one")
		}
		return t.add(action, nil)
	}
	action.Selector = found.css
	return t.add(action, func(action session.Action, frame *session.Frame) (session.Action, bool) {
		var named []session.Element
		for _, element := range frame.Elements {
			if found.name != "" && element.Name == found.name && (found.role == "" || element.Role == found.role) {
				named = append(named, element)
			}
		}
		// A frame's list of elements does not say which document each is in.
		if len(named) == 1 && len(step.Frame) == 0 && !strings.Contains(frame.Tree, "iframe") {
			action.Selector, action.Target = "", named[0].Ref
		}
		return action, true
	})
}
