package termimg

import (
	"image"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"
)

// replies maps each question that a terminal knows to its answer.
type replies map[string]string

func xtermWithSixel() replies {
	return replies{
		askAttributes: "\x1b[?63;1;2;4;6;9c", askName: "\x1bP>|XTerm(379)\x1b\\", askBackground: "\x1b]11;rgb:ffff/ffff/dddd\x1b\\",
		askSixel: "\x1b[?1;0;64S\x1b[?2;0;1200;900S",
	}
}

// answer plays a terminal on the far side of a pseudo-terminal, a byte at a
// time as a slow link would, and returns the questions that it was asked.
func answer(far *os.File, known replies) <-chan string {
	var questions []string
	for _, question := range []string{askAttributes, askCell, askName, askBackground, askSixel, askKitty} {
		questions = append(questions, regexp.QuoteMeta(question))
	}
	pattern, asked := regexp.MustCompile(strings.Join(questions, "|")), make(chan string, 1)
	go func() {
		all, done, chunk := "", 0, make([]byte, 4096)
		defer func() { asked <- all }()
		for size, err := far.Read(chunk); err == nil; size, err = far.Read(chunk) {
			all += string(chunk[:size])
			found := pattern.FindAllString(all, -1)
			for ; done < len(found); done++ {
				for _, octet := range []byte(known[found[done]]) {
					_, _ = far.Write([]byte{octet}) // a failure shows as a missing answer
				}
			}
		}
	}()
	return asked
}

func openTerminal(t *testing.T) (far, near *os.File) {
	t.Helper()
	far, near, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = near.Close(), far.Close() })
	return far, near
}

func variables(list string) environment {
	return func(name string) string {
		for field := range strings.FieldsSeq(list) {
			if value, found := strings.CutPrefix(field, name+"="); found {
				return value
			}
		}
		return ""
	}
}

func hearFrom(t *testing.T, known replies, env environment) answers {
	t.Helper()
	far, near := openTerminal(t)
	answer(far, known)
	return interview(near, near, multiplexed(env), time.Minute)
}

func TestTheTerminalsAnswersChooseTheMode(t *testing.T) {
	named := func(attributes, name string) replies {
		return replies{askAttributes: "\x1b[?" + attributes + "c", askName: "\x1bP>|" + name + "\x1b\\", askKitty: "\x1b_Gi=31;OK\x1b\\"}
	}
	const inTmux = "TERM=tmux-256color TMUX=/socket"
	for _, test := range []struct {
		name   string
		known  replies
		env    string
		client tmuxClient
		want   Mode
	}{
		{name: "xterm -ti vt340", known: xtermWithSixel(), want: Sixel},
		{name: "NO_COLOR", known: xtermWithSixel(), env: "NO_COLOR=1", want: None},
		{name: "default xterm", known: replies{askAttributes: "\x1b[?64;1;2;6c"}, want: Blocks},
		{name: "a VT132, whose class is 4", known: replies{askAttributes: "\x1b[?4;6c"}, want: Blocks},
		{name: "the Linux console", known: replies{askAttributes: "\x1b[?6c"}, env: "TERM=linux", want: None},
		{name: "kitty", known: named("62;", "kitty(0.26.5)"), want: Kitty},
		{name: "kitty started from tmux", known: named("62;", "kitty(0.26.5)"), env: "TMUX=/socket", want: Kitty},
		{name: "iTerm2", known: named("62;4", "iTerm2 3.5.0"), want: ITerm2},
		{name: "tmux without sixel", known: named("1;2", "tmux 3.3a"), env: inTmux, client: tmuxClient{features: []string{"sixel"}}, want: Blocks},
		{name: "tmux with sixel, outside none", known: named("1;2;4", "tmux 3.5"), env: inTmux, want: Blocks},
		{name: "tmux with sixel", known: named("1;2;4", "tmux 3.5"), env: inTmux, client: tmuxClient{features: []string{"sixel"}}, want: Sixel},
		{name: "tmux in kitty", known: named("1;2", "tmux 3.3a"), env: inTmux, client: tmuxClient{name: "kitty(0.28.1)", passthrough: true}, want: Kitty},
		{name: "tmux in an old kitty", known: named("1;2", "tmux 3.3a"), env: inTmux, client: tmuxClient{name: "kitty(0.26.5)", passthrough: true}, want: Blocks},
		{name: "tmux that passes nothing on", known: named("1;2", "tmux 3.3a"), env: inTmux, client: tmuxClient{name: "kitty(0.35.0)"}, want: Blocks},
	} {
		env := variables(test.env)
		got := decide(Auto, hearFrom(t, test.known, env), test.client, env)
		if got.Mode != test.want || len(got.Typed) > 0 || got.Passthrough != (got.Tmux && got.Mode == Kitty) {
			t.Errorf("%s: got %+v, want %s", test.name, got, test.want)
		}
	}
}

func TestLimitsAndBackgroundAreRead(t *testing.T) {
	got := decide(Auto, hearFrom(t, xtermWithSixel(), variables("")), tmuxClient{}, variables(""))
	if want := "sixel, 64 colours, at most 1200x900 pixels, in XTerm(379)"; got.String() != want || got.Dark || got.Colors != TrueColor {
		t.Errorf("got %q, %+v", got, got)
	}
	mlterm := replies{askAttributes: "\x1b[?63;1;2;3;4c", askCell: "\x1b[6;22;10t", askSixel: "\x1b[?1;0;1024S\x1b[?1;3;0S", askBackground: "\x1b]11;rgb:10/10/10\a"}
	got = decide(Auto, hearFrom(t, mlterm, variables("")), tmuxClient{}, variables("COLORFGBG=0;15"))
	if got.Registers != 1024 || got.Cell != image.Pt(10, 22) || got.Largest != (image.Point{}) || !got.Dark || got.Colors != Colors256 {
		t.Errorf("mlterm: %+v", got)
	}
}

func TestKeysAmongTheAnswersAreKept(t *testing.T) {
	known := xtermWithSixel()
	known[askCell] = "j\x1b[A"
	known[askName] = "\x03" + known[askName] + "张\x1b"
	if heard := hearFrom(t, known, variables("")); string(heard.typed) != "j\x1b[A\x03张\x1b" || heard.name != "XTerm(379)" || heard.background == nil {
		t.Errorf("heard %+v, keys %q", heard, heard.typed)
	}
}

func TestASilentTerminalIsAskedNothingWhoseLateAnswerReadsAsKeys(t *testing.T) {
	far, near := openTerminal(t)
	before, err := term.GetState(int(near.Fd()))
	if err != nil {
		t.Fatal(err)
	}
	asked := answer(far, nil)
	got := decide(Auto, interview(near, near, false, 20*time.Millisecond), tmuxClient{}, variables("COLORFGBG=0;15"))
	if after, err := term.GetState(int(near.Fd())); err != nil || *after != *before {
		t.Errorf("the terminal's settings were not restored: %v", err)
	}
	if err := near.Close(); err != nil {
		t.Fatal(err)
	}
	if questions := <-asked; questions != askCell+askAttributes || got.Mode != Blocks || got.Dark {
		t.Errorf("asked %q, got %+v", questions, got)
	}
}

func TestAChosenModeIsObeyed(t *testing.T) {
	mode, err := ParseMode(" Sixel")
	got := decide(mode, answers{name: "tmux 3.3a"}, tmuxClient{}, variables("NO_COLOR=1"))
	if err != nil || got.Mode != Sixel || !got.Passthrough {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := ParseMode("png"); err == nil || !strings.Contains(err.Error(), "blocks") {
		t.Errorf("an unknown mode: %v", err)
	}
}

func TestResizedLeavesOutTheBorder(t *testing.T) {
	far, near := openTerminal(t)
	if err := pty.Setsize(far, &pty.Winsize{Cols: 180, Rows: 45, X: 1444, Y: 769}); err != nil {
		t.Fatal(err)
	}
	if cell := (Terminal{}).Resized(near).Cell; cell != image.Pt(8, 17) {
		t.Errorf("cell %v", cell)
	}
}
