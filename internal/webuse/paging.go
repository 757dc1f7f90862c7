package webuse

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/tabstep/tabstep/session"
)

// pageSize bounds a step's result in an answer, in bytes. Clients replace a
// larger answer with a preview (Claude Code does at 50,000 characters), and an
// answer may hold an earlier outcome and a page besides.
const pageSize = 20_000

// screenHint ends a result that the screen has cut already, and has its number of lines.
var screenHint = regexp.MustCompile(`\n\[Cut at \d+ characters, after line \d+ of (\d+)\.[^\n]*\]$`)

// pagedResult returns as much of a step's result as fits, and says how to get the rest.
func pagedResult(step *session.Step) string {
	text, kind := step.Result, step.Action.Kind
	if len(text) <= pageSize {
		return text
	}
	end := strings.LastIndexByte(text[:pageSize], '\n')
	if kind != session.ReadPage && kind != session.PageText {
		return fmt.Sprintf("%s\n[Cut after %d of %d bytes. Ask for less at a time.]", strings.ToValidUTF8(text[:pageSize], ""), pageSize, len(text))
	}
	total := fmt.Sprint(step.Action.Offset + strings.Count(text, "\n") + 1)
	if hint := screenHint.FindStringSubmatch(text); hint != nil {
		total = hint[1]
	}
	page := strings.ToValidUTF8(text[:pageSize], "") + "… [The rest of this line is left out.]"
	if end >= 0 {
		page = text[:end]
	}
	next := step.Action.Offset + strings.Count(page, "\n") + 1
	if fmt.Sprint(next) == total {
		return page
	}
	return fmt.Sprintf("%s\n"+`[Cut after line %d of %s. Read on with the same %s and "offset": %[2]d.]`, page, next, total, kind)
}
