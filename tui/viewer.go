package tui

import (
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/console"
)

// viewer is the model of one run: live, attached or replayed.
type viewer struct {
	*stage
	controller session.Controller
	source     *source
	options    Options
	keymap     keymap[*viewer]
	result     Result

	snapshot session.Snapshot
	changed  <-chan struct{}
	// revision counts the changes to what the card's text is made of.
	revision int

	brake *brake
	// pulls counts the stops that have arrived among the keys.
	pulls  int64
	arming arming
	// chosen is the queue item that the operator picked over the first.
	chosen        string
	refusedRewind *refusedRewind

	trail   trail
	listTop int
	card    card
	details details
	view    pictureView
	player  player
	search  search
	dialog  dialog
	help    *helpPage
	layout  layout

	spinning bool
	spin     int
}

type (
	snapshotArrived struct {
		snapshot session.Snapshot
		changed  <-chan struct{}
	}
	spinnerTick struct{}
	// armingDue carries the epoch of a question that has been shown long enough.
	armingDue int
)

func newViewer(stage *stage, controller session.Controller, options Options) *viewer {
	v := &viewer{
		stage: stage, controller: controller, source: sourceOf(controller), options: options,
		keymap: viewerKeys(), brake: &brake{controller: controller}, player: player{speed: normalSpeed},
	}
	v.snapshot, v.changed = controller.Snapshot()
	v.trail = trail{position: 1, following: v.snapshot.Live || v.snapshot.Status == session.RunLive}
	v.trail.sync(&v.snapshot)
	if options.Step != 0 {
		v.trail.show(&v.snapshot, options.Step)
	}
	return v
}

func (v *viewer) Init() tea.Cmd {
	if len(v.snapshot.Queue) > 0 {
		v.console.Emit(bell)
	}
	return v.watch()
}

// watch waits for the run's next change. Changes in between are never seen, and need not be.
func (v *viewer) watch() tea.Cmd {
	changed := v.changed
	return func() tea.Msg {
		select {
		case <-changed:
			snapshot, next := v.controller.Snapshot()
			return snapshotArrived{snapshot, next}
		case <-v.ctx.Done():
			return nil
		}
	}
}

func (v *viewer) Update(message tea.Msg) tea.Cmd {
	return tea.Batch(v.handle(message), v.settle())
}

func (v *viewer) handle(message tea.Msg) tea.Cmd {
	switch message := message.(type) {
	case tea.KeyMsg:
		return v.press(message)
	case console.Interrupt:
		return v.interrupted()
	case snapshotArrived:
		return v.takeIn(message)
	case console.Shown:
		if message.Mark != "" && message.Mark == v.mark() {
			return after(armDelay, armingDue(v.arming.epoch))
		}
	case armingDue:
		v.arming.armed = v.arming.armed || int(message) == v.arming.epoch
	case spinnerTick:
		v.spinning = false
		v.spin++
	}
	return v.update(message)
}

// settle brings all that follows from the model's state up to date.
func (v *viewer) settle() tea.Cmd {
	v.layout = v.arrange()
	commands := []tea.Cmd{v.showPicture(), v.loadDetails(), v.keepPlaying()}
	v.arming.show(v.visibleQuestion())
	if v.busy() && !v.spinning {
		v.spinning = true
		commands = append(commands, after(125*time.Millisecond, spinnerTick{}))
	}
	return tea.Batch(commands...)
}

func (v *viewer) press(key tea.KeyMsg) tea.Cmd {
	name := keyName(key)
	deliberate := v.arming.press(name, time.Now())
	switch {
	case name == "ctrl+z" || name == "ctrl+l":
	case v.help != nil:
		if !v.help.press(name) {
			v.help = nil
		}
		return nil
	case v.dialog != nil:
		return v.dialog.press(v, key)
	case !deliberate && slices.Contains([]string{"a", "A", "c", "V"}, name):
		return nil
	}
	return v.keymap.press(v, v.stage, name)
}

// interrupted follows ctrl+c, which has stopped a live run already.
func (v *viewer) interrupted() tea.Cmd {
	if !v.snapshot.Live {
		return tea.Quit
	}
	v.pulls++
	v.arming.waiting = false
	v.help, v.player.playing = nil, false
	if err := v.brake.failure(); err != nil {
		return v.complain("ctrl+c: " + err.Error())
	}
	if v.dialog != nil && !v.dialog.hasDraft() {
		v.dialog = nil
	}
	v.message.text = ""
	return nil
}

const bell = "\a"

func (v *viewer) takeIn(arrived snapshotArrived) tea.Cmd {
	old := v.snapshot
	v.snapshot, v.changed = arrived.snapshot, arrived.changed
	if old.Live && !v.snapshot.Live {
		return tea.Quit
	}
	v.revision++
	v.details.stale = true
	v.trail.sync(&v.snapshot)
	if needsAttention(&old, &v.snapshot) {
		v.console.Emit(bell)
	}
	v.offerDivergence()
	return v.watch()
}

// needsAttention reports whether something has begun to wait that the operator did not ask for.
func needsAttention(old, now *session.Snapshot) bool {
	for _, pending := range now.Queue {
		if !slices.ContainsFunc(old.Queue, func(known session.Pending) bool { return known.ID == pending.ID }) {
			return true
		}
	}
	halted := now.State == session.StateDone || now.State == session.StateFailed || now.State == session.StatePaused && !old.Pausing
	return halted && (old.State == session.StateThinking || old.State == session.StateActing || old.State == session.StateObserving)
}

// atLiveEdge reports whether the screen shows the live page rather than a recording.
func (v *viewer) atLiveEdge() bool { return v.snapshot.Live && v.trail.following }

// question returns the item that the operator's answer would go to, or nil.
func (v *viewer) question() *session.Pending {
	queue := v.snapshot.Queue
	if !v.atLiveEdge() || len(queue) == 0 {
		return nil
	}
	return &queue[max(slices.IndexFunc(queue, func(item session.Pending) bool { return item.ID == v.chosen }), 0)]
}

func (v *viewer) asksAboutNetwork() bool {
	question := v.question()
	return question != nil && question.Kind != session.PendingStep
}

// waitingStep returns the step that the question is about, or nil if it is about
// the page's own request. A navigate to a new site is asked as a site.
func (v *viewer) waitingStep() *session.Step {
	question := v.question()
	if question == nil || question.Kind == session.PendingRequest {
		return nil
	}
	if step := v.snapshot.Step(question.Step); step != nil && step.Status == session.Waiting {
		return step
	}
	return nil
}

// visibleQuestion returns the question's id if it and its picture are in full view.
func (v *viewer) visibleQuestion() string {
	question := v.question()
	if question == nil || v.dialog != nil || v.help != nil || v.cramped() || !v.gallery.current() {
		return ""
	}
	frozen := v.snapshot.State == session.StateStopped || v.snapshot.State == session.StateRewinding
	if frozen || question.Kind == session.PendingStep && question.Step != v.trail.stepID() {
		return ""
	}
	return question.ID
}

func (v *viewer) busy() bool {
	switch v.snapshot.State {
	case session.StateObserving, session.StateThinking, session.StateActing, session.StateRewinding:
		return len(v.snapshot.Queue) == 0 || v.snapshot.Queue[0].Background
	}
	return false
}

func (v *viewer) finished() bool {
	return v.snapshot.State == session.StateDone || v.snapshot.State == session.StateFailed
}

func (v *viewer) halted() bool {
	return v.snapshot.State == session.StatePaused || v.snapshot.State == session.StateStopped
}

func (v *viewer) windowTitle() string {
	state := "replay"
	switch {
	case len(v.snapshot.Queue) > 0:
		return "▶ waiting: " + shorten(safetext.Line(v.snapshot.Queue[0].Summary), 60) + " · tabstep"
	case v.busy():
		state = "running"
	case v.snapshot.Live:
		state = words(v.snapshot.State)
	}
	return joined(" · ", state, shorten(safetext.Line(v.snapshot.Task), 60), "tabstep")
}
