package recognize

import (
	"fmt"
	"regexp"
	"strings"
)

// Library is the client of a connection. The zero value is an unknown one.
type Library struct{ Name, Version string }

// The libraries whose scripts are recognised.
const (
	Playwright = "Playwright"
	Puppeteer  = "Puppeteer"
	Stagehand  = "Stagehand"
	BrowserUse = "browser-use"
)

// testedVersion returns the MAJOR.MINOR that the tests run, or "".
func testedVersion(name string) string {
	return map[string]string{Playwright: "1.66", Puppeteer: "26.3", Stagehand: "3.7", BrowserUse: "0.13"}[name]
}

var libraryName = regexp.MustCompile(`(?i)(playwright|puppeteer|stagehand|browser-use)(?:-core)?[ /]v?(\d[\w.-]*)`)

// Identify finds a library in a preload's report or a User-Agent header.
func Identify(text string) Library {
	if found := libraryName.FindStringSubmatch(text); found != nil {
		for _, name := range []string{Playwright, Puppeteer, Stagehand, BrowserUse} {
			if strings.EqualFold(name, found[1]) {
				return Library{name, found[2]}
			}
		}
	}
	return Library{}
}

// Caveat says what to expect of a library that the tests do not cover, or is "".
func (l Library) Caveat() string {
	const effect = "its mouse, keyboard and navigation calls become steps, but what it does by script may be recorded only afterwards, or not at all"
	switch tested := testedVersion(l.Name); {
	case tested == "":
		return "the program's browser library is not one that tabstep knows: " + effect
	case !strings.HasPrefix(l.Version, tested+"."):
		return fmt.Sprintf("the program uses %s %s, and tabstep is tested with %s: %s", l.Name, l.Version, tested, effect)
	}
	return ""
}

// TriesOtherWays reports whether the library meets a refused action by doing it
// in another way, such as a click by script.
func (l Library) TriesOtherWays() bool { return l.Name == BrowserUse }
