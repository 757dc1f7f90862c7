package termimg

import (
	"context"
	"image"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/safetext"
)

// Detect asks the terminal what it can draw. A want other than Auto is obeyed.
// Nothing else may read in meanwhile. A terminal that does not answer within
// two seconds is judged by the environment alone.
func Detect(in, out *os.File, want Mode) Terminal {
	var heard answers
	if os.Getenv("TERM") != "dumb" {
		heard = interview(in, out, multiplexed(os.Getenv), firstPatience)
	}
	var client tmuxClient
	if os.Getenv("TMUX") != "" && heard.rounds > 0 && (heard.name == "" || hasPrefix(heard.name, "tmux")) {
		client = askTmux()
	}
	terminal := decide(want, heard, client, os.Getenv)
	terminal.instance = uint8(os.Getpid())
	if terminal.Cell.X == 0 || terminal.Cell.Y == 0 {
		return terminal.Resized(out)
	}
	return terminal
}

type environment func(name string) string

func multiplexed(env environment) bool {
	return env("TMUX") != "" || hasPrefix(env("TERM"), "tmux", "screen")
}

// tmuxClient is what tmux learned by asking the terminal outside it.
type tmuxClient struct {
	name        string
	features    []string
	passthrough bool
}

func askTmux() tmuxClient {
	ctx, cancel := context.WithTimeout(context.Background(), firstPatience)
	defer cancel()
	output, err := exec.CommandContext(ctx, "tmux", "display-message", "-p",
		"#{allow-passthrough}|#{client_termfeatures}|#{client_termtype}").Output()
	fields := strings.SplitN(strings.TrimSpace(string(output)), "|", 3)
	if err != nil || len(fields) != 3 {
		return tmuxClient{}
	}
	return tmuxClient{
		name:        fields[2],
		features:    strings.Split(fields[1], ","),
		passthrough: slices.Contains([]string{"1", "on", "all"}, fields[0]),
	}
}

func decide(want Mode, heard answers, client tmuxClient, env environment) Terminal {
	terminal := Terminal{
		Mode: want, Name: heard.name, Cell: heard.cell, Dark: dark(heard.background, env),
		Guessed:   heard.background == nil && env("COLORFGBG") == "",
		Registers: heard.registers, Largest: heard.largest, Typed: heard.typed,
		// TMUX is inherited by a terminal that was started from inside tmux.
		Tmux: hasPrefix(heard.name, "tmux") || heard.name == "" && env("TMUX") != "",
	}
	if terminal.Tmux {
		terminal.Name = client.name
	}
	terminal.Name = safetext.Line(terminal.Name)
	terminal.Colors = depth(terminal.Name, client, env)
	if hasPrefix(terminal.Name, "xterm(") && (terminal.Tmux || terminal.Largest.X == 0) {
		terminal.Largest = image.Pt(1000, 1000) // its default, beyond which it draws nothing
	}
	if want == Auto || want == "" {
		terminal.Mode = bestMode(terminal, heard, client, env)
		terminal.Advice = advice(terminal, client)
	}
	terminal.Passthrough = terminal.Tmux &&
		(terminal.Mode == Kitty || terminal.Mode == ITerm2 || terminal.Mode == Sixel && !heard.sixel)
	return terminal
}

func bestMode(terminal Terminal, heard answers, client tmuxClient, env environment) Mode {
	switch {
	case terminal.Colors == NoColor:
		return None
	case terminal.Tmux:
		if client.passthrough && hasPlaceholders(client.name) {
			return Kitty
		}
		// A tmux that was built with sixel says so whatever is outside it.
		if heard.sixel && slices.Contains(client.features, "sixel") {
			return Sixel
		}
	case hasPrefix(heard.name, "iterm2", "wezterm"),
		heard.name == "" && heard.rounds > 0 && !multiplexed(env) && env("LC_TERMINAL") == "iTerm2":
		return ITerm2
	case heard.kitty, hasPrefix(heard.name, "kitty", "ghostty"):
		return Kitty
	case heard.sixel:
		return Sixel
	}
	if terminal.Colors == Colors16 {
		return None
	}
	return Blocks
}

// hasPlaceholders reports whether the terminal draws kitty's Unicode
// placeholders, which no query reveals. They came with kitty 0.28.
func hasPlaceholders(name string) bool {
	if version, isKitty := strings.CutPrefix(name, "kitty("); isKitty {
		return slices.Compare(numbers(strings.ReplaceAll(strings.TrimSuffix(version, ")"), ".", ";")), []int{0, 28}) >= 0
	}
	return hasPrefix(name, "ghostty")
}

func advice(terminal Terminal, client tmuxClient) string {
	switch {
	case terminal.Mode != Blocks:
		return ""
	case terminal.Tmux && hasPlaceholders(client.name):
		return "for real images, run: tmux set -g allow-passthrough on"
	case terminal.Tmux:
		return "for real images, use tmux 3.4 or later built with sixel, in a terminal that has it"
	case hasPrefix(terminal.Name, "xterm("):
		return "for real images, start xterm with -ti vt340"
	}
	return "for real images, use a terminal with sixel, kitty or iTerm2 graphics"
}

func depth(name string, client tmuxClient, env environment) Depth {
	kind := env("TERM")
	switch {
	case env("NO_COLOR") != "" || kind == "dumb":
		return NoColor
	case slices.Contains(client.features, "RGB"):
		return TrueColor
	case multiplexed(env):
		return Colors256
	case hasPrefix(env("COLORTERM"), "truecolor", "24bit"), strings.HasSuffix(kind, "-direct"),
		hasPrefix(name, "xterm", "kitty", "iterm2", "wezterm", "foot", "ghostty", "konsole", "vte", "contour", "mintty"):
		return TrueColor
	case hasPrefix(kind, "linux", "vt", "ansi", "cons"):
		return Colors16
	}
	return Colors256
}

// dark falls back on COLORFGBG, whose last field is the background's ANSI colour.
func dark(background *rgb, env environment) bool {
	if background != nil {
		return background.luminance() < midLuminance
	}
	colors := env("COLORFGBG")
	return !strings.HasSuffix(colors, ";7") && !strings.HasSuffix(colors, ";15")
}

// hasPrefix ignores the case of text; the prefixes are in lower case.
func hasPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(strings.ToLower(text), prefix) })
}
