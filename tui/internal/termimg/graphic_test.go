package termimg

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/mattn/go-sixel"

	"github.com/tabstep/tabstep/internal/marks"
	"github.com/tabstep/tabstep/session"
)

// uiPages names the screenshots in testdata, each 1280x720.
func uiPages() []string { return []string{"form", "shop", "manual"} }

func loadFrame(t testing.TB, name string) (*session.Frame, *image.RGBA) {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".png")
	if err != nil {
		t.Fatal(err)
	}
	frame := &session.Frame{Picture: session.PictureFromPNG(data)}
	pixels, err := frame.Picture.Pixels()
	if err != nil {
		t.Fatal(err)
	}
	return frame, pixels
}

func noise(width, height int) *image.RGBA {
	pixels, chance := image.NewRGBA(image.Rect(0, 0, width, height)), rand.New(rand.NewPCG(1, 2))
	for i := range pixels.Pix {
		if pixels.Pix[i] = uint8(chance.Uint32()); i%4 == 3 {
			pixels.Pix[i] = 255
		}
	}
	return pixels
}

func render(t testing.TB, terminal Terminal, view View) Rendered {
	t.Helper()
	rendered, err := terminal.Render(view)
	if err != nil {
		t.Fatal(err)
	}
	return rendered
}

func decodeSixel(t testing.TB, sequence string) image.Image {
	t.Helper()
	var decoded image.Image
	if err := sixel.NewDecoder(strings.NewReader(sequence)).Decode(&decoded); err != nil {
		t.Fatal(err)
	}
	return decoded
}

// decibels is the peak signal-to-noise ratio of got, over want's bounds.
func decibels(want *image.RGBA, got image.Image) float64 {
	pixels := image.NewRGBA(want.Rect)
	draw.Draw(pixels, pixels.Rect, got, got.Bounds().Min, draw.Src)
	sum := 0.0
	for i, value := range want.Pix {
		if off := float64(value) - float64(pixels.Pix[i]); i%4 != 3 {
			sum += off * off
		}
	}
	return 10 * math.Log10(255*255/(sum/float64(len(want.Pix)/4*3)))
}

func TestSixelKeepsUIPagesAbove45Decibels(t *testing.T) {
	for _, name := range uiPages() {
		_, pixels := loadFrame(t, name)
		scaled := scale(pixels, pixels.Rect, image.Pt(960, 540))
		sequence, err := encodeSixel(scaled, 256)
		if err != nil {
			t.Fatal(err)
		}
		quality := decibels(scaled, decodeSixel(t, sequence))
		t.Logf("%s: %.1f dB, %d KB", name, quality, len(sequence)>>10)
		if quality < 45 {
			t.Errorf("%s: want 45 dB or better", name)
		}
	}
}

func TestSixelRespectsTheTerminalsLimits(t *testing.T) {
	terminal := Terminal{Mode: Sixel, Cell: image.Pt(8, 17), Registers: 16, Largest: image.Pt(1000, 1000)}
	frame, _ := loadFrame(t, "shop")
	rendered := render(t, terminal, View{Frame: frame, Cols: 200, Rows: 60})
	size := decodeSixel(t, rendered.Graphic).Bounds().Size()
	if size.X > 1000 || size.X < 960 || size.X != 8*rendered.Cols || size.Y > 17*rendered.Rows || size.Y%sixelBand != 0 {
		t.Errorf("%v pixels in %dx%d cells", size, rendered.Cols, rendered.Rows)
	}
	if defined := regexp.MustCompile(`#\d+;2;`).FindAllString(rendered.Graphic, -1); len(defined) != 16 {
		t.Errorf("%d colours, want 16", len(defined))
	}
}

func TestSixelOfAPhotographStaysUnderTmuxsLimit(t *testing.T) {
	rendered := render(t, Terminal{Mode: Sixel, Tmux: true}, View{Pixels: noise(900, 600), Cols: 90, Rows: 30})
	if len(rendered.Graphic) > tmuxSequenceLimit || decodeSixel(t, rendered.Graphic).Bounds().Dx() != 900 {
		t.Errorf("%d bytes", len(rendered.Graphic))
	}
}

func TestTheTargetIsOutlinedWhereZoomPutsIt(t *testing.T) {
	frame, _ := loadFrame(t, "form")
	view := View{Frame: frame, Crop: image.Rect(640, 360, 1280, 720), Target: image.Rect(840, 460, 1040, 560), Cols: 128, Rows: 36}
	shown := decodeSixel(t, render(t, Terminal{Mode: Sixel}, view).Graphic)
	ring := color.RGBAModel.Convert(shown.At(396, 300)).(color.RGBA)
	if (rgb{ring.R, ring.G, ring.B}).distance(highlight()) > 50 {
		t.Errorf("left of the target is %v, want %v", ring, marks.Highlight())
	}
}

func TestEveryPictureFitsItsRoom(t *testing.T) {
	for _, mode := range []Mode{Sixel, Kitty, ITerm2} {
		terminal := Terminal{Mode: mode, Cell: image.Pt(9, 19)}
		for _, picture := range []image.Point{{1280, 720}, {320, 200}, {390, 844}, {1, 4000}, {4000, 1}} {
			for room := image.Pt(1, 1); room.X < 300; room = room.Add(image.Pt(7, 2)) {
				cells, size := terminal.fit(picture, room)
				spills := mode == Sixel && (size.X > 9*cells.X || (size.Y+5)/6*6 > 19*cells.Y)
				if cells.X > room.X || cells.Y > room.Y || min(cells.X, cells.Y, size.X, size.Y) < 1 || spills {
					t.Fatalf("%s: %v in %v takes %v cells, %v pixels", mode, picture, room, cells, size)
				}
			}
		}
	}
}

func TestScaleTakesTheMeanOfWhatEachPixelCovers(t *testing.T) {
	source, part := noise(47, 31), image.Rect(4, 3, 45, 28)
	for _, size := range []image.Point{{41, 25}, {31, 19}, {7, 4}, {1, 1}, {90, 61}, {15, 40}} {
		scaled := scale(source, part, size)
		for y := range size.Y {
			for x := range size.X {
				var want, area float64
				for fineY := y * part.Dy(); fineY < (y+1)*part.Dy(); fineY++ {
					for fineX := x * part.Dx(); fineX < (x+1)*part.Dx(); fineX++ {
						want, area = want+float64(source.RGBAAt(part.Min.X+fineX/size.X, part.Min.Y+fineY/size.Y).G), area+1
					}
				}
				if got := scaled.RGBAAt(x, y); math.Abs(float64(got.G)-want/area) > 2.5 || got.A != 255 {
					t.Fatalf("to %v, pixel (%d, %d) is %v, want green %.1f", size, x, y, got, want/area)
				}
			}
		}
	}
}

// kittyPixels puts together the image that the commands transmit.
func kittyPixels(t *testing.T, commands string) []byte {
	t.Helper()
	var payload string
	for _, command := range regexp.MustCompile("\x1b_G([^;\x1b]*);?([^\x1b]*)\x1b\\\\").FindAllStringSubmatch(commands, -1) {
		if !strings.Contains(command[1], "q=2") || len(command[2]) > 4096 {
			t.Errorf("command %q asks for a reply, or has %d bytes", command[1], len(command[2]))
		}
		payload += command[2]
	}
	inflater, err := zlib.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(payload)))
	if err != nil {
		t.Fatal(err)
	}
	pixels, err := io.ReadAll(inflater)
	if err != nil {
		t.Fatal(err)
	}
	return pixels
}

func TestKittyGetsThePixelsBeforeTheOldImageGoes(t *testing.T) {
	source := noise(100, 100)
	rendered := render(t, Terminal{Mode: Kitty}, View{Pixels: source, Cols: 10, Rows: 5, Slot: 1})
	if got := kittyPixels(t, rendered.Graphic); len(got) != 30000 || !bytes.Equal(got[29997:], source.Pix[39996:39999]) {
		t.Errorf("got %d bytes of pixels, or other pixels", len(got))
	}
	if order := regexp.MustCompile(`^\x1b_Ga=t,.*s=100,v=100,m=1.*m=0.*a=p,.*z=7404.*a=d,d=Z,z=7401.*a=p,.*c=10,r=5,z=7401,C=1`); !order.MatchString(rendered.Graphic) {
		t.Error("want transmit, place aside, delete, place")
	}
	if !strings.Contains((Terminal{Mode: Kitty}).Clear(), "z=7401") || (Terminal{Mode: Sixel}).Clear() != "" {
		t.Error("Clear must remove kitty images, and only those")
	}
}

func TestKittyInsideTmuxUsesPlaceholders(t *testing.T) {
	terminal := Terminal{Mode: Kitty, Tmux: true, Passthrough: true, instance: 2}
	rendered := render(t, terminal, View{Pixels: noise(100, 100), Cols: 10, Rows: 5})
	unwrapped := regexp.MustCompile("\x1bPtmux;((?:[^\x1b]|\x1b\x1b)*)\x1b\\\\").ReplaceAllString(rendered.Graphic, "$1")
	if len(kittyPixels(t, strings.ReplaceAll(unwrapped, "\x1b\x1b", "\x1b"))) != 30000 || !strings.Contains(unwrapped, fmt.Sprintf("U=1,i=%d,", 2<<24|200)) {
		t.Error("want the whole image as a virtual placement")
	}
	// Row 1, column 0, high byte 2.
	if line := rendered.Lines[1]; len(rendered.Lines) != 5 || ansi.StringWidth(line) != 10 || !strings.HasPrefix(line, "\x1b[38;5;200m\U0010EEEE\u030D\u0305\u030E") {
		t.Errorf("line 1 is %+q", line)
	}
}

func TestITerm2GetsAFileAndItsSizeInCells(t *testing.T) {
	frame, pixels := loadFrame(t, "form")
	graphic := render(t, Terminal{Mode: ITerm2}, View{Frame: frame, Cols: 128, Rows: 50}).Graphic
	header, payload, _ := strings.Cut(strings.TrimSuffix(graphic, "\a"), ":")
	file, err := base64.StdEncoding.DecodeString(payload)
	if err != nil || !strings.HasPrefix(header, fmt.Sprintf("\x1b]1337;File=inline=1;size=%d;width=128;height=36;", len(file))) {
		t.Fatalf("%q, %v", header, err)
	}
	if shown, err := png.Decode(bytes.NewReader(file)); err != nil || !math.IsInf(decibels(pixels, shown), 1) {
		t.Errorf("the file is not the frame: %v", err)
	}
}

// BenchmarkSixel encodes a 960x540 frame with our quantiser and with go-sixel's.
func BenchmarkSixel(b *testing.B) {
	for _, name := range uiPages() {
		_, pixels := loadFrame(b, name)
		scaled := scale(pixels, pixels.Rect, image.Pt(960, 540))
		var out bytes.Buffer
		peer := sixel.NewEncoder(&out)
		for _, encoder := range []struct {
			name   string
			encode func() (string, error)
		}{
			{"tabstep", func() (string, error) { return encodeSixel(scaled, 256) }},
			{"go-sixel", func() (string, error) { out.Reset(); err := peer.Encode(scaled); return out.String(), err }},
		} {
			b.Run(name+"/"+encoder.name, func(b *testing.B) {
				var sequence string
				var err error
				for b.Loop() {
					if sequence, err = encoder.encode(); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(decibels(scaled, decodeSixel(b, sequence)), "dB")
				b.ReportMetric(float64(len(sequence))/1024, "KB")
			})
		}
	}
}

// BenchmarkRender is the whole way from a decoded 1280x720 frame to bytes.
func BenchmarkRender(b *testing.B) {
	frame, _ := loadFrame(b, "form")
	frame.Text = checkoutFrame().Text
	for _, mode := range []Mode{Sixel, Kitty, ITerm2, Blocks, None} {
		b.Run(string(mode), func(b *testing.B) {
			for b.Loop() {
				render(b, Terminal{Mode: mode, Cell: image.Pt(8, 18)}, View{Frame: frame, Target: image.Rect(834, 458, 1200, 526), Cols: 120, Rows: 30})
			}
		})
	}
}
