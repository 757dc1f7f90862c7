package netgate

import (
	"context"
	"net"
	"sync"
	"time"
)

// Latch is the emergency stop of a network: work passes through it while it is
// open, and waits while it is shut. The zero value is open.
type Latch struct {
	mu      sync.Mutex
	opened  chan struct{} // nil while open; closed when the latch opens
	passing map[*passage]struct{}
}

// passage is one piece of work inside the latch.
type passage struct {
	interrupt   func()
	interrupted bool
	left        chan struct{}
}

// Shut returns once no work is inside the latch. It interrupts what is, so a
// peer that has stopped reading cannot delay it.
func (l *Latch) Shut() {
	l.mu.Lock()
	if l.opened == nil {
		l.opened = make(chan struct{})
	}
	inside := make([]*passage, 0, len(l.passing))
	for p := range l.passing {
		p.interrupted = true
		p.interrupt()
		inside = append(inside, p)
	}
	l.mu.Unlock()
	for _, p := range inside {
		<-p.left
	}
}

// Open lets waiting work go on.
func (l *Latch) Open() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.opened != nil {
		close(l.opened)
		l.opened = nil
	}
}

// Pass runs work, which must not block, as soon as the latch is open.
func (l *Latch) Pass(ctx context.Context, work func()) error {
	_, err := l.pass(ctx, func() {}, work)
	return err
}

// pass runs work inside the latch. If the latch is shut meanwhile it calls
// interrupt, which must make work return at once, and reports that it did.
func (l *Latch) pass(ctx context.Context, interrupt, work func()) (interrupted bool, err error) {
	p := &passage{interrupt: interrupt, left: make(chan struct{})}
	if err := l.enter(ctx, p); err != nil {
		return false, err
	}
	work()
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.passing, p)
	close(p.left)
	return p.interrupted, nil
}

func (l *Latch) enter(ctx context.Context, p *passage) error {
	for {
		l.mu.Lock()
		opened, err := l.opened, ctx.Err()
		if opened == nil && err == nil {
			if l.passing == nil {
				l.passing = map[*passage]struct{}{}
			}
			l.passing[p] = struct{}{}
		}
		l.mu.Unlock()
		if opened == nil || err != nil {
			return err
		}
		select {
		case <-opened:
		case <-ctx.Done():
		}
	}
}

// attempt runs a look-up or a dial inside the latch. One that a stop cancelled
// is made again afterwards.
func attempt[T any](ctx context.Context, latch *Latch, timeout time.Duration, work func(context.Context) (T, error)) (T, error) {
	for {
		var result T
		var failure error
		stoppable, stop := context.WithCancel(ctx)
		interrupted, err := latch.pass(ctx, stop, func() {
			bounded, cancel := context.WithTimeout(stoppable, timeout)
			defer cancel()
			result, failure = work(bounded)
		})
		stop()
		if err != nil {
			return result, err
		}
		if failure == nil || !interrupted {
			return result, failure
		}
	}
}

// latchedConn writes only while its latch is open. A write that a stop cut
// short goes on from the same byte, so the peer sees a pause and nothing else.
type latchedConn struct {
	net.Conn
	latch *Latch
	life  context.Context
}

func (c latchedConn) Write(data []byte) (int, error) {
	expire := func() { _ = c.SetWriteDeadline(time.Unix(1, 0)) }
	written := 0
	for {
		var failure error
		interrupted, err := c.latch.pass(c.life, expire, func() {
			var n int
			n, failure = c.Conn.Write(data[written:])
			written += n
		})
		if err != nil {
			return written, err
		}
		if interrupted {
			_ = c.SetWriteDeadline(time.Time{})
		}
		if failure == nil || !interrupted {
			return written, failure
		}
	}
}
