// Package termimg shows a frame in whatever the terminal can draw: sixel, the
// kitty or iTerm2 protocol, the page's text over coloured half blocks, or plain
// text. It detects, scales and encodes; placing the result is the caller's job.
package termimg

import (
	"fmt"
	"image"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// Mode is a way of showing a frame, named as --graphics names it.
type Mode string

// The modes.
const (
	Auto   Mode = "auto"
	Sixel  Mode = "sixel"
	Kitty  Mode = "kitty"
	ITerm2 Mode = "iterm2"
	Blocks Mode = "blocks"
	None   Mode = "none"
)

// ParseMode reads a value of --graphics. Empty is Auto.
func ParseMode(name string) (Mode, error) {
	switch mode := Mode(strings.ToLower(strings.TrimSpace(name))); mode {
	case "":
		return Auto, nil
	case Auto, Sixel, Kitty, ITerm2, Blocks, None:
		return mode, nil
	}
	return "", fmt.Errorf("unknown graphics mode %q; use auto, sixel, kitty, iterm2, blocks or none", name)
}

// Depth is how many colours text can have.
type Depth int

// The depths, richest first.
const (
	TrueColor Depth = iota
	Colors256
	Colors16
	NoColor
)

// Terminal is what a terminal can do. A field left zero takes a safe default.
type Terminal struct {
	Mode   Mode
	Name   string      // as the terminal gives it; inside tmux, the outer terminal's
	Cell   image.Point // in pixels
	Colors Depth
	Dark   bool // the background
	// Guessed is set if nothing said what the background is.
	Guessed bool

	Registers int         // sixel colours
	Largest   image.Point // the largest sixel image

	Tmux bool
	// Passthrough is set if graphics are addressed to the terminal outside tmux.
	Passthrough bool
	// Advice says what would give a better picture, if that is known.
	Advice string

	// Typed holds the keys that were pressed while [Detect] was listening.
	Typed []byte

	// instance keeps kitty images apart from those of other processes.
	instance uint8
}

func (t Terminal) cell() image.Point {
	if t.Cell.X <= 0 || t.Cell.Y <= 0 {
		return image.Pt(10, 20) // a VT340's, which terminals that report none imitate
	}
	return t.Cell
}

// Resized returns t with the cell size that out has now. It asks the kernel,
// not the terminal, so it is safe while another goroutine reads keys.
func (t Terminal) Resized(out *os.File) Terminal {
	if cell, known := kernelCell(out); known {
		t.Cell = cell
	}
	return t
}

func kernelCell(out *os.File) (image.Point, bool) {
	size, err := unix.IoctlGetWinsize(int(out.Fd()), unix.TIOCGWINSZ)
	if err != nil || size.Col == 0 || size.Row == 0 {
		return image.Point{}, false
	}
	// Rounding down leaves out the border that xterm counts in.
	cell := image.Pt(int(size.Xpixel/size.Col), int(size.Ypixel/size.Row))
	return cell, cell.X > 0 && cell.Y > 0
}

// String describes how frames will be shown, for a person.
func (t Terminal) String() string {
	var words string
	switch t.Mode {
	case Sixel:
		words = fmt.Sprintf("sixel, %d colours", t.registers())
		if t.Largest.X > 0 {
			words += fmt.Sprintf(", at most %dx%d pixels", t.Largest.X, t.Largest.Y)
		}
	case Kitty:
		words = "kitty graphics"
	case ITerm2:
		words = "iTerm2 inline images"
	case None:
		words = "the page as plain text"
	default:
		words = "the page's text over half blocks, in true colour"
		if t.Colors != TrueColor {
			words = "the page's text over half blocks, in 256 colours"
		}
	}
	if t.Name != "" {
		words += ", in " + t.Name
	}
	if t.Tmux {
		words += ", through tmux"
	}
	return words
}

// wrap addresses one escape sequence to the terminal that draws it.
func (t Terminal) wrap(sequence string) string {
	if !t.Passthrough {
		return sequence
	}
	return "\x1bPtmux;" + strings.ReplaceAll(sequence, "\x1b", "\x1b\x1b") + "\x1b\\"
}
