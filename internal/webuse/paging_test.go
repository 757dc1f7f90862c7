package webuse

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tabstep/tabstep/session"
)

func TestFollowingTheHintsReadsEveryLineOnce(t *testing.T) {
	var lines []string
	for i := range 3000 {
		lines = append(lines, fmt.Sprintf("%d %s", i, strings.Repeat("张", i%40)))
	}
	hint := regexp.MustCompile(`\n\[Cut after line \d+ of 3000\. Read on with the same get_page_text and "offset": (\d+)\.\]$`)
	var read []string
	for offset, more := 0, true; more; {
		// The screen cuts too, later than the answer does.
		end := min(offset+700, len(lines))
		result := strings.Join(lines[offset:end], "\n")
		if end < len(lines) {
			result += fmt.Sprintf("\n"+`[Cut at 50000 characters, after line %d of 3000. Read on with the same get_page_text and "offset": %[1]d.]`, end)
		}
		page := pagedResult(&session.Step{Action: session.Action{Kind: session.PageText, Offset: offset}, Result: result})
		if len(page) > pageSize+200 {
			t.Fatalf("a page has %d bytes", len(page))
		}
		found := hint.FindStringSubmatch(page)
		if more = found != nil; more {
			offset, _ = strconv.Atoi(found[1])
		}
		read = append(read, hint.ReplaceAllString(page, ""))
	}
	if strings.Join(read, "\n") != strings.Join(lines, "\n") {
		t.Errorf("the %d pages do not make up the text", len(read))
	}
}

func TestAResultThatCannotBePagedSaysWhatIsMissing(t *testing.T) {
	for kind, want := range map[session.Kind]string{session.JavaScript: "of 45000 bytes", session.PageText: "The rest of this line is left out"} {
		got := pagedResult(&session.Step{Action: session.Action{Kind: kind}, Result: strings.Repeat("张", 15_000)})
		if len(got) > pageSize+200 || !utf8.ValidString(got) || !strings.Contains(got, want) || strings.Contains(got, "offset") {
			t.Errorf("%s: %d bytes, ending in %s", kind, len(got), got[len(got)-90:])
		}
	}
}
