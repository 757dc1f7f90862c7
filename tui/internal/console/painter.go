package console

import (
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/charmbracelet/x/ansi"
)

const (
	// The title is pushed first and popped last. Wrapping is off, so that a
	// character whose width the terminal sees differently cannot spill into an image.
	enterScreen = "\x1b[22;0t\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h\x1b[?1002h\x1b[?1006h"
	leaveScreen = "\x1b[0m\x1b[?1006l\x1b[?1002l\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l\x1b[23;0t"

	beginUpdate = "\x1b[?2026h"
	endUpdate   = "\x1b[?2026l"

	// bulky is the size from which an update is worth waiting for.
	bulky          = 8 << 10
	receiptTimeout = 5 * time.Second
	// firstReceiptTimeout is shorter, since the terminal may be one that never answers.
	firstReceiptTimeout = 2 * time.Second
)

// painter writes screens on a goroutine of its own, so that a slow terminal
// holds up nothing else. Of the screens that pile up, it writes the newest.
type painter struct {
	out      io.Writer
	shown    func(mark string)
	receipts *receipts

	mutex   sync.Mutex
	newest  *Canvas
	extra   string
	damaged bool
	wake    chan struct{}
}

func (p *painter) post(change func()) {
	p.mutex.Lock()
	change()
	p.mutex.Unlock()
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (p *painter) show(canvas *Canvas)  { p.post(func() { p.newest = canvas }) }
func (p *painter) emit(sequence string) { p.post(func() { p.extra += sequence }) }
func (p *painter) redraw()              { p.post(func() { p.damaged = true }) }

// run owns the screen until stop closes, and then leaves it as it was found.
func (p *painter) run(stop <-chan struct{}) error {
	if _, err := io.WriteString(p.out, enterScreen+p.receipts.request()); err != nil {
		return err
	}
	firstDue := time.Now().Add(firstReceiptTimeout)
	p.redraw()
	var current *Canvas
	for {
		select {
		case <-stop:
			p.receipts.awaitFirst(firstDue)
			return p.leave(current)
		case <-p.wake:
		}
		var err error
		if current, err = p.paint(current); err != nil {
			return err
		}
	}
}

func (p *painter) paint(current *Canvas) (*Canvas, error) {
	p.mutex.Lock()
	next, extra, damaged := p.newest, p.extra, p.damaged
	if next != nil {
		p.extra, p.damaged = "", false
	}
	p.mutex.Unlock()
	if next == nil {
		return current, nil
	}
	if damaged {
		current = nil
	}
	update := Repaint(current, next)
	marked := current == nil || current.Mark != next.Mark
	if len(update) > 0 {
		extra += beginUpdate + string(update) + endUpdate
	}
	if (len(update) >= bulky || marked && next.Mark != "") && p.receipts.available() {
		extra += p.receipts.request()
	}
	if extra != "" {
		if _, err := io.WriteString(p.out, extra); err != nil {
			return nil, err
		}
	}
	p.receipts.await()
	if marked {
		p.shown(next.Mark)
	}
	return next, nil
}

func (p *painter) leave(current *Canvas) error {
	p.receipts.await() // or the shell would read the answer as typing
	farewell := leaveScreen
	if current != nil && current.Graphic != nil {
		farewell = current.Graphic.Erase + farewell
	}
	_, err := io.WriteString(p.out, farewell)
	return err
}

// receipts tell when the terminal has taken in all that was written. A write
// that returns proves little: SSH buffers megabytes. A terminal answers a query
// only after what came before it.
type receipts struct {
	owed     atomic.Int64
	answered atomic.Bool
	arrived  chan struct{}
}

func (r *receipts) request() string {
	r.owed.Add(1)
	return ansi.RequestPrimaryDeviceAttributes
}

func (r *receipts) available() bool { return r.answered.Load() }

func (r *receipts) receive() {
	if r.owed.Add(-1) < 0 {
		r.owed.Store(0)
	}
	r.answered.Store(true)
	select {
	case r.arrived <- struct{}{}:
	default:
	}
}

func (r *receipts) await() {
	for r.available() && r.owed.Load() > 0 {
		select {
		case <-r.arrived:
		case <-time.After(receiptTimeout):
			r.owed.Store(0)
			r.answered.Store(false)
		}
	}
}

// awaitFirst waits for a terminal that has not answered yet, until due.
func (r *receipts) awaitFirst(due time.Time) {
	if !r.available() {
		select {
		case <-r.arrived:
		case <-time.After(time.Until(due)):
		}
	}
}
