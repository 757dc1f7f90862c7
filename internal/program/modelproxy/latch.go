package modelproxy

import (
	"context"
	"net"
	"sync"
)

// latch is the emergency stop for a proxy's connections.
type latch struct {
	mu             sync.Mutex
	changed        *sync.Cond
	frozen, closed bool
	// writing holds every open connection, and whether it is inside a write.
	writing map[net.Conn]bool
}

func newLatch() *latch {
	l := &latch{writing: map[net.Conn]bool{}}
	l.changed = sync.NewCond(&l.mu)
	return l
}

// freeze closes the connections that are inside a write, which cannot be paused.
func (l *latch) freeze() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.frozen = true
	for conn, writing := range l.writing {
		if writing {
			_ = conn.Close() // the writer reports it
		}
	}
}

func (l *latch) thaw() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.frozen = false
	l.changed.Broadcast()
}

func (l *latch) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	for conn := range l.writing {
		_ = conn.Close() // nothing more is read from it
	}
	l.changed.Broadcast()
}

// pass waits out a freeze, then runs mark under the lock.
func (l *latch) pass(mark func()) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.frozen && !l.closed {
		l.changed.Wait()
	}
	if l.closed {
		return net.ErrClosed
	}
	mark()
	return nil
}

func (l *latch) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if err := l.pass(func() {}); err != nil {
		return nil, err
	}
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	if err := l.pass(func() { l.writing[conn] = false }); err != nil {
		_ = conn.Close() // it was never used
		return nil, err
	}
	return latchedConn{conn, l}, nil
}

type latchedConn struct {
	net.Conn
	latch *latch
}

func (c latchedConn) Write(data []byte) (int, error) {
	if err := c.latch.pass(func() { c.setWriting(true) }); err != nil {
		return 0, err
	}
	n, err := c.Conn.Write(data)
	c.latch.mu.Lock()
	defer c.latch.mu.Unlock()
	c.setWriting(false)
	return n, err
}

// setWriting needs the latch's lock.
func (c latchedConn) setWriting(writing bool) {
	if _, open := c.latch.writing[c.Conn]; open {
		c.latch.writing[c.Conn] = writing
	}
}

func (c latchedConn) Close() error {
	c.latch.mu.Lock()
	delete(c.latch.writing, c.Conn)
	c.latch.mu.Unlock()
	return c.Conn.Close()
}
