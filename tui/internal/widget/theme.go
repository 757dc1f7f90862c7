// Package widget has the pieces that every view is drawn from: styles, wrapped
// text, boxes, lists and text fields. None of them does I/O.
package widget

import (
	"io"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"

	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/termimg"
)

// Style is a lipgloss style, reduced to its escape sequences once: a screen uses hundreds of them.
type Style struct {
	lipgloss    lipgloss.Style
	open, close string
}

func newStyle(style lipgloss.Style) Style {
	open, closing, _ := strings.Cut(style.Render("|"), "|")
	return Style{style, open, closing}
}

// Render styles text that has no styles of its own.
func (s Style) Render(text string) string {
	if text == "" {
		return ""
	}
	return s.open + text + s.close
}

// Behind puts the style behind text that has styles of its own.
func (s Style) Behind(text string) string {
	if s.close == "" {
		return text
	}
	return s.Render(strings.ReplaceAll(text, s.close, s.close+s.open))
}

// Theme holds the styles for one terminal's background and colour depth.
type Theme struct {
	Plain, Strong, Muted, Faint, Accent, Heading Style
	Good, Warn, Bad, Info                        Style
	Selected, ActiveTab                          Style
	// Badges are words on a block of colour.
	AccentBadge, GoodBadge, WarnBadge, BadBadge, InfoBadge, QuietBadge Style
}

// shade is one colour for a dark and for a light background.
type shade struct{ dark, light lipgloss.CompleteColor }

func tone(hex, of256, of16 string) lipgloss.CompleteColor {
	return lipgloss.CompleteColor{TrueColor: hex, ANSI256: of256, ANSI: of16}
}

// NewTheme returns the styles that suit a terminal.
func NewTheme(terminal termimg.Terminal) *Theme {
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
	text := func(s shade) Style { return newStyle(base.Foreground(color(s))) }
	onBlock := func(s shade) Style {
		return newStyle(base.Bold(true).Reverse(colorless).Foreground(color(paper)).Background(color(s)))
	}
	// Its text colour is set too, in case the background was guessed wrongly.
	selected := base.Background(color(wash)).Foreground(color(onWash))
	if colorless || terminal.Colors == termimg.Colors16 {
		selected = base.Bold(true)
	}
	return &Theme{
		Plain: newStyle(base), Strong: newStyle(base.Bold(true)), Muted: text(grey), Faint: text(line),
		Accent: text(violet), Heading: newStyle(base.Bold(true).Foreground(color(violet))),
		Good: text(green), Warn: text(amber), Bad: text(red), Info: text(blue),
		Selected: newStyle(selected), ActiveTab: newStyle(base.Bold(true).Reverse(colorless).Foreground(color(violet))),
		AccentBadge: onBlock(violet), GoodBadge: onBlock(green), WarnBadge: onBlock(amber), BadBadge: onBlock(red),
		InfoBadge: onBlock(blue), QuietBadge: newStyle(selected.Bold(true)),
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

// Badge sets a word on a block of colour.
func Badge(style Style, word string) string { return style.Render(" " + word + " ") }

// StatusLook returns a step status's sign and style. No sign is shared between
// a success and a problem, so that nothing rests on colour.
func (t *Theme) StatusLook(status session.Status) (string, Style) {
	switch status {
	case session.OK:
		return "✓", t.Good
	case session.NoEffect:
		return "○", t.Warn
	case session.Waiting:
		return "▶", t.Warn
	case session.Running:
		return "●", t.Info
	case session.Failed:
		return "!", t.Bad
	case session.Vetoed:
		return "✗", t.Bad
	case session.Blocked:
		return "■", t.Bad
	case session.Skipped, session.Withdrawn:
		return "–", t.Muted
	}
	return "?", t.Warn
}

// RunLook returns a run status's sign and style.
func (t *Theme) RunLook(status session.RunStatus) (string, Style) {
	switch status {
	case session.RunDone:
		return "✓", t.Good
	case session.RunLive:
		return "●", t.Info
	case session.RunNeedsHuman:
		return "▶", t.Warn
	case session.RunFailed:
		return "!", t.Bad
	case session.RunLeft:
		return "◆", t.Muted
	case session.RunStopped:
		return "■", t.Muted
	}
	return "?", t.Warn
}

// FidelityStyle returns the style for the outcome of a rewind.
func (t *Theme) FidelityStyle(fidelity session.Fidelity) Style {
	switch fidelity {
	case session.FidelityExact:
		return t.Good
	case session.FidelityClose:
		return t.Warn
	}
	return t.Bad
}
