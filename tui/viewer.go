package tui

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/outcome"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/async"
	"github.com/tabstep/tabstep/tui/internal/console"
	"github.com/tabstep/tabstep/tui/internal/dialog"
	"github.com/tabstep/tabstep/tui/internal/panes"
	"github.com/tabstep/tabstep/tui/internal/picture"
	"github.com/tabstep/tabstep/tui/internal/runview"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// viewer is the model of one run: live, attached or replayed. It passes messages
// to its parts, which each have one job, and lays them out.
type viewer struct {
	*window
	controller session.Controller
	options    Options
	keymap     keymap[*viewer]
	result     Result
	opened     time.Time

	run     *runview.View
	changed <-chan struct{}
	// complete is set once run is known to have all its steps.
	complete bool
	sender   sender

	header  header
	picture pictureView
	live    livePicture
	steps   stepList
	card    card
	dialogs dialogHost
	player  player
	inbox   inbox
	search  search
	help    *helpPage
	focus   focus
	layout  layout
}

type snapshotArrived struct {
	snapshot session.Snapshot
	changed  <-chan struct{}
}

func newViewer(w *window, controller session.Controller, options Options) *viewer {
	snapshot, changed := controller.Snapshot()
	run := runview.New(snapshot)
	if options.Branch != 0 {
		run.Cursor.SwitchTo(options.Branch)
	}
	if options.Step != 0 {
		run.Cursor.Show(options.Step)
	} else if failed := outcome.FailedStep(new(run.OnBranch(run.Cursor.Branch))); failed != 0 && !run.Live {
		run.Cursor.Show(failed)
	}
	v := &viewer{
		window: w, controller: controller, options: options, keymap: viewerKeys(), run: run, changed: changed, opened: time.Now(),
		sender:  sender{window: w, stop: &stopLatch{controller: controller}},
		picture: pictureView{window: w, run: run, frames: picture.SourceOf(controller)},
		card:    card{window: w, panes: panes.All()},
		player:  player{speed: normalSpeed},
	}
	v.live = newLivePicture(w, run, controller)
	v.picture.live = &v.live
	v.inbox = newInbox(w, options.LiveRuns, run.ID)
	v.header = header{inbox: &v.inbox, window: w, run: run, arming: &v.sender.arming, player: &v.player}
	v.dialogs = dialogHost{window: w, run: run, sender: &v.sender}
	v.search = search{window: w, run: run, reader: controller, player: &v.player}
	v.steps = stepList{window: w, run: run, moveBy: func(steps int) tea.Cmd {
		if v.dialogs.open == nil { // an open dialog keeps the step that it is about
			goTo(v, run.Cursor.Position+steps)
		}
		return nil
	}}
	if refused := options.RefusedFork; refused != nil && run.Step(refused.Asked.ForkAt) != nil {
		asked := refused.Asked
		v.openDialog(dialog.NewFork(v.dialogContext(), dialog.Fork{Step: asked.ForkAt, Hint: asked.Hint, Model: asked.Model, BaseURL: asked.BaseURL}, refused.Reason))
	}
	return v
}

func (v *viewer) paneContext() *panes.Context {
	return &panes.Context{
		View: v.run, Ctx: v.ctx, Reader: v.controller, Pictured: v.picture.pictured(), StepProblem: v.live.stepProblem(),
		Inspected: v.focus == onCard, Low: v.layout.card.TextArea().Dy() < 18,
	}
}

func (v *viewer) dialogContext() *dialog.Context {
	return &dialog.Context{
		Theme: v.Theme, Run: v.run, Ctx: v.ctx, Reader: v.controller, Frames: v.picture.frames,
		Preview: v.live.frame(), Narrow: v.size.X < wideFrom, ForkBaseURL: v.options.ForkBaseURL,
	}
}

func (v *viewer) openDialog(opened dialog.Dialog) { v.dialogs.open, v.player.playing = opened, false }

func (v *viewer) Init() tea.Cmd {
	if len(v.run.Queue) > 0 {
		v.console.Emit(bell)
	}
	return tea.Batch(v.watch(), v.inbox.watch())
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
	return tea.Batch(v.completeFor(message), v.handle(message), v.refresh())
}

// completeFor makes the operator's input wait for the steps of a long recording that have not been read yet.
func (v *viewer) completeFor(message tea.Msg) tea.Cmd {
	_, isKey := message.(tea.KeyMsg)
	_, isMouse := message.(tea.MouseMsg)
	partial, can := v.controller.(interface {
		Complete(context.Context) error
	})
	if !can || v.complete || !isKey && !isMouse {
		return nil
	}
	if err := partial.Complete(v.ctx); err != nil {
		return v.showError(err.Error())
	}
	snapshot, _ := v.controller.Snapshot()
	v.run.Update(snapshot)
	v.complete = true
	return nil
}

func (v *viewer) handle(message tea.Msg) tea.Cmd {
	switch message := message.(type) {
	case tea.KeyMsg:
		return v.press(message)
	case console.Interrupt:
		return v.interrupted()
	case snapshotArrived:
		return v.receive(message)
	case console.Shown:
		question, preview, _ := strings.Cut(message.Mark, "/")
		return tea.Batch(v.sender.arming.update(console.Shown{Mark: question}), v.live.shown(preview))
	case previewArrived, previewDue, ageTick:
		v.live.update(message)
	case inboxChanged:
		return v.inbox.refresh()
	case armingDue:
		return v.sender.arming.update(message)
	case spinnerTick:
		v.header.tick()
	case dialog.Watched:
		return showWatch(v, message)
	case dialog.Command: // from a dialog's background work
		return obey(v, message)
	case panes.Copy:
		return v.copyText(message.Text, message.What)
	case panes.NewText:
		v.card.top, v.card.revealed = 0, -1
	case async.Result:
		v.card.revision++ // it may be a pane's load
	}
	return v.update(message)
}

// refresh brings all that follows from the model's state up to date.
func (v *viewer) refresh() tea.Cmd {
	v.layout = v.arrange()
	commands := []tea.Cmd{v.picture.request(v.layout.picture.Inside(), v.dialogs.open, v.dialogContext()), v.card.load(v.paneContext()), v.header.keepSpinning()}
	if loader, ok := v.dialogs.open.(dialog.Loader); ok {
		commands = append(commands, loader.Load(v.dialogContext()))
	}
	if v.pictures.Current() {
		commands = append(commands, v.player.schedule(&v.run.Cursor))
	}
	commands = append(commands, v.live.keepFollowing())
	v.sender.arming.show(v.visibleQuestion(), v.picture.ring())
	return tea.Batch(commands...)
}

func (v *viewer) press(key tea.KeyMsg) tea.Cmd {
	name := widget.KeyName(key)
	v.lastKey = time.Now()
	deliberate := v.sender.arming.press(name, v.lastKey)
	switch {
	case name == "ctrl+z" || name == "ctrl+l":
	case v.help != nil:
		if !v.help.press(name) {
			v.help = nil
		}
		return nil
	case v.dialogs.open != nil:
		return obey(v, v.dialogs.open.Press(v.dialogContext(), key))
	default:
		if command, taken := v.card.press(v.paneContext(), key); taken {
			return command
		}
		if !deliberate && slices.Contains([]string{"a", "A", "c", "V"}, name) {
			return nil
		}
	}
	return v.keymap.press(v, v.window, name)
}

// interrupted follows ctrl+c, which has stopped a live run already.
func (v *viewer) interrupted() tea.Cmd {
	if !v.run.Live {
		return tea.Quit
	}
	v.sender.stopsSeen++
	v.sender.arming.cancel()
	v.help, v.player.playing = nil, false
	if err := v.sender.stop.failure(); err != nil {
		return v.showError("ctrl+c: " + err.Error())
	}
	if v.dialogs.open != nil && !v.dialogs.open.HasDraft() {
		v.dialogs.open = nil
	}
	v.message.text = ""
	return nil
}

func (v *viewer) receive(arrived snapshotArrived) tea.Cmd {
	old := v.run.Snapshot
	v.run.Update(arrived.snapshot)
	v.changed = arrived.changed
	if old.Live && !v.run.Live {
		return tea.Quit
	}
	if needsAttention(&old, &v.run.Snapshot) {
		v.alert(&v.run.Snapshot)
	}
	v.dialogs.offerDivergence()
	return v.watch()
}

// visibleQuestion returns the question's id if it and its picture are in full view.
func (v *viewer) visibleQuestion() string {
	question := v.run.Question()
	if question == nil || v.dialogs.open != nil || v.help != nil || v.tooSmall() {
		return ""
	}
	// A newer preview of the page that is on its way takes nothing out of view.
	shown := v.pictures.Shown
	refreshing := question.ID == v.sender.arming.question && shown != nil && shown.Spec.SameView(v.pictures.Wanted)
	if !v.pictures.Current() && !refreshing {
		return ""
	}
	frozen := v.run.State == session.StateStopped || v.run.State == session.StateRewinding
	if frozen || question.Kind == session.PendingStep && question.Step != v.run.Cursor.StepID() {
		return ""
	}
	return question.ID
}
