package rodscreen_test

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/rodscreen"
)

func TestHeadfulHasTheSameViewport(t *testing.T) {
	display := exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", "1400x1000x24", "-nolisten", "tcp")
	output, err := display.StdoutPipe()
	must(t, err)
	must(t, display.Start())
	t.Cleanup(func() {
		must(t, display.Process.Signal(os.Interrupt))
		_ = display.Wait()
	})
	number, err := bufio.NewReader(output).ReadString('\n')
	must(t, err)
	t.Setenv("DISPLAY", ":"+strings.TrimSpace(number))

	site := servePages(t, map[string]string{"/": `<div style="height:2000px"></div>
		<button onclick="this.textContent = 'width ' + innerWidth">Far</button><a href="/" target="_blank">Again</a>`})
	b := openBench(t, rodscreen.Options{Headful: true, Width: 1000, Height: 600}, site)
	b.do(`{"action": "right_click", "x": 300, "y": 300}`)
	b.contains(b.do(`{"action": "click", "name": "Far"}`), "width 1000")
	b.contains(b.do(`{"action": "click", "name": "Again"}`), "A new tab")
	pixels, err := b.observe().Picture.Pixels()
	must(t, err)
	if size := pixels.Rect.Size(); size.X != 1000 || size.Y != 600 {
		t.Errorf("the picture is %v", size)
	}
	// The cursor that a window shows must not count as a change of the page.
	b.locate(`{"action": "click", "name": "Again"}`)
	b.watch().comesToRest()
}
