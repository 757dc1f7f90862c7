package gif

import (
	"fmt"
	"image"
	"image/color"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/tabstep/tabstep/internal/safetext"
)

// systemFonts returns where Linux, macOS and WSL keep fonts for the scripts that the built-in one lacks.
func systemFonts() []string {
	var paths []string
	for _, pattern := range []string{
		"/usr/share/fonts/*/*/NotoSansCJK-Regular.ttc", "/usr/share/fonts/*/NotoSansCJK-Regular.ttc",
		"/usr/share/fonts/*/*/wqy-*.ttc", "/usr/share/fonts/*/wqy-*.ttc",
		"/usr/share/fonts/*/*/DroidSansFallback*.ttf", "/usr/share/fonts/*/DroidSansFallback*.ttf",
		"/usr/share/fonts/*/*/DejaVuSans.ttf", "/usr/share/fonts/*/DejaVuSans.ttf",
		"/System/Library/Fonts/Supplemental/Arial Unicode.ttf", "/System/Library/Fonts/Hiragino Sans GB.ttc",
		"/System/Library/Fonts/AppleSDGothicNeo.ttc", "/mnt/c/Windows/Fonts/msyh.ttc", "/mnt/c/Windows/Fonts/malgun.ttf",
	} {
		found, _ := filepath.Glob(pattern)
		paths = append(paths, found...)
	}
	return paths
}

// lettering draws text in the first font that has each character.
type lettering struct {
	size  float64
	faces []font.Face
	// untried are font files, each loaded only once the faces so far lack a character.
	untried []string
	lacking bool
}

func newLettering(size float64, fallbacks []string) (*lettering, error) {
	letters := &lettering{size: size, untried: fallbacks}
	return letters, letters.add(goregular.TTF)
}

func (l *lettering) add(file []byte) error {
	first, err := firstFont(file)
	if err != nil {
		return err
	}
	face, err := opentype.NewFace(first, &opentype.FaceOptions{Size: l.size, DPI: 72, Hinting: font.HintingFull})
	if err == nil {
		l.faces = append(l.faces, face)
	}
	return err
}

// faceFor returns nil if no font has the character.
func (l *lettering) faceFor(letter rune) font.Face {
	for {
		if i := slices.IndexFunc(l.faces, func(face font.Face) bool { _, has := face.GlyphAdvance(letter); return has }); i >= 0 {
			return l.faces[i]
		}
		if len(l.untried) == 0 {
			return nil
		}
		if file, err := os.ReadFile(l.untried[0]); err == nil {
			_ = l.add(file) // the next file may do
		}
		l.untried = l.untried[1:]
	}
}

// drawable returns text as one line, with a character that no font has as its code point.
func (l *lettering) drawable(text string) string {
	const longest = 400
	var line strings.Builder
	for _, letter := range safetext.Line(strings.Join(strings.Fields(text), " ")) {
		switch {
		case line.Len() > longest:
			return line.String() + "…"
		case unicode.In(letter, unicode.Variation_Selector, unicode.Join_Control):
		case l.faceFor(letter) == nil:
			l.lacking = true
			fmt.Fprintf(&line, "<U+%04X>", letter)
		default:
			line.WriteRune(letter)
		}
	}
	return line.String()
}

// draw writes text from a point on its baseline, cut to end before right, and returns where it ended.
func (l *lettering) draw(canvas *image.RGBA, text string, from image.Point, right int, ink color.Color) int {
	pen := font.Drawer{Dst: canvas, Src: image.NewUniform(ink), Dot: fixed.P(from.X, from.Y)}
	for _, letter := range l.drawable(text) {
		if pen.Dot.X.Ceil() > right-2*int(l.size) {
			pen.Face = l.faces[0]
			pen.DrawString("…")
			break
		}
		pen.Face = l.faceFor(letter)
		pen.DrawString(string(letter))
	}
	return pen.Dot.X.Ceil()
}
