package tui

import (
	"fmt"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/tui/internal/async"
	"github.com/tabstep/tabstep/tui/internal/runview"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// player steps through a replay by itself.
type player struct {
	playing bool
	// speed is the steps a second as a power of two, from slowest to fastest.
	speed int
	// timer numbers the timer that counts, while ticking is set; older ones are ignored.
	timer   int
	ticking bool
}

const slowest, normalSpeed, fastest = -1, 0, 4

func (p *player) interval() time.Duration { return 2 * time.Second >> (p.speed - slowest) }

func (p *player) speedLabel() string { return fmt.Sprintf("%g×", 1/p.interval().Seconds()) }

// toggle plays or pauses. At the end, playing starts again from the first step.
func (p *player) toggle(cursor *runview.Cursor) {
	p.playing, p.ticking = !p.playing, false
	if p.playing && cursor.Position == len(cursor.Steps) {
		cursor.MoveTo(1)
	}
}

func (p *player) changeSpeed(by int) {
	p.speed, p.ticking = widget.Clamp(p.speed+by, slowest, fastest), false
}

// schedule starts a step's time. Call it once the step's picture is up, so that none is skipped.
func (p *player) schedule(cursor *runview.Cursor) tea.Cmd {
	if !p.playing || p.ticking {
		return nil
	}
	p.ticking = true
	p.timer++
	timer := p.timer
	return async.After(p.interval(), async.Result(func() tea.Cmd {
		if timer == p.timer && p.playing {
			cursor.MoveTo(cursor.Position + 1)
			p.playing, p.ticking = cursor.Position < len(cursor.Steps), false
		}
		return nil
	}))
}
