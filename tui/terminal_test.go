package tui_test

import (
	"context"
	"fmt"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tabstep/tabstep/internal/ptytest"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui"
)

// These stories need a process with a controlling terminal, so the test binary plays one.
const roleVariable = "TUI_TEST_ROLE"

func TestMain(m *testing.M) {
	if role := os.Getenv(roleVariable); role != "" {
		if err := play(role); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

// faulty is a run whose frames cannot be read without a panic.
type faulty struct{ session.Controller }

func (faulty) Frame(context.Context, session.FrameID) (*session.Frame, error) { panic("on purpose") }

func play(role string) error {
	run, _, err := scene{}.session()
	if err != nil {
		return err
	}
	go func() { _ = run.Run(context.Background()) }()
	var controller session.Controller = run
	var options tui.Options
	switch role {
	case "panic in a command":
		controller = faulty{run}
	case "panic while drawing":
		options.Advice = func(snapshot session.Snapshot) string {
			if len(snapshot.Queue) > 0 {
				panic("on purpose")
			}
			return ""
		}
	}
	_, err = tui.Run(context.Background(), controller, options)
	return err
}

func launch(t *testing.T, command *exec.Cmd, role string, terminal ptytest.Options, environment ...string) *user {
	t.Parallel()
	command.Env = append(os.Environ(), append(environment, roleVariable+"="+role)...)
	return &user{Terminal: ptytest.Start(t, command, terminal), t: t}
}

// imagesAfter returns how many images were sent for what do did, which ends with the screen at rest.
func (u *user) imagesAfter(do func()) int {
	before := len(u.Images())
	do()
	return len(u.Images()) - before
}

func TestTheImageIsSentOnlyWhenItChanges(t *testing.T) {
	u := launch(t, exec.Command(os.Args[0]), "operator", ptytest.Options{Cols: 160, Rows: 40, Sixel: true})
	u.isAsked(1)
	if sent := u.imagesAfter(func() {
		u.reads("i"+"上海 🚀", "上海 🚀")
		u.escapes("上海 🚀")
		u.reads("3", "Elements")
		u.reads("1e", "Edit step 1")
		u.escapes("Edit step 1")
		u.isAsked(1)
	}); sent != 0 {
		t.Errorf("dialogs and panes sent %d images", sent)
	}

	written := len(u.Raw())
	time.Sleep(time.Second) // nothing is to happen
	if idle := u.Raw()[written:]; idle != "" {
		t.Errorf("while waiting, the UI wrote %q", idle)
	}

	if sent := u.imagesAfter(func() {
		u.reads("?", "Emergency stop")
		u.escapes("Emergency stop")
		u.isAsked(1)
	}); sent != 1 {
		t.Errorf("closing the help sent %d images, want 1", sent)
	}

	wide := u.Images()[0]
	u.Resize(80, 24)
	u.WaitFor("[▶1]")
	u.WaitUntil("a smaller image comes", func() bool { return len(u.Images()[len(u.Images())-1].Data) < len(wide.Data) })
	u.Resize(30, 8)
	u.WaitFor("Make the window")
	u.Resize(120, 30)
	u.approves(1)
	u.isAsked(2)
}

func TestASlowTerminalGetsOnlyTheNewestFrame(t *testing.T) {
	u := replay(t, ptytest.Options{Cols: 200, Rows: 60, Sixel: true}, tui.Options{})
	u.WaitUntil("the first image comes", func() bool { return len(u.Images()) == 1 })
	sent := u.imagesAfter(func() {
		resume := u.Stall()
		for _, key := range "jjjjjkkkkkjjjjj" {
			u.Press(string(key))
			time.Sleep(60 * time.Millisecond) // long enough for each picture to be ready
		}
		resume()
		u.WaitFor("before #7")
	})
	if sent > 4 {
		t.Errorf("15 keys at a stalled terminal sent %d images", sent)
	}
}

func TestTheTerminalIsRestoredAfterAPanic(t *testing.T) {
	t.Parallel()
	for _, role := range []string{"panic in a command", "panic while drawing"} {
		t.Run(role, func(t *testing.T) {
			shell := exec.Command("sh", "-c", `before=$(stty -g); "$0"; [ "$(stty -g)" = "$before" ] && echo "modes restored"`, os.Args[0])
			u := launch(t, shell, role, ptytest.Options{Cols: 120, Rows: 100})
			u.WaitFor("panic: on purpose", "modes restored")
			if u.FullScreen() {
				t.Error("the alternate screen is still on")
			}
		})
	}
}

func TestTheEditorEditsAndThePictureComesBack(t *testing.T) {
	editor := filepath.Join(t.TempDir(), "editor")
	script := `printf 'new value: '; read value; printf '{"action":"type","target":"E0","value":"%s"}' "$value" > "$1"`
	must(t, os.WriteFile(editor, []byte(script), 0o600))
	u := launch(t, exec.Command(os.Args[0]), "operator", ptytest.Options{Cols: 160, Rows: 40, Sixel: true}, "VISUAL=sh "+editor)
	u.isAsked(1)
	before := len(u.Images())
	u.reads("e\x0f", "new value:")
	u.reads("outside"+enter, "Edit step 1", `"outside"`)
	u.WaitUntil("the image is sent again", func() bool { return len(u.Images()) > before })
	u.reads(ctrlS, `1 ✓ type "outside"`)
}

func TestSuspendGivesTheShellItsTerminalAndFgRestoresThePicture(t *testing.T) {
	u := launch(t, exec.Command("sh", "-i"), "operator", ptytest.Options{Cols: 160, Rows: 40, Sixel: true})
	u.Press("'"+os.Args[0]+"'", enter)
	u.isAsked(1)
	before := len(u.Images())
	u.reads("\x1a", "Stopped")
	u.reads("echo $((6*7))x"+enter, "42x")
	u.Press("fg", enter)
	u.isAsked(1)
	u.WaitUntil("the image is sent again", func() bool { return len(u.Images()) > before })
	u.approves(1)
	u.isAsked(2)
}

func TestOpeningTheImageOutsideSavesItAtFullSize(t *testing.T) {
	folder := t.TempDir()
	u := launch(t, exec.Command(os.Args[0]), "operator", ptytest.Options{Cols: 200, Rows: 40}, "TMPDIR="+folder, "PATH="+folder)
	u.isAsked(1)
	u.reads("o", "saved as")
	saved, _ := filepath.Glob(filepath.Join(folder, "*.png"))
	if len(saved) != 1 {
		t.Fatalf("saved %q", saved)
	}
	data, err := os.ReadFile(saved[0])
	must(t, err)
	if config, err := png.DecodeConfig(strings.NewReader(string(data))); err != nil || config.Width != 320 {
		t.Errorf("the image is %+v, error %v", config, err)
	}
}

func TestProbeAndSampleAskTheTerminal(t *testing.T) {
	t.Parallel()
	terminal := ptytest.Open(t, ptytest.Options{Sixel: true})
	options := tui.Options{In: terminal.TTY, Out: terminal.TTY}
	graphics, err := tui.Probe(t.Context(), options)
	if err != nil || graphics.Protocol != "sixel" || !graphics.Pixels {
		t.Errorf("graphics %+v, error %v", graphics, err)
	}
	must(t, tui.DrawSample(t.Context(), options))
	terminal.WaitUntil("the sample comes", func() bool { return len(terminal.Images()) == 1 })

	options.Graphics = "ascii"
	if _, err := tui.Probe(t.Context(), options); err == nil || !strings.Contains(err.Error(), "sixel") {
		t.Errorf("an unknown mode gives %v, which should list the known ones", err)
	}
}
