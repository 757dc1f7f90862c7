package tui

import (
	"fmt"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/session"
)

// move goes to a neighbouring step, or scrolls the pane that is being inspected.
func (v *viewer) move(by int, scrolls bool) {
	if scrolls && v.view.focus == onCard {
		v.card.top += by
		return
	}
	v.goTo(v.trail.position + by)
}

func (v *viewer) goTo(position int) {
	v.player.playing = false
	v.trail.moveTo(&v.snapshot, position)
}

func (v *viewer) goToEnd() {
	if v.snapshot.Live {
		v.trail.follow(&v.snapshot)
		return
	}
	v.goTo(len(v.trail.steps))
}

func (v *viewer) back() {
	v.arming.waiting = false
	v.search.abandon()
	switch {
	case v.view.focus != onBoth:
		v.view.focus = onBoth
	case v.view.lens.level > 0:
		v.view.lens = lens{}
	case v.snapshot.Live:
		v.view.side = natural
		v.trail.follow(&v.snapshot)
	default:
		v.player.playing = false
	}
}

func (v *viewer) nextProblem(direction int) tea.Cmd {
	for _, position := range v.trail.ring(direction) {
		endedBadly := position == len(v.trail.steps) && v.snapshot.Status != session.RunDone && v.snapshot.Status != session.RunLive
		if v.trail.traits[position]&(vetoed|troubled) != 0 || endedBadly {
			v.goTo(position)
			return nil
		}
	}
	return v.say("No step of this branch was vetoed, failed or had no effect")
}

func (v *viewer) nextBranch(direction int) tea.Cmd {
	count := len(v.snapshot.Branches)
	if count < 2 {
		return v.say("There is one branch; a rewind starts another")
	}
	v.trail.switchTo(&v.snapshot, session.BranchID((int(v.trail.branch)-1+direction+count)%count+1))
	return nil
}

// player steps through a replay by itself.
type player struct {
	playing bool
	// speed is the steps a second as a power of two, from slowest to fastest.
	speed int
	// beat numbers the timer that counts, while ticking is set.
	beat    int
	ticking bool
}

const slowest, normalSpeed, fastest = -1, 0, 4

func (p *player) interval() time.Duration { return 2 * time.Second >> (p.speed - slowest) }

func (p *player) speedLabel() string { return fmt.Sprintf("%g×", 1/p.interval().Seconds()) }

func (v *viewer) togglePlaying() {
	v.player.playing, v.player.ticking = !v.player.playing, false
	if v.player.playing && v.trail.position == len(v.trail.steps) {
		v.trail.moveTo(&v.snapshot, 1)
	}
}

func (v *viewer) changeSpeed(by int) tea.Cmd {
	v.player.speed, v.player.ticking = clamp(v.player.speed+by, slowest, fastest), false
	return v.say("Speed " + v.player.speedLabel())
}

// keepPlaying starts a step's time once its picture is up, so that none is skipped.
func (v *viewer) keepPlaying() tea.Cmd {
	player := &v.player
	if !player.playing || player.ticking || !v.gallery.current() {
		return nil
	}
	player.ticking = true
	player.beat++
	beat := player.beat
	return after(player.interval(), later(func() tea.Cmd {
		if beat == player.beat && player.playing {
			v.trail.moveTo(&v.snapshot, v.trail.position+1)
			player.playing, player.ticking = v.trail.position < len(v.trail.steps), false
		}
		return nil
	}))
}
