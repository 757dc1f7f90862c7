package termimg

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"regexp"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"pgregory.net/rapid"

	"github.com/tabstep/tabstep/internal/proptest"
	"github.com/tabstep/tabstep/session"
)

func box(x, y, width, height int) session.Box {
	return session.Box{X: x, Y: y, Width: width, Height: height}
}

func orderButton() session.Box { return box(834, 458, 366, 68) }

func checkoutFrame() *session.Frame {
	page := image.NewRGBA(image.Rect(0, 0, 1280, 720))
	draw.Draw(page, page.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(page, orderButton().Rect(), image.NewUniform(color.RGBA{0, 95, 215, 255}), image.Point{}, draw.Src)
	return &session.Frame{
		Picture: session.PictureFromImage(page),
		Text: []session.TextBox{
			{Text: "Checkout", Box: box(48, 120, 185, 47), Bold: true},
			{Text: "Full name", Box: box(80, 246, 130, 31)}, {Text: "张三", Box: box(336, 228, 400, 68)},
			{Text: "Street address", Box: box(80, 350, 195, 31)},
			{Text: "Total", Box: box(834, 385, 90, 43)}, {Text: "$42", Box: box(1136, 385, 64, 43), Color: 0xaf0000},
			{Text: "Place order", Box: box(941, 476, 152, 31), Color: 0xffffff},
			{Text: "Read the ", Box: box(80, 600, 70, 18)}, {Text: "terms", Box: box(150, 600, 42, 18), Color: 0xffffff},
			{Text: ", please", Box: box(192, 600, 60, 18)},
		},
		Tree: `checkbox "Gift [E3] unchecked " [E3] checked`,
		Elements: []session.Element{
			{Ref: "E5", Role: "radio", Name: "Post", Box: box(400, 540, 20, 20)},
			{Ref: "E0", Role: "textbox", Name: "Full name", Value: "张三", Box: box(336, 228, 400, 68)},
			{Ref: "E1", Role: "textbox", Name: "Street address", Box: box(336, 332, 400, 68)},
			{Ref: "E2", Role: "button", Name: "Place order", Box: orderButton()},
			{Ref: "E3", Role: "checkbox", Name: "Gift", Box: box(80, 540, 20, 20)},
			{Ref: "E4", Role: "button", Name: "Close", Box: box(1200, 20, 40, 40)},
		},
	}
}

func textOf(rendered Rendered) string { return ansi.Strip(strings.Join(rendered.Lines, "\n")) }

// cellColors shows the lines in a terminal emulator and reads the first cell of word.
func cellColors(t *testing.T, rendered Rendered, word string) (spot image.Point, ink, paper rgb) {
	t.Helper()
	screen := vt.NewEmulator(rendered.Cols+1, rendered.Rows)
	if _, err := screen.WriteString(strings.Join(rendered.Lines, "\r\n")); err != nil {
		t.Fatal(err)
	}
	plain := func(paint color.Color) rgb {
		shown := color.RGBAModel.Convert(paint).(color.RGBA)
		return rgb{shown.R, shown.G, shown.B}
	}
	for row, line := range rendered.Lines {
		if before, _, found := strings.Cut(ansi.Strip(line), word); found {
			spot = image.Pt(ansi.StringWidth(before), row)
			look := screen.CellAt(spot.X, spot.Y).Style
			return spot, plain(look.Fg), plain(look.Bg)
		}
	}
	t.Fatalf("%q is not in\n%s", word, textOf(rendered))
	return
}

func TestTextIsDrawnInItsCellsAndColours(t *testing.T) {
	for _, colors := range []Depth{TrueColor, Colors256} {
		rendered := render(t, Terminal{Mode: Blocks, Colors: colors}, View{Frame: checkoutFrame(), Cols: 128, Rows: 40})
		if spot, ink, paper := cellColors(t, rendered, "Place order"); spot != image.Pt(96, 24) || ink != (rgb{255, 255, 255}) || paper != (rgb{0, 95, 215}) {
			t.Errorf("the button's label is at %v, %v on %v", spot, ink, paper)
		}
		if _, ink, _ := cellColors(t, rendered, "$42"); ink != (rgb{175, 0, 0}) {
			t.Errorf("the price is %v", ink)
		}
		if _, ink, paper := cellColors(t, rendered, "terms"); contrast(ink, paper) < 3 {
			t.Errorf("white text on white is shown as %v on %v", ink, paper)
		}
		if all := strings.Join(rendered.Lines, ""); colors == Colors256 && strings.Contains(all, "8;2;") {
			t.Error("true colour was sent to a terminal with 256 colours")
		}
	}
}

func TestButtonsAndFieldsFillWholeCells(t *testing.T) {
	rendered := render(t, Terminal{Mode: Blocks}, View{Frame: checkoutFrame(), Cols: 78, Rows: 12})
	if _, _, paper := cellColors(t, rendered, "     Place order     "); paper != (rgb{0, 95, 215}) {
		t.Errorf("the button beside its label is %v", paper)
	}
	if _, _, paper := cellColors(t, rendered, "张三"); paper != (rgb{235, 235, 235}) {
		t.Errorf("a white field on white is %v", paper)
	}
}

func TestTextKeepsItsAlignmentWhateverItsSize(t *testing.T) {
	frame := &session.Frame{Text: []session.TextBox{
		{Text: "Thanks", Box: box(100, 0, 300, 60)}, {Text: "ok", Box: box(240, 100, 20, 16)},
		{Text: "$61", Box: box(700, 0, 100, 60)}, {Text: "Free", Box: box(770, 100, 30, 16)},
	}}
	lines := strings.Fields(strings.ReplaceAll(strings.ReplaceAll(textOf(render(t, Terminal{}, View{Frame: frame, Cols: 40, Rows: 2})), " ", "."), "\n", " "))
	if len(lines) != 2 || lines[0] != ".........Thanks......................$61" || lines[1] != "...........ok.......................Free" {
		t.Errorf("got %q", lines)
	}
}

func TestAParagraphThatIsTooWideKeepsAStraightMargin(t *testing.T) {
	frame := &session.Frame{Text: []session.TextBox{
		{Text: "the first line is long", Box: box(100, 0, 100, 16)}, {Text: "the second is less", Box: box(100, 20, 80, 16)},
	}}
	lines := render(t, Terminal{}, View{Frame: frame, Cols: 24, Rows: 2}).Lines
	if lines[0] != "  the first line is long" || lines[1] != "  the second is less    " {
		t.Errorf("got %q", lines)
	}
}

func TestACellLeadsBackToWhatItShows(t *testing.T) {
	frame := checkoutFrame()
	rendered := render(t, Terminal{Mode: Blocks}, View{Frame: frame, Target: orderButton().Rect(), Cols: 40, Rows: 6})
	for word, want := range map[string]session.Box{"order": orderButton(), "$42": frame.Text[5].Box} {
		if spot, _, _ := cellColors(t, rendered, word); rendered.PageAt(spot).Empty() || !rendered.PageAt(spot).In(want.Rect()) {
			t.Errorf("%q leads to %v, want within %v", word, rendered.PageAt(spot), want)
		}
	}
	if note, _, _ := cellColors(t, rendered, "more rows"); !rendered.PageAt(note).Empty() || !rendered.PageAt(image.Pt(-1, 0)).Empty() {
		t.Error("a cell that shows no page leads somewhere")
	}
	zoomed := render(t, Terminal{Mode: Sixel}, View{Frame: frame, Crop: image.Rect(100, 200, 300, 400), Cols: 20, Rows: 10})
	if got := zoomed.PageAt(image.Pt(19, 1)); got != image.Rect(290, 220, 300, 240) {
		t.Errorf("a cell of a zoomed image shows %v", got)
	}
}

func TestDarkColoursKeepTheirHueIn256Colours(t *testing.T) {
	for want, paint := range map[int]rgb{17: {20, 48, 92}, 231: {255, 255, 255}, 16: {0, 0, 0}, 244: {128, 128, 128}, 196: {250, 5, 5}} {
		if got, _ := nearest256(paint); got != want {
			t.Errorf("%v is colour %d, want %d", paint, got, want)
		}
	}
}

func TestPlainTextSpellsOutControlsAndTheTarget(t *testing.T) {
	rendered := render(t, Terminal{Mode: None}, View{Frame: checkoutFrame(), Target: orderButton().Rect(), Cols: 78, Rows: 14})
	text := strings.Join(rendered.Lines, "\n")
	for _, want := range []string{`Full name +\[张三\]`, `Street address +\[_+\]`, `┃ +\[Place order\] +┃`, `┗━+┛`, `Read the terms, please`, `\[x\] +\(\?\)`, `\[Close\]`} {
		if !regexp.MustCompile(want).MatchString(text) {
			t.Errorf("no %s in\n%s", want, text)
		}
	}
	if strings.Contains(text, "\x1b") {
		t.Error("plain text holds an escape sequence")
	}
}

func TestRefsAreShownAsText(t *testing.T) {
	text := textOf(render(t, Terminal{Mode: Blocks}, View{Frame: checkoutFrame(), Refs: true, Cols: 78, Rows: 14}))
	if !strings.Contains(text, "E2 Place order") || !strings.Contains(text, "E4") {
		t.Errorf("refs are missing from\n%s", text)
	}
}

func TestZoomShowsWholeWordsOfItsPartOnly(t *testing.T) {
	text := textOf(render(t, Terminal{Mode: None}, View{Frame: checkoutFrame(), Crop: image.Rect(200, 300, 640, 500), Cols: 60, Rows: 14}))
	if !strings.Contains(text, "address") || strings.Contains(text, "Street") || strings.Contains(text, "Total") {
		t.Errorf("got\n%s", text)
	}
}

func TestTooMuchTextShowsTheTargetAndSaysWhatIsLeftOut(t *testing.T) {
	frame := checkoutFrame()
	frame.Text, frame.Elements = nil, nil
	for i := range 40 {
		frame.Text = append(frame.Text, session.TextBox{Text: fmt.Sprintf("line %d.", i), Box: box(100, 18*i, 60, 16)})
	}
	text := textOf(render(t, Terminal{Mode: Blocks}, View{Frame: frame, Target: frame.Text[30].Box.Rect(), Cols: 78, Rows: 12}))
	if !strings.Contains(text, "┃line 30.┃") || !strings.Contains(text, "25 more rows above, 4 below") {
		t.Errorf("got\n%s", text)
	}
}

func TestAFrameWithoutAPictureShowsWhatItHas(t *testing.T) {
	for want, frame := range map[string]*session.Frame{
		"no image was recorded": nil,
		`  button "Save" [E4]`:  {Tree: "main\n  button \"Save\" [E4]\n"},
	} {
		if rendered := render(t, Terminal{Mode: Sixel}, View{Frame: frame, Cols: 40, Rows: 9}); !strings.Contains(textOf(rendered), want) || rendered.Graphic != "" {
			t.Errorf("no %q in\n%s", want, textOf(rendered))
		}
	}
}

func TestPageTextCannotControlTheTerminal(t *testing.T) {
	frame := checkoutFrame()
	frame.Text[0].Text = "a\x1b]0;title\a\u009b2J\u202e\U0010EEEE\nb"
	frame.Elements[5].Name = "\x1b[2J"
	for _, mode := range []Mode{Blocks, None} {
		all := strings.Join(render(t, Terminal{Mode: mode}, View{Frame: frame, Cols: 100, Rows: 30}).Lines, "")
		if rest := regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(all, ""); strings.ContainsAny(rest, "\x1b\a\n\u009b\u202e\U0010EEEE") {
			t.Errorf("%s: %q", mode, rest)
		}
	}
}

func TestAnyPageFillsItsCellsExactlyAndLosesNoWordInSilence(t *testing.T) {
	picture := session.PictureFromImage(noise(320, 200))
	anyBox := rapid.Custom(func(t *rapid.T) session.Box {
		x, y := rapid.IntRange(0, 300).Draw(t, "x"), rapid.IntRange(0, 190).Draw(t, "y")
		return box(x, y, rapid.IntRange(1, 320-x).Draw(t, "width"), rapid.IntRange(1, min(30, 200-y)).Draw(t, "height"))
	})
	proptest.Check(t, func(t *rapid.T) {
		frame, words := &session.Frame{Picture: picture}, []string{}
		for _, place := range rapid.SliceOfN(anyBox, 0, 25).Draw(t, "boxes") {
			first := len(words)
			for _, stem := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "kettle", "水壶", "🫖", "e\u0301"}), 1, 6).Draw(t, "stems") {
				words = append(words, fmt.Sprintf("%s%d.", stem, len(words)))
			}
			frame.Text = append(frame.Text, session.TextBox{Text: strings.Join(words[first:], " ") + " ", Box: place})
		}
		for _, place := range rapid.SliceOfN(anyBox, 0, 6).Draw(t, "controls") {
			role := rapid.SampledFrom([]string{"button", "textbox", "combobox", "checkbox"}).Draw(t, "role")
			frame.Elements = append(frame.Elements, session.Element{Ref: "E1", Role: role, Box: place})
		}
		view := View{Frame: frame, Refs: rapid.Bool().Draw(t, "refs"), Target: anyBox.Draw(t, "target").Rect(), Cols: rapid.IntRange(1, 120).Draw(t, "cols"), Rows: rapid.IntRange(1, 60).Draw(t, "rows")}
		rendered, err := Terminal{Mode: rapid.SampledFrom([]Mode{Blocks, None}).Draw(t, "mode")}.Render(view)
		if err != nil || rendered.Cols > view.Cols || rendered.Rows > view.Rows || rendered.Rows != len(rendered.Lines) {
			t.Fatalf("%dx%d cells, %v", rendered.Cols, rendered.Rows, err)
		}
		for _, line := range rendered.Lines {
			if ansi.StringWidth(line) != rendered.Cols {
				t.Fatalf("%q is not %d cells wide", line, rendered.Cols)
			}
		}
		text := textOf(rendered)
		for _, word := range words {
			if view.Cols > 16 && view.Rows > 1 && !strings.Contains(text, word) && !strings.Contains(text, " more") {
				t.Fatalf("%q is lost from\n%s", word, text)
			}
		}
	})
}

func TestATargetAmongTextIsHighlightedAndNoRowCountIsZero(t *testing.T) {
	frame := checkoutFrame()
	frame.Text, frame.Elements = nil, nil
	for i := range 40 {
		frame.Text = append(frame.Text, session.TextBox{Text: fmt.Sprintf("line %d.", i), Box: box(100, 18*i, 60, 16)})
	}
	for line, note := range map[int]string{1: "… 29 more rows below;", 38: "… 29 more rows above;"} {
		rendered := render(t, Terminal{Mode: Blocks}, View{Frame: frame, Target: frame.Text[line].Box.Rect(), Cols: 78, Rows: 12})
		_, _, target := cellColors(t, rendered, fmt.Sprintf("line %d.", line))
		_, _, neighbour := cellColors(t, rendered, fmt.Sprintf("line %d.", line+1))
		if text := textOf(rendered); target != highlight() || neighbour == highlight() || strings.Contains(text, "━") || !strings.Contains(text, note) {
			t.Errorf("the target is on %v and its neighbour on %v:\n%s", target, neighbour, text)
		}
	}
}

func TestANotificationGoesOnlyToATerminalThatHasThem(t *testing.T) {
	for name, want := range map[string]string{
		"kitty(0.26.5)":    "\x1b]99;;tabstep: a;b\x1b\\",
		"iTerm2 3.5.0":     "\x1b]9;tabstep: a;b\x1b\\",
		"WezTerm 20240203": "\x1b]777;notify;tabstep;a,b\x1b\\",
		"XTerm(379)":       "",
		"":                 "",
	} {
		if got := (Terminal{Name: name}).Notification("a;b"); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
