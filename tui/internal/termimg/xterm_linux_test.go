package termimg

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tabstep/tabstep/session"
)

// reportVariable makes the test binary the program inside a real terminal.
const reportVariable = "TERMIMG_TEST_REPORT"

type report struct {
	Terminal Terminal
	Size     image.Point
}

func TestMain(m *testing.M) {
	path := os.Getenv(reportVariable)
	if path == "" {
		os.Exit(m.Run())
	}
	if err := showShop(path); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// showShop draws a frame, reports what it detected, and stays until the terminal closes.
func showShop(path string) error {
	data, err := os.ReadFile("testdata/shop.png")
	if err != nil {
		return err
	}
	terminal, room := Detect(os.Stdin, os.Stdout, Auto), image.Pt(230, 68)
	rendered, err := terminal.Render(View{Frame: &session.Frame{Picture: session.PictureFromPNG(data)}, Cols: room.X, Rows: room.Y})
	if err != nil {
		return err
	}
	fmt.Print("\x1b[?25l\x1b[H" + rendered.Graphic)
	_, size := terminal.fit(image.Pt(1280, 720), room)
	if data, err = json.Marshal(report{terminal, size}); err == nil {
		err = os.WriteFile(path, data, 0o600)
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
	return err
}

// start runs a program until the test ends.
func start(t *testing.T, command *exec.Cmd) {
	t.Helper()
	if err := command.Start(); err != nil {
		t.Fatalf("%v; make test installs what the tests need", err)
	}
	t.Cleanup(func() {
		_ = command.Process.Signal(syscall.SIGTERM)
		_ = command.Wait()
	})
}

// startDisplay returns a private X display and the file that holds its pixels.
func startDisplay(t *testing.T) (display, screen string) {
	t.Helper()
	folder := t.TempDir()
	server := exec.Command("Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-nocursor", "-screen", "0", "1500x1000x24", "-fbdir", folder)
	output, err := server.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	start(t, server)
	number, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		t.Fatalf("Xvfb did not start: %v", err)
	}
	return ":" + strings.TrimSpace(number), filepath.Join(folder, "Xvfb_screen0")
}

// inXterm runs showShop in an xterm with sixel, under wrapper if there is one.
func inXterm(t *testing.T, display string, wrapper ...string) report {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "report.json")
	arguments := append([]string{"-ti", "vt340", "-fn", "fixed", "-b", "0", "-bw", "0", "-geometry", "240x70+0+0", "-e"}, wrapper...)
	xterm := exec.Command("xterm", append(arguments, self)...)
	xterm.Env = []string{"DISPLAY=" + display, reportVariable + "=" + path, "PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "LANG=C.UTF-8"}
	start(t, xterm)
	var reported report
	eventually(t, func() error {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return json.Unmarshal(data, &reported)
	})
	return reported
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// readScreen reads the top left of an X window dump with 32-bit BGRX pixels.
func readScreen(path string, size image.Point) (*image.RGBA, error) {
	dump, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	field := func(index int) int { return int(binary.BigEndian.Uint32(dump[4*index:])) }
	const headerSize, bytesPerLine, colorCount, colorSize = 0, 12, 19, 12
	pixels, screen := dump[field(headerSize)+colorSize*field(colorCount):], image.NewRGBA(image.Rectangle{Max: size})
	for y := range size.Y {
		for x := range size.X {
			pixel := pixels[y*field(bytesPerLine)+4*x:]
			screen.SetRGBA(x, y, color.RGBA{pixel[2], pixel[1], pixel[0], 255})
		}
	}
	return screen, nil
}

func TestARealXtermShowsTheFramesPixels(t *testing.T) {
	display, screen := startDisplay(t)
	// The window has room for more than xterm's limit, beyond which it would draw nothing.
	reported := inXterm(t, display)
	if reported.Terminal.Mode != Sixel || reported.Size.X < 960 || reported.Size.X > 1000 {
		t.Fatalf("got %+v", reported)
	}
	_, pixels := loadFrame(t, "shop")
	want := scale(pixels, pixels.Rect, reported.Size)
	eventually(t, func() error {
		shown, err := readScreen(screen, reported.Size)
		if err == nil && decibels(want, shown) < 45 {
			err = fmt.Errorf("xterm shows the frame at %.1f dB, want 45", decibels(want, shown))
		}
		return err
	})
}

func TestARealTmuxIsRecognised(t *testing.T) {
	display, _ := startDisplay(t)
	socket := filepath.Join(t.TempDir(), "tmux")
	t.Cleanup(func() { _ = exec.Command("tmux", "-S", socket, "kill-server").Run() })
	got := inXterm(t, display, "tmux", "-S", socket, "-f", os.DevNull, "new-session").Terminal
	// Which of the two it is depends on how tmux was built.
	if !got.Tmux || got.Passthrough || len(got.Typed) > 0 || got.Mode != Blocks && got.Mode != Sixel {
		t.Errorf("got %+v", got)
	}
}
