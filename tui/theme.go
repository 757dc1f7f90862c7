package tui

import (
	"io"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"

	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/termimg"
)

// ink is a lipgloss style, worked out once: a screen uses hundreds of them.
type ink struct {
	style       lipgloss.Style
	open, close string
}

func newInk(style lipgloss.Style) ink {
	open, closing, _ := strings.Cut(style.Render("|"), "|")
	return ink{style, open, closing}
}

func (i ink) on(text string) string {
	if text == "" {
		return ""
	}
	return i.open + text + i.close
}

// under puts the ink behind text that has inks of its own.
func (i ink) under(text string) string {
	if i.close == "" {
		return text
	}
	return i.on(strings.ReplaceAll(text, i.close, i.close+i.open))
}

// theme holds the inks for one terminal's background and colour depth.
type theme struct {
	plain, strong, muted, faint, accent, heading ink
	good, warn, bad, info                        ink
	selected, activeTab                          ink
	// Badges are words on a block of colour.
	accentBadge, goodBadge, warnBadge, badBadge, infoBadge, quietBadge ink
}

// shade is one colour for a dark and for a light background.
type shade struct{ dark, light lipgloss.CompleteColor }

func tone(hex, of256, of16 string) lipgloss.CompleteColor {
	return lipgloss.CompleteColor{TrueColor: hex, ANSI256: of256, ANSI: of16}
}

func newTheme(terminal termimg.Terminal) *theme {
	renderer := lipgloss.NewRenderer(io.Discard)
	renderer.SetColorProfile(colorProfile(terminal))
	renderer.SetHasDarkBackground(terminal.Dark)
	base := renderer.NewStyle()
	colorless := terminal.Colors == termimg.NoColor
	color := func(s shade) lipgloss.TerminalColor {
		if colorless {
			return lipgloss.NoColor{}
		}
		return lipgloss.CompleteAdaptiveColor{Dark: s.dark, Light: s.light}
	}
	var (
		violet = shade{tone("#A78BFA", "141", "13"), tone("#6D28D9", "56", "5")}
		green  = shade{tone("#5FD7A0", "79", "10"), tone("#047857", "29", "2")}
		amber  = shade{tone("#FBBF54", "215", "11"), tone("#B45309", "130", "3")}
		red    = shade{tone("#FB7185", "204", "9"), tone("#BE123C", "161", "1")}
		blue   = shade{tone("#7DC4FC", "117", "14"), tone("#0369A1", "25", "4")}
		grey   = shade{tone("#9A9AAE", "246", "7"), tone("#62626F", "241", "8")}
		line   = shade{tone("#4A4A5C", "239", "8"), tone("#BDBDCB", "250", "7")}
		wash   = shade{tone("#2C2942", "236", "8"), tone("#ECE8FD", "255", "7")}
		onWash = shade{tone("#F1EFFA", "255", "15"), tone("#1A1826", "234", "0")}
		paper  = shade{tone("#14121F", "233", "0"), tone("#FFFFFF", "231", "15")}
	)
	if terminal.Guessed {
		// Middle tones can be read on black and on white.
		violet.dark, green.dark, amber.dark = tone("#875FFF", "99", "5"), tone("#00875F", "29", "2"), tone("#D75F00", "166", "3")
		red.dark, blue.dark, grey.dark = tone("#E5305A", "161", "1"), tone("#0087D7", "32", "6"), tone("#767676", "243", "8")
	}
	text := func(s shade) ink { return newInk(base.Foreground(color(s))) }
	badge := func(s shade) ink {
		return newInk(base.Bold(true).Reverse(colorless).Foreground(color(paper)).Background(color(s)))
	}
	// Its text colour is set too, in case the background was guessed wrongly.
	selected := base.Background(color(wash)).Foreground(color(onWash))
	if colorless || terminal.Colors == termimg.Colors16 {
		selected = base.Bold(true)
	}
	return &theme{
		plain: newInk(base), strong: newInk(base.Bold(true)), muted: text(grey), faint: text(line),
		accent: text(violet), heading: newInk(base.Bold(true).Foreground(color(violet))),
		good: text(green), warn: text(amber), bad: text(red), info: text(blue),
		selected: newInk(selected), activeTab: newInk(base.Bold(true).Reverse(colorless).Foreground(color(violet))),
		accentBadge: badge(violet), goodBadge: badge(green), warnBadge: badge(amber), badBadge: badge(red),
		infoBadge: badge(blue), quietBadge: newInk(selected.Bold(true)),
	}
}

func colorProfile(terminal termimg.Terminal) termenv.Profile {
	switch terminal.Colors {
	case termimg.TrueColor:
		return termenv.TrueColor
	case termimg.Colors256:
		return termenv.ANSI256
	}
	return termenv.ANSI // without colours too: bold and reverse are still wanted
}

func badge(color ink, word string) string { return color.on(" " + word + " ") }

// statusLook returns a step status's sign and ink. No sign is shared between
// a success and a problem, so that nothing rests on colour.
func (t *theme) statusLook(status session.Status) (string, ink) {
	switch status {
	case session.OK:
		return "✓", t.good
	case session.NoEffect:
		return "○", t.warn
	case session.Waiting:
		return "▶", t.warn
	case session.Running:
		return "●", t.info
	case session.Failed:
		return "!", t.bad
	case session.Vetoed:
		return "✗", t.bad
	case session.Blocked:
		return "■", t.bad
	case session.Skipped, session.Withdrawn:
		return "–", t.muted
	}
	return "?", t.warn
}

func (t *theme) runLook(status session.RunStatus) (string, ink) {
	switch status {
	case session.RunDone:
		return "✓", t.good
	case session.RunLive:
		return "●", t.info
	case session.RunNeedsHuman:
		return "▶", t.warn
	case session.RunFailed:
		return "!", t.bad
	case session.RunStopped:
		return "■", t.muted
	}
	return "?", t.warn
}

func (t *theme) fidelityInk(fidelity session.Fidelity) ink {
	switch fidelity {
	case session.FidelityExact:
		return t.good
	case session.FidelityClose:
		return t.warn
	}
	return t.bad
}
