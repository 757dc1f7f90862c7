package program

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/tabstep/tabstep/internal/broadcast"
	"github.com/tabstep/tabstep/internal/guest"
	"github.com/tabstep/tabstep/internal/program/child"
	"github.com/tabstep/tabstep/internal/program/devtools"
	"github.com/tabstep/tabstep/internal/program/modelproxy"
	"github.com/tabstep/tabstep/session"
)

// instance is one start of the program, on one browser context.
type instance struct {
	*run
	token   string
	pages   guest.Pages
	browser *devtools.Browser
	folder  *child.Folder
	process *child.Process
	proxy   *modelproxy.Proxy

	latch    latch
	queue    callQueue
	launches launches
	log      instanceLog
	models   *modelCalls
	vetoes   vetoes
	refusals recordedRefusals
	// changed is told when the queue, the model calls or the clients change.
	changed broadcast.Signal

	// ctx ends when the instance is closed.
	ctx    context.Context
	cancel context.CancelFunc
	// reached is set by the first DevTools call, and reported once the session knows of the program's end.
	reached, reported atomic.Bool
	// replaying is set while a rewind leads the program through recorded steps.
	replaying atomic.Bool
}

// start runs the program on pages. Taped is nil unless this is a replay.
func (r *run) start(pages guest.Pages, taped []*tapedCall) (_ *instance, err error) {
	in := &instance{run: r, token: rand.Text(), pages: pages}
	in.ctx, in.cancel = context.WithCancel(r.life)
	in.queue.changed, in.log.run = &in.changed, r
	in.replaying.Store(taped != nil)
	in.models = &modelCalls{in: in, taped: taped}
	in.proxy = modelproxy.New(in.models)
	host := devtools.Host{
		Width: r.Width, Height: r.Height, Notice: in.log.notice, Closed: in.launches.closeAll,
		AwaitTarget: func(target string) { pages.AwaitTarget(in.ctx, target) },
	}
	host.Context, host.FirstPage = pages.IDs()
	in.browser = devtools.NewBrowser(host)
	if in.folder, err = child.NewFolder(r.server.devToolsURL(in.token)); err != nil {
		return nil, err
	}
	command := child.Command{Args: r.Args, Dir: r.Dir, Env: in.environment(), Output: in.log.output, Redactor: r.redactor}
	if r.instance() == nil {
		command.Stdin = r.Stdin
	}
	r.server.add(in)
	if in.process, err = child.Start(command, in.folder); err != nil {
		r.server.remove(in)
		in.cancel()
		return nil, errors.Join(err, in.folder.Remove())
	}
	for _, name := range r.inDotenv {
		in.log.notice(".env sets " + name + ", so tabstep does not see those model calls; export the variable instead")
	}
	go in.followHolds()
	return in, nil
}

// close kills the program first, so that it cannot react to the loss of its browser.
func (in *instance) close() {
	in.freeze()
	in.process.Kill()
	in.server.remove(in)
	in.cancel()
	in.proxy.Close()
}

func (in *instance) freeze() {
	in.latch.set(true)
	in.proxy.Freeze()
}

func (in *instance) thaw() {
	in.proxy.Thaw()
	in.latch.set(false)
}

func (in *instance) exited() bool {
	select {
	case <-in.process.Exited():
		return true
	default:
		return false
	}
}

// followHolds keeps the program's time-outs from running while it waits for the operator.
func (in *instance) followHolds() {
	for {
		woken := in.changed.Next()
		now, changed := in.controller.Snapshot()
		if err := in.folder.SetHeld(!in.replaying.Load() && (halted(now) || len(now.Queue) > 0)); err != nil && !in.exited() {
			in.log.notice("the program's time-outs could not be lifted: " + err.Error())
		}
		select {
		case <-changed:
		case <-woken:
		case <-in.process.Exited():
			return
		}
	}
}

// latch is the emergency stop for the program's DevTools calls.
type latch struct {
	changed broadcast.Signal
	mu      sync.RWMutex
	frozen  bool
}

func (l *latch) set(frozen bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.frozen = frozen
	l.changed.Notify()
}

// pass waits out a freeze, and then runs send, which must not block.
func (l *latch) pass(ctx context.Context, send func()) error {
	for {
		l.mu.RLock()
		frozen, changed := l.frozen, l.changed.Next()
		if !frozen {
			send()
		}
		l.mu.RUnlock()
		if !frozen {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// maxOutput bounds what is recorded of one instance's output.
const maxOutput = 16 << 20

// instanceLog records the program's output and tabstep's notices about it. Until
// the instance is live it keeps them back, since a rewind that fails must leave
// the record as it was.
type instanceLog struct {
	*run
	mu     sync.Mutex
	live   bool
	kept   []session.Event
	logged int
}

func (l *instanceLog) add(event session.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.live {
		l.gate.Log(event)
	} else {
		l.kept = append(l.kept, event)
	}
}

func (l *instanceLog) goLive() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, event := range l.kept {
		l.gate.Log(event)
	}
	l.live, l.kept = true, nil
}

func (l *instanceLog) isLive() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.live
}

// notice says a thing once in a run.
func (l *instanceLog) notice(text string) {
	if !l.addNotice(text) {
		return
	}
	l.add(session.Event{Kind: session.EventNotice, Text: text})
	if l.Notice != nil {
		l.Notice(text)
	}
}

func (l *instanceLog) output(stream child.Stream, text string) {
	l.mu.Lock()
	l.logged += len(text)
	full := l.logged > maxOutput
	l.mu.Unlock()
	switch {
	case full:
		l.notice("the program has written more than 16 MiB; the rest of its output is not recorded")
	case stream == child.Stderr:
		l.add(session.Event{Kind: session.EventStderr, Text: text})
	default:
		l.add(session.Event{Kind: session.EventStdout, Text: text})
	}
	if l.Output != nil {
		l.Output(stream, text)
	}
}
