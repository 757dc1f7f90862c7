// Package playwrighttest exports the path that worked as a test for @playwright/test.
package playwrighttest

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/template"

	"github.com/tabstep/tabstep/internal/formats/script"
	"github.com/tabstep/tabstep/internal/outcome"
	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
)

//go:embed test.tmpl
var testTemplate string

// file is what the template is filled with. Its texts are JavaScript.
type file struct {
	Run, Title, Start, Options string
	Width, Height              int
	Body                       []string
	// Uses names the template's helper functions that Body calls.
	Uses map[string]bool
}

// generator writes the statements of one test.
type generator struct {
	file
	// secrets holds the names that are read from the environment.
	secrets map[string]bool
	// tab is the id of the tab that the variable page holds.
	tab string
}

// Write writes the steps of path that were carried out, and the run's checks as
// assertions. It tells warn of each step that Playwright cannot repeat.
func Write(ctx context.Context, out io.Writer, run *session.Recording, path []*session.Step, reader session.Reader, warn func(string)) error {
	lines, err := script.Lines(ctx, run, path, reader, warn)
	if err != nil {
		return err
	}
	g := &generator{secrets: map[string]bool{}, file: file{
		Run: safetext.Line(run.ID), Title: literal(cmp.Or(run.Task, "run "+run.ID)), Width: run.Width, Height: run.Height, Uses: map[string]bool{},
		Options: options(run.Run),
	}}
	if run.URL != "" {
		g.Start = g.text(run.URL)
		g.add("await page.goto(start);")
	}
	for i, line := range lines {
		if line.Action.Kind != session.Dialog || i == 0 {
			g.followTab(line.Page.Tabs, line.Action.Tab)
			g.answerDialogs(lines[i+1:])
		}
		if err := g.action(line); err != nil {
			problem := fmt.Sprintf("step %d (%s) %v", line.Step.ID, line.Step.Headline(), err)
			g.add("// TODO: %s", safetext.Line(problem))
			warn(problem)
		}
	}
	if last := lines[len(lines)-1].Step; last.After != 0 {
		page, err := reader.Frame(ctx, last.After)
		if err != nil {
			return err
		}
		g.followTab(page.Tabs, "")
	}
	g.checks(script.Checks(run), warn)
	if outcome.ChecksFailed(run) {
		warn("a check failed in the run, so the test will fail until its cause is fixed")
	}
	if len(g.secrets) > 0 {
		warn("the test reads secrets from the environment: set " + strings.Join(slices.Sorted(maps.Keys(g.secrets)), " and "))
	}
	parsed, err := template.New("").Parse(testTemplate)
	if err != nil {
		return err
	}
	return parsed.Execute(out, g.file)
}

// options returns the members of test.use that make the browser present itself as the run's did.
func options(run session.Run) string {
	var members []string
	add := func(given bool, format string, args ...any) {
		if given {
			members = append(members, fmt.Sprintf(format, args...))
		}
	}
	add(run.Width > 0, "viewport: { width: %d, height: %d }", run.Width, run.Height)
	if browser := run.Browser; browser != nil {
		add(browser.UserAgent != "", "userAgent: %s", literal(browser.UserAgent))
		add(browser.Scale > 0, "deviceScaleFactor: %g", browser.Scale)
		add(browser.Mobile, "isMobile: true")
		add(browser.Touch, "hasTouch: true")
		add(browser.Locale != "", "locale: %s", literal(browser.Locale))
		add(browser.Timezone != "", "timezoneId: %s", literal(browser.Timezone))
		add(len(browser.Grants) > 0, "permissions: [%s]", strings.Join(literals(browser.Grants), ", "))
		if place := browser.Geolocation; place != nil {
			add(true, "geolocation: { latitude: %g, longitude: %g }", place.Latitude, place.Longitude)
		}
	}
	return strings.Join(members, ", ")
}

func literals(texts []string) (quoted []string) {
	for _, text := range texts {
		quoted = append(quoted, literal(text))
	}
	return quoted
}

func (g *generator) add(format string, args ...any) {
	g.Body = append(g.Body, fmt.Sprintf(format, args...))
}

// call returns a call of one of the template's helper functions.
func (g *generator) call(helper string, args ...string) string {
	g.Uses[helper] = true
	return helper + "(" + strings.Join(args, ", ") + ")"
}

// followTab points page at the tab with that id, or else at the active one.
func (g *generator) followTab(tabs []session.Tab, id string) {
	index := slices.IndexFunc(tabs, func(tab session.Tab) bool { return strings.EqualFold(tab.ID, id) || id == "" && tab.Active })
	if index < 0 {
		return
	}
	if g.tab != "" && tabs[index].ID != g.tab {
		g.add("page = await %s;", g.call("tab", "page", fmt.Sprint(index), fmt.Sprint(len(tabs))))
	}
	g.tab = tabs[index].ID
}

// answerDialogs handles the dialog steps that next starts with. Playwright needs
// the answer before the action that opens the dialog.
func (g *generator) answerDialogs(next []script.Line) {
	count := slices.IndexFunc(next, func(line script.Line) bool { return line.Action.Kind != session.Dialog })
	if count >= 0 {
		next = next[:count]
	}
	handler := ""
	for _, line := range slices.Backward(next) {
		answer := "dialog.dismiss()"
		if action := line.Action; action.Value == "accept" && action.Answer != "" {
			answer = "dialog.accept(" + g.text(action.Answer) + ")"
		} else if action.Value == "accept" {
			answer = "dialog.accept(dialog.defaultValue())"
		}
		if handler != "" {
			answer = "{ " + handler + " return " + answer + "; }"
		}
		handler = "page.once('dialog', (dialog) => " + answer + ");"
	}
	if handler != "" {
		g.add("%s", handler)
	}
}

func (g *generator) checks(checks []session.Expectation, warn func(string)) {
	if len(checks) == 0 {
		warn("the run had no checks, so the test asserts only that its steps can be done; record it with --expect-text or --expect-url")
	}
	for _, check := range checks {
		switch check.Kind {
		case session.CheckText:
			g.expectText(check.Want, "")
		case session.CheckURL:
			g.add("await expect.poll(() => page.url()).toContain(%s);", g.text(check.Want))
		case session.CheckJS:
			g.add("await expect.poll(() => page.evaluate(%s).catch(() => false)).toBeTruthy();", g.text(check.Want))
		}
	}
}

// expectText waits for a text. options is empty, or starts with a comma.
func (g *generator) expectText(want, options string) {
	g.add("await expect.poll(() => %s%s).toContain(%s);", g.call("pageText", "page"), options, g.text(strings.Join(strings.Fields(want), " ")))
}
