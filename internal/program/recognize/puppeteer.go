package recognize

import (
	"encoding/json"
	"net/url"
	"regexp"
	"strings"

	"github.com/tabstep/tabstep/internal/program/devtools"
	"github.com/tabstep/tabstep/session"
)

// puppeteerSource matches the comment in which Puppeteer names a script's caller.
var puppeteerSource = regexp.MustCompile(`\s*//# sourceURL=pptr:(\S*)\s*$`)

func puppeteer(s *script) (Reading, bool) {
	comment := puppeteerSource.FindStringSubmatch(s.Source)
	if comment == nil {
		return Reading{}, false
	}
	caller, _ := url.PathUnescape(comment[1]) // Puppeteer escaped it
	if caller != "internal" && !strings.Contains(caller, "/puppeteer-core/") || strings.Contains(s.Source, setsContent) {
		return s.asUsers(strings.TrimSuffix(s.Source, comment[0])), true
	}
	switch {
	case strings.Contains(caller, "ElementHandle.select"):
		return act(session.Select, s.text(1), s.element(0)), true
	case strings.Contains(caller, "ElementHandle.focus"):
		return focus(s.element(0), undefinedResult), true
	case strings.HasPrefix(s.Source, "(input, newValue)"):
		// It returns the text that is left to type.
		return fill(s.text(1), s.element(0), func(result json.RawMessage) (Progress, string) {
			if devtools.Decode[string](devtools.Decode[scriptResult](result).Result.Value) != "" {
				return InputFollows, ""
			}
			return Complete, ""
		}), true
	}
	return Reading{}, true
}
